"""An installed kiosk's own screen: the stick, the printer and shutting down, with a stand-in for root."""

import re
import shutil
import zipfile
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from kiosk_support import wait_until
from kiosk_support.clients import Visitor
from kiosk_support.kiosks import PASSWORD, a_record, add_staff, staged_kiosk, stored
from kiosk_support.programme import PASSPHRASE, OpenedFile
from kiosk_support.system import StagedSystem
from lesionscope.kiosk.active_models import ActiveModels
from lesionscope.models.bundle import find_bundle
from lesionscope.records.backups import archive
from lesionscope.web.app import create_app


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "Scrypt", lambda salt, **cost: Scrypt(salt, **cost | {"n": 2}))
    return StagedSystem(tmp_path / "stick")


@pytest.fixture
def kiosk(tmp_path, system):
    with staged_kiosk(tmp_path / "data", system=system) as kiosk:
        add_staff(kiosk)
        yield kiosk


@pytest.fixture
def chief(screen_app):
    return Visitor(screen_app, "supervisor")


def outcome(kiosk, visitor):
    kiosk.stick.task.done.wait(60)
    return visitor.get("/setup/stick").text


def back_up(kiosk, chief):
    chief.post("/setup/stick/backup", passphrase=PASSPHRASE, passphrase_again=PASSPHRASE)
    return outcome(kiosk, chief)


def offer(kiosk, chief, passphrase=PASSPHRASE):
    name = re.search(r'<option value="(.+?)"', chief.get("/setup/stick/restore").text)[1]
    chief.post("/setup/stick/restore", file=name, passphrase=passphrase)
    return outcome(kiosk, chief)


@contextmanager
def claimed(folder, system):
    with staged_kiosk(folder, system=system) as kiosk:
        chief = Visitor(create_app(kiosk))
        chief.post("/sign-in", code="123456789012", name="new chief", password=PASSWORD)
        yield kiosk, chief


def test_a_new_card_is_claimed_and_restored_from_the_stick(kiosk, chief, system, tmp_path, monkeypatch):
    kiosk.change_settings(clinic_name="Riverside")
    kiosk.store.add(a_record(person_code="OLD"), b"photo")
    assert "Last backup: none" in chief.get("/setup/storage").text
    assert "Records: 1" in back_up(kiosk, chief) and "-2.backup" in back_up(kiosk, chief)
    assert "Last backup: <time" in chief.get("/setup/storage").text

    monkeypatch.setenv("LESIONSCOPE_SETUP_CODE", "1234-5678-9012")
    with claimed(tmp_path / "new", system) as (new, chief):
        new.store.add(a_record(person_code="TRIAL"), b"trial")
        assert "Wrong passphrase" in offer(new, chief, "another passphrase")
        page = offer(new, chief)
        assert re.findall(r'name="(\w+)"[^>]* checked', page) == ["settings"]
        assert 'value="viewer"' in page and "comes back" in page and len(stored(new)) == 1
        for _ in range(2):  # a double tap
            chief.post("/setup/stick", settings="on", users="operator")
        assert "Records restored: <strong>1" in outcome(new, chief)
        assert [(one.person_code, new.store.photo(one)) for one in stored(new)] == [
            ("OLD", b"photo"),
            ("TRIAL", b"trial"),
        ]
        assert new.settings.clinic_name == "Riverside"
        assert [user.name for user in new.accounts.all("users")] == ["new chief", "operator"]
        assert Visitor(create_app(new), "operator").get("/records/1/photo.jpg").data == b"photo"


def test_a_model_comes_from_the_stick_and_a_restore_mends_it(kiosk, chief, system):
    shutil.copy(find_bundle("skin", "abcd"), system.folder / "Model.ZIP")
    chief.get("/setup/models")
    assert 'value="Model.ZIP"' in chief.post("/setup/models/second-opinion", site="skin", stick="").text
    assert (
        chief.post("/setup/models/second-opinion", site="skin", file="../x.zip", stick="").status_code == 400
    )
    chief.post("/setup/models/second-opinion", site="skin", stick="", file="Model.ZIP")
    back_up(kiosk, chief)
    [bundle] = kiosk.database.folder.glob("models/abcd-skin-*.zip")
    bundle.write_bytes(b"worn out")
    offer(kiosk, chief)
    chief.post("/setup/stick")
    assert "Damaged models put back" in outcome(kiosk, chief)
    assert ActiveModels(kiosk.database.folder).second_opinion("skin").screener


def test_an_export_goes_to_the_stick_and_only_from_the_screen(kiosk, chief, supervisor, system):
    kiosk.store.add(a_record(), b"photo")
    assert supervisor.get("/records/export.zip").data.startswith(b"PK")
    system.plugged_in = False
    chief.get("/records/export.zip")
    assert (
        "No USB stick" in outcome(kiosk, chief) and "No USB stick" in chief.get("/setup/stick/restore").text
    )
    system.plugged_in = True
    chief.get("/records/export.zip")
    assert "take the stick out" in outcome(kiosk, chief)
    [file] = system.folder.glob("lesionscope/*")
    with zipfile.ZipFile(file) as export:
        assert export.read(export.namelist()[-1]) == b"photo"


def test_no_page_of_the_screen_offers_a_file_dialogue(kiosk, chief, screen_app, supervisor):
    kiosk.store.add(a_record(), b"photo")
    chief.begin()
    rules = [rule for rule in screen_app.url_map.iter_rules() if "GET" in rule.methods and not rule.arguments]
    for path in {rule.rule for rule in rules} - {"/camera/preview.mjpg", "/setup/doctor"}:
        assert b'type="file"' not in chief.get(path).data, path
    assert 'type="file"' in supervisor.get("/setup/models").text


def test_a_slip_has_a_print_button_only_while_there_is_a_queue(kiosk, chief, system, tmp_path):
    kiosk.store.add(a_record(), b"photo")
    page = chief.get("/records/1/slip").text
    assert "Copy or photograph" in page and "data-print" not in page
    assert "Stand-in printer" in chief.get("/setup/printer?search").text
    assert "No printer was found" in chief.post("/setup/printer", address="usb://another").text
    chief.post("/setup/printer", address="usb://stand-in")
    assert all("data-print" in chief.get(path).text for path in ("/records/1/slip", "/setup/printer/test"))
    with staged_kiosk(tmp_path / "after a reboot", system=system) as again:
        again.change_settings(printer=kiosk.settings.printer)
        again.housekeeper.do_round()
        wait_until(lambda: again.printing.is_ready(again.settings.printer))


def test_whoever_is_at_the_screen_can_shut_down_after_a_question(screen, system):
    assert "/shut-down" in screen.get("/").text and "Any visit" in screen.get("/shut-down").text
    assert system.asked == []
    screen.post("/shut-down")
    assert system.asked == ["shut_down"]


def test_cases_go_out_on_the_stick_and_opinions_come_back_on_it(kiosk, chief, system):
    kiosk.store.add(record := a_record(), b"photo")
    assert 'type="file"' not in chief.get("/review").text
    chief.post("/review/file", reviewer="Skin clinic", passphrase=PASSPHRASE)
    assert "take the stick out" in outcome(kiosk, chief)
    [cases] = system.folder.glob("lesionscope/cases-*.html")
    (system.folder / "opinions.json").write_text("{}")
    assert "not a file of opinions" in chief.post("/review/opinions", stick="", file="opinions.json").text
    (system.folder / "opinions.json").write_bytes(
        OpenedFile(cases.read_text()).opinions({record.visit: "refer"})
    )
    assert "opinions.json" in chief.post("/review/opinions", stick="").text
    assert "Opinions added: 1" in chief.post("/review/opinions", stick="", file="opinions.json").text
