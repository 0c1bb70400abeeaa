"""Kiosks for tests: in this process with stand-ins, or the real `serve` in another."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

from werkzeug.security import generate_password_hash

from kiosk_support.stand_ins import StagedCamera, StagedModels
from lesionscope.kiosk.kiosk import Kiosk
from lesionscope.records.accounts import ROLES
from lesionscope.records.filters import Filters
from lesionscope.records.opening import kiosk_database
from lesionscope.records.record import Record, new_uid

PASSWORD = "correct horse"


@contextmanager
def staged_kiosk(folder, camera=None, models=None, system=None):
    with kiosk_database(folder) as database:
        kiosk = Kiosk(database, camera or StagedCamera(), (models or StagedModels)(folder), system)
        with kiosk.running():
            yield kiosk


@cache
def _quick_hash(name):
    return generate_password_hash(PASSWORD, "pbkdf2:sha256:1")


def add_staff(kiosk):
    """One user of each role, named after it. Their hash is a cheap one, to keep the tests quick."""
    for role in ROLES:
        kiosk.database.query("INSERT INTO users VALUES (?, ?, ?)", (role, role, _quick_hash(role)))


def stored(kiosk):
    """Oldest first."""
    return list(kiosk.store.records(Filters()))[::-1]


def a_record(**changes):
    result = {"outcome": "refer", "cause": "high_risk", "reason": "", "risk": 0.9, "measurements": {}}
    fields = {
        "visit": new_uid(),
        "spot": 1,
        "site": "skin",
        "region": "arm",
        "source": "usb",
        "outcome": "refer",
    }
    return Record(
        **fields | {"result": result | {"measurement_levels": {}}, "photo_size": [640, 480]} | changes
    )


def a_cleared_record(**changes):
    result = a_record().result | {"outcome": "no_warning_signs", "cause": "low_risk", "risk": 0.01}
    return a_record(outcome="no_warning_signs", result=result, **changes)


@contextmanager
def real_serve(data_dir, *options, launcher=(), stderr=None):
    command = [*launcher, sys.executable, "-m", "lesionscope", "serve", "--port", "0", "--data-dir", data_dir]
    # A machine's own tuning of the allocator would hide what the kiosk does with memory.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment
    ) as process:
        try:
            printed = ""
            while "Kiosk:" not in printed:
                line = process.stdout.readline()
                assert line, f"serve ended after printing: {printed}"
                printed += line
            network = re.search(r"https://\S+:(\d+)/", printed)
            yield SimpleNamespace(
                process=process,
                printed=printed,
                url=re.search(r"http://\S+(?=/)", printed)[0],
                network_url=network and f"https://127.0.0.1:{network[1]}",
            )
        finally:
            process.terminate()
