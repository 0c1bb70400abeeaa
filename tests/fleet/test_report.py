"""A small programme on two real kiosks, from its visits to its report."""

import csv
import io
import json
import re
from collections import Counter
from contextlib import closing
from datetime import date

import pytest

from kiosk_support.clients import Visitor, remote_app
from kiosk_support.kiosks import PASSWORD
from kiosk_support.programme import PASSPHRASE, PHONE, OpenedFile
from kiosk_support.stand_ins import BLACK
from lesionscope.records.accounts import Accounts
from lesionscope.records.database import Database
from lesionscope.records.record import new_uid
from lesionscope.reports.counts import COUNTS, Counts

# Answers and dark photos fix each outcome, whatever the models make of a drawing.
SCRIPT = [
    # kiosk, sex, age, answer, the reviewer's opinion, what follows, diagnosis
    ("north", "female", 62, "grows", "refer", "treated", "melanoma"),
    ("north", "male", 45, "grows", "no_visit", "", ""),
    ("north", "male", 17, "neck_lump", "no_visit", "missed", ""),
    ("north", "female", 39, "", "", "", ""),
    ("north", "female", 80, "", "", "attended", "basal_cell_carcinoma"),
    ("south", "male", 60, "bleeds", "refer", "attended", "nevus"),
    ("south", "female", 40, "bleeds", "another_photo", "no_answer", ""),
    ("south", "male", 55, "grows", "", "attended", ""),
]
BANDS = {17: "0-17", 39: "18-39", 40: "40-59", 45: "40-59", 55: "40-59", 60: "60-74", 62: "60-74", 80: "75+"}
IDS = """Our DHIS2 ids
Kind;Name;ID;Combo;Sex;Notes
kiosk;North;NorthUnit01

kiosk;south;SouthUnit01
count;Screened;Screened001;FemaleCombo;female
count;screened;Screened001;MaleCombo01;Male
count;cancers;Cancers0001;;;ask the district
"""


def by_the_script():
    counts = Counter({("north", "", "", "declined_storage"): 2})
    for kiosk, sex, age, answer, opinion, follows, diagnosis in SCRIPT:
        cancer = diagnosis not in ("", "nevus")
        applies = {
            "screened": True,
            "incomplete": not (answer or cancer),
            "referred": answer or cancer,
            "referred_later": cancer and not answer,
            "closed": opinion == "no_visit" and answer != "neck_lump",
            "attended": follows in ("attended", "treated"),
            "diagnosed": diagnosis,
            "cancers": cancer,
            "treated": follows == "treated",
        }
        counts.update((kiosk, BANDS[age], sex, name) for name, does in applies.items() if does)
    return counts


def reported(folder):
    counts = Counter()
    for row in csv.DictReader(io.StringIO((folder / "counts.csv").read_text("utf-8-sig"))):
        assert row["month"] == f"{date.today():%Y-%m}" and row["median_days"] in ("", "0.0")
        counts += {(row["kiosk"], row["age"], row["sex"], name): int(row[name]) for name in COUNTS}
    return counts


def run_programme(kiosk):
    with closing(Database(kiosk.folder)) as database:
        Accounts(database).add_user("supervisor", "supervisor", PASSWORD)
    office = Visitor(remote_app(kiosk.url, kiosk.folder / "tls.pem"), "supervisor")
    people = [
        (
            kiosk.screen(
                rgb=BLACK, sex=sex, age=str(age), phone=PHONE, **{answer or "grows": str(bool(answer))}
            ),
            *rest,
        )
        for name, sex, age, answer, *rest in SCRIPT
        if name == kiosk.name
    ]
    file = OpenedFile(office.post("/review/file", reviewer="Skin clinic", passphrase=PASSPHRASE).text)
    opinions = file.opinions({record["visit"]: opinion for record, opinion, _, _ in people if opinion})
    office.post("/review/opinions", opinions=(io.BytesIO(opinions), "opinions.json"))
    for record, _, follows, diagnosis in people:
        if diagnosis:
            kiosk.confirm(record, diagnosis)
        if follows:
            assert "Saved." in office.post(f"/referrals/{record['visit']}", what=follows, uid=new_uid()).text
    return office


def test_each_count_is_the_one_that_the_script_gives(host, north, south, tmp_path):
    (exports := tmp_path / "exports").mkdir()
    for _ in range(2):
        north.screen(rgb=BLACK, keep=False)
    office = run_programme(north)
    run_programme(south)
    (ids := tmp_path / "ids.csv").write_text(IDS)
    host.run("report", "--out", out := tmp_path / "paired", "--dhis2", ids)
    expected = by_the_script()
    assert reported(out) == expected
    for page, kiosks in (
        ((out / "report.html").read_text(), "north south"),
        (office.get("/report").text, "north"),
    ):
        shown = dict(re.findall(r'data-total="(\w+)">(\d+)', page))
        sums = {
            name: sum(n for key, n in expected.items() if key[0] in kiosks and key[3] == name)
            for name in COUNTS
        }
        assert shown == {name: str(count) for name, count in sums.items()} | {"median_days": "0"}

    # The fields, and their values as strings, of "Sending bulks of data values" in DHIS2's Web API manual.
    assert json.loads((out / "dhis2.json").read_text()) == {
        "dataValues": [
            {"dataElement": element, "period": f"{date.today():%Y%m}", "orgUnit": unit, "value": value}
            | combo
            for unit, values in {"NorthUnit01": "232", "SouthUnit01": "012"}.items()
            for (element, combo), value in zip(
                [
                    ("Cancers0001", {}),
                    ("Screened001", {"categoryOptionCombo": "FemaleCombo"}),
                    ("Screened001", {"categoryOptionCombo": "MaleCombo01"}),
                ],
                values,
                strict=True,
            )
        ]
    }
    host.run("pull", "--out", tmp_path / "pulled")
    for path in (*out.iterdir(), *(tmp_path / "pulled").rglob("*.*")):
        assert PHONE.encode() not in path.read_bytes()

    for kiosk, name in ((north, "north"), (south, "south"), (south, "south-again")):
        (exports / f"{name}.zip").write_bytes(kiosk.call("GET", "/export.zip").data)
    assert "is also of south" in host.run("report", exports, "--out", out)
    assert {(key[0].removesuffix("-again"), *key[1:]): n for key, n in reported(out).items()} == expected
    (tmp_path / "some.zip").write_bytes(south.call("GET", "/export.zip?site=skin").data)
    (tmp_path / "cut.zip").write_bytes((exports / "north.zip").read_bytes()[:900])
    for words, message in {
        (tmp_path / "some.zip",): "no filter but the dates",
        (tmp_path / "cut.zip",): "cut short",
        ("west",): "no paired kiosk",
    }.items():
        assert message in host.run("report", *words, "--out", out, status=1)
    assert "whole months" in host.run("report", "--since", "2020-01-15", "--dhis2", ids, status=2)
    for wrong, message in {
        ("Cancers0001", "12"): "line 8",
        ("south", "west"): "name 'south'",
        (";Sex", ";Gender"): "column 'gender'",
    }.items():
        (tmp_path / "wrong.csv").write_text(IDS.replace(*wrong))
        assert message in host.run("report", "--out", out, "--dhis2", tmp_path / "wrong.csv", status=1)

    south.close()
    assert "south is MISSING" in host.run("report", "--out", out, "--dhis2", ids, status=1)
    assert "south is MISSING" in (out / "report.html").read_text() and not (out / "dhis2.json").exists()


@pytest.mark.parametrize(("days", "median"), [([], None), ([3], 3), ([1, 1, 9], 1), ([0, 2, 5, 30], 3.5)])
def test_the_median_days_to_attendance(days, median):
    assert Counts(days=Counter(days)).median_days == median
