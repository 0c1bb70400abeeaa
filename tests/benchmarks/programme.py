"""The speed of the follow-up list, the review queue and the reports, and a large report's memory.

Run: python tests/benchmarks/programme.py [--records N]. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.kiosk import Browser, missed, report, wait_until_idle
from kiosk_support.kiosks import PASSWORD, a_record, real_serve
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.records.record import COLUMNS, DETAILS
from lesionscope.records.referral import Event
from lesionscope.records.tallies import tally_file
from lesionscope.records.visit_tables import VisitTables
from lesionscope.sites import SITES

PAGES = {  # each with its target in milliseconds, and how often it is asked for
    "Follow-up list": ("/referrals", 100, 20),
    "Follow-up list, searched for one code": ("/referrals?q=p-000007", 100, 20),
    "Review queue": ("/review", 100, 20),
    "Next case": ("/review/next", 100, 20),
    "A year's report": ("/report", 2000, 3),
}
PEAK = """
import atexit, sys
from lesionscope_host.cli import program
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
program(sys.argv[1:])
"""


def fill(database, count):
    """One year's visits of one record. Half are referred, and two thirds of those attend."""
    chance, tables = random.Random(0), VisitTables(database.query)
    columns = (*COLUMNS, "kiosk_day", "person_key", "search_text")
    for number in range(1, count + 1):
        day, code = date.today() - timedelta(364 * (count - number) // count), f"p-{number:06d}"
        site, referred = SITES[chance.choice([*SITES])], chance.random() < 0.5
        record = a_record(id=number, site=site.name, person_code=code, taken_at=f"{day}T12:00:00+00:00")
        record.region, record.view, record.model = next(iter(site.regions)), next(iter(site.views)), site.name
        record.answers = {"age": str(chance.randint(18, 90)), "sex": chance.choice(["female", "male"])}
        if not referred:
            record.outcome, record.result["cause"] = "no_warning_signs", site.cleared
        elif chance.random() < 2 / 3:
            attended = str(day + timedelta(chance.randrange(40)))
            tables.add_event(Event(record.visit, "attended", "operator", record.uid, day=attended))
            record.diagnosis = chance.choice(["", chance.choice([*site.diagnoses])])
        values = [*(getattr(record, name) for name in COLUMNS), 0, code, code]
        database.query(
            f"INSERT INTO records ({', '.join(columns)}) VALUES ({', '.join('?' * len(values))})", values
        )
        details = json.dumps({name: getattr(record, name) for name in DETAILS})
        database.query("INSERT INTO details VALUES (?, ?)", (number, details))
    start = time.process_time()
    tables.rebuild()
    report("Working out every visit, as an upgrade does", time.process_time() - start, "s")


def time_pages(served, data_dir):
    laptop, server = Browser(served.url, data_dir).sign_in(), psutil.Process(served.process.pid)
    wait_until_idle(server)
    for name, (path, target, times) in PAGES.items():
        laptop.page(path)
        before = sum(server.cpu_times()[:2])
        for _ in range(times):
            laptop.page(path)
        report(name, 1000 * (sum(server.cpu_times()[:2]) - before) / times, "ms", at_most=target)
    report("The server's memory after these", server.memory_info().rss / 1e6, "MB", at_most=280)


def report_on_many(tallies, folder):
    """Each export has a tenth of the kiosk's tallies, and an empty photo for each of them."""
    origin, peaks = json.loads(tallies[0]), {}
    for number in range(50):
        lines = [
            json.dumps(origin | {"cards": [str(number)]}).encode() + b"\n",
            *tallies[1 + number % 10 :: 10],
        ]
        with zipfile.ZipFile(folder / f"{number}.zip", "w", zipfile.ZIP_DEFLATED) as export:
            export.writestr("tallies.jsonl", b"".join(lines))
            for photo in range(len(lines)):
                export.writestr(f"skin/images/{photo:024d}.jpg", b"", zipfile.ZIP_STORED)
    for count in (5, 50):
        exports = [folder / f"{number}.zip" for number in range(count)]
        before = psutil.Process().cpu_times().children_user
        command = [sys.executable, "-c", PEAK, "report", *exports, "--out", folder / "report"]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        peaks[count], people = int(printed[-1]) / 1000, printed[-3].split()[1]
        report(
            f"Report on {count} exports, {people} visits",
            psutil.Process().cpu_times().children_user - before,
            "s",
        )
        report("Its peak memory", peaks[count], "MB")
    report("Growth from 5 exports to 50", peaks[50] - peaks[5], "MB", at_most=20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch, "data")
        print("| Measure | Result | Target |\n|---|---|---|")
        with closing(Database(data_dir)) as database:
            Accounts(database).add_user("supervisor", "supervisor", PASSWORD)
            with database.transaction():
                fill(database, count)
            tallies = list(tally_file(database, date.min, date.max))
        with real_serve(data_dir, "--camera", "practice") as served:
            time_pages(served, data_dir)
        report_on_many(tallies, Path(scratch))
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
