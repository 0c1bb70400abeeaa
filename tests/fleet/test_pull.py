import csv
from contextlib import closing

from click.testing import CliRunner

from kiosk_support.bundles import shipped_version
from kiosk_support.stand_ins import BLACK
from lesionscope.cli import main
from lesionscope.models.bundle import read_bundle
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database


def labels(out):
    with (out / "north" / "skin" / "labels.csv").open(newline="") as table:
        rows = {row["image"][7:-4]: row for row in csv.DictReader(table)}
    assert {image.stem for image in out.rglob("*.jpg")} == set(rows)
    return rows


def photos_fetched(kiosk):
    with closing(Database(kiosk.folder)) as database:
        return sum(entry["action"] == "viewed_photo" for entry in AuditLog(database).latest(999))


def test_a_pull_takes_only_confirmed_records_and_follows_every_change(host, north, tmp_path):
    out = tmp_path / "out"
    one, two = (
        north.screen(seed, "nevus", person_code="PRIVATE", region="nail", age="12") for seed in (1, 2)
    )
    three, later = north.screen(3, "melanoma"), north.screen(4)
    north.screen(5, keep=False)
    north.screen(diagnosis="nevus", rgb=BLACK)
    north.confirm(
        drawn := north.call("POST", "/captures", json={"site": "skin", "keep": True}).json(), "nevus"
    )

    report = host.run("pull", "--out", out)
    assert "3 new" in report and "1 practice drawings left out" in report and "1 without a usable" in report
    rows = labels(out)
    assert list(rows) == [one["uid"], two["uid"], three["uid"]]
    assert rows[one["uid"]].items() >= {"label": "nevus", "region": "nail", "age": "12"}.items()
    assert rows[one["uid"]]["group"] == rows[two["uid"]]["group"] != rows[three["uid"]]["group"]
    assert read_bundle(out / "north" / "active-skin.zip").version == shipped_version()
    for path in (out / "north", *(out / "north").rglob("*")):
        assert path.stat().st_mode & 0o077 == 0
        assert path.is_dir() or b"PRIVATE" not in path.read_bytes()

    north.call("DELETE", f"/records/{one['id']}")
    north.confirm(two, "")
    north.confirm(three, "other_malignant")
    north.confirm(later, "nevus")
    host.run("pull", "--out", out)
    assert {uid: row["label"] for uid, row in labels(out).items()} == {
        three["uid"]: "other_malignant",
        later["uid"]: "nevus",
    }
    assert photos_fetched(north) == 4
    assert [path.name for path in out.rglob("*.*") if one["uid"].encode() in path.read_bytes()] == [
        "erased.txt"
    ]

    host.run("pull", "--out", out, "--with-practice")
    assert drawn["uid"] in labels(out)
    host.run("pull", "--out", out)
    assert drawn["uid"] not in labels(out)


def test_a_group_says_nothing_of_the_person_code_and_outlasts_the_record_that_named_it(host, north, tmp_path):
    def pulled_groups():
        host.run("pull", "--out", tmp_path / "out")
        return [row["group"] for row in labels(tmp_path / "out").values()]

    first, second = (north.screen(seed, "nevus", person_code="A7") for seed in (1, 2))
    group, same = pulled_groups()
    north.call("DELETE", f"/records/{first['id']}")
    third = north.screen(3, "nevus", person_code="a7")
    assert pulled_groups() == [group, same] == [group, group]

    for record in (second, third):
        north.call("DELETE", f"/records/{record['id']}")
    north.screen(4, "nevus", person_code="A7")
    assert pulled_groups() != [group]


def test_a_pull_keeps_the_list_that_a_restore_on_a_new_card_needs(host, north, tmp_path):
    erased, backup = north.screen(1), tmp_path / "backup"
    north.screen(2)

    def run(*words):
        return CliRunner().invoke(main, [*map(str, words), "--passphrase-stdin"], "a long passphrase").output

    run("backup", backup, "--data-dir", north.folder)
    north.call("DELETE", f"/records/{erased['id']}")
    host.run("pull", "--out", tmp_path / "out")
    report = run(
        "restore", backup, "--data-dir", tmp_path / "new", "--erased", tmp_path / "out/north/erased.txt"
    )
    assert "Records restored: 1\nErased since the backup, and left out: 1" in report


def test_a_kiosk_that_lost_its_card_does_not_empty_the_copy(host, north, tmp_path):
    out, first = tmp_path / "out", north.screen(1, "nevus")
    host.run("pull", "--out", out)
    north.start_on_a_blank_card()
    host.pair(north)
    second = north.screen(2, "melanoma")  # numbered 1 again
    assert "1 kept that the kiosk no longer knows" in host.run("pull", "--out", out)
    assert set(labels(out)) == {first["uid"], second["uid"]}
