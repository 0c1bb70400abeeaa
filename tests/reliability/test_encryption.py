"""What someone who takes the card finds on it, and that its owners never lose what it holds."""

import os
import re
import shutil
import threading
from base64 import b64encode
from pathlib import Path

import pytest
from click.testing import CliRunner
from werkzeug.security import generate_password_hash

from kiosk_support import wait_until
from kiosk_support.clients import Visitor, api_client, send_photo
from kiosk_support.field import exported, small_photo
from kiosk_support.kiosks import PASSWORD, a_record, add_staff, staged_kiosk, stored
from lesionscope.cli import main
from lesionscope.records import accounts
from lesionscope.records.encryption.vault import LockedError
from lesionscope.records.record import new_uid
from lesionscope.web.app import create_app

NOTE, PHONE, VILLAGE = "Zanzibar Quokka", "+91 98765 43210", "Xanadu Falls"
SECRETS = (b"\xff\xd8\xff\xe0", b"jfif\0", b"quokka", b"98765 43210", b"xanadu")
CODE = r"\b(?:[0-9A-Z]{4}-){5}[0-9A-Z]{4}\b"
NEW = {"password": "a new password", "password_again": "a new password"}


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    monkeypatch.setattr(
        accounts, "generate_password_hash", lambda text: generate_password_hash(text, "pbkdf2:sha256:1")
    )


def readable(folder, *more):
    """Each secret that any file shows."""
    files = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {
        (name, secret)
        for name, data in files.items()
        for secret in (*SECRETS[1:], *more)
        if secret in data or secret in data.lower()
    }


def command(folder, *words, typed=(), status=0):
    done = CliRunner().invoke(
        main, [*map(str, words), "--data-dir", str(folder)], "".join(f"{line}\n" for line in typed)
    )
    assert done.exit_code == status, done.output
    return done


def use(kiosk, api):
    record = send_photo(api, small_photo(), phone=PHONE, village=VILLAGE, grows="yes").json
    assert api.patch(f"/api/v1/records/{record['id']}", json={"note": NOTE}).status_code == 200
    return record


def contents(kiosk):
    return [
        (record.uid, record.note, kiosk.store.photo(record), kiosk.store.personal_text.of_visit(record.visit))
        for record in stored(kiosk)
    ]


def converted(kiosk):
    wait_until(lambda: (kiosk.encrypting.carry_on(), kiosk.database.vault.keyring.converted)[1])


@pytest.fixture
def used(tmp_path):
    """A kiosk that has had only a token so far. Gives its folder, the token, and what it holds."""
    token = command(
        data := tmp_path / "data", "tokens", "add", "early", "--role", "supervisor"
    ).stdout.strip()
    with staged_kiosk(data) as kiosk:
        for _ in range(2):
            use(kiosk, api_client(create_app(kiosk), token))
        assert len({secret for _, secret in readable(data)}) == 4
        return data, token, contents(kiosk)


@pytest.fixture
def code(used):
    added = command(
        used[0], "users", "add", "chief", "--role", "supervisor", "--password-stdin", typed=[PASSWORD]
    )
    return re.search(CODE, added.stderr)[0]


def cuts_of(folder, monkeypatch, action):
    """The card as it is after each of the action's syncs."""
    cuts, fsync, lock = [], os.fsync, threading.Lock()

    def copy_the_card(descriptor):
        fsync(descriptor)
        with lock:
            cuts.append(shutil.copytree(folder, folder.with_name(f"cut{len(cuts)}")))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_card)
        action()
    return cuts


def test_a_used_kiosks_folder_shows_no_photo_note_or_phone_number(used, code):
    data, token, before = used
    with staged_kiosk(data) as kiosk:
        # From power-on, with nobody signed in.
        kiosk.change_settings(intake=["village", "phone"])
        worker = Visitor(app := create_app(kiosk))
        worker.post("/visit", keep="yes", person_code="P-1")
        worker.post("/visit/intake", village=VILLAGE, phone=PHONE)
        worker.post("/visit/site", site="skin", region="arm")
        worker.post("/visit/capture")
        shown = re.search(r"/visit/photos/\w+.jpg", worker.answer(grows="yes").text)[0]
        assert worker.get(shown).data.startswith(SECRETS[0]) and kiosk.database.vault.is_locked
        with pytest.raises(LockedError):
            contents(kiosk)

        api = api_client(app, token)
        visit = use(kiosk, api)["visit"]
        chief = Visitor(app, "chief")
        chief.post(f"/referrals/{visit}", what="reached", note=NOTE, uid=new_uid())
        assert NOTE in chief.get(f"/referrals/{visit}").text
        assert contents(kiosk)[:2] == before and PHONE in chief.get("/referrals").text
        assert len(exported(api)[1]) == 4 and NOTE in api.get("/api/v1/export.csv").text
        assert [row["id"] for row in api.get("/api/v1/records?q=BAR quok").json["records"]] == [4, 2, 1]
        key = kiosk.database.vault.private.private_bytes_raw()
        more = (key, b64encode(key), code.encode(), code.replace("-", "").encode(), token.encode())
        assert readable(data, *more) == set()
    assert readable(data, *more) == set()


def test_a_visit_that_is_resumed_does_without_its_photos(used, code):
    with staged_kiosk(used[0]) as kiosk:
        worker = Visitor(create_app(kiosk))
        worker.begin()
        worker.post("/visit/capture")
    with staged_kiosk(used[0]) as kiosk:
        worker = Visitor(create_app(kiosk))
        page = worker.answer(grows="yes").text
        assert 'data-outcome="refer"' in page and "/visit/photos/" not in page and "NOT SAVED" not in page
        assert worker.get("/visit/slip").status_code == 200
        assert Visitor(create_app(kiosk), "chief").get("/records/3/photo.jpg").data.startswith(SECRETS[0])


def test_supervisors_see_the_code_until_one_has_written_it_down(used, code):
    with staged_kiosk(used[0]) as kiosk:
        chief = Visitor(app := create_app(kiosk), "chief")
        chief.post("/setup/users", name="nurse", role="operator", password=PASSWORD)
        assert code in chief.get("/records").text and code not in Visitor(app, "nurse").get("/records").text
        new = re.search(CODE, chief.post("/setup/encryption", replace="", sure="1").text)[0]
        assert new in chief.post("/setup/encryption", written=code).text  # from a page that was left open
        assert not re.search(CODE, chief.post("/setup/encryption", written=new).text)
    with staged_kiosk(used[0]) as kiosk:
        forgetful = Visitor(create_app(kiosk, network=True))
        assert forgetful.post("/recover", code=code, name="chief", **NEW).status_code == 401
        forgetful.post("/recover", code=new.lower().replace("0", "o").replace("-", " "), name="Chief", **NEW)
        assert forgetful.get("/setup").request.path == "/setup" and contents(kiosk) == used[2]


def test_an_upgrade_starts_with_a_supervisor_and_hands_the_key_to_earlier_accounts(used):
    data, token, before = used
    with staged_kiosk(data) as kiosk:
        add_staff(kiosk)
    shutil.rmtree(data / "keys")  # as an earlier release left it
    with staged_kiosk(data) as kiosk:
        assert "must sign in once" in Visitor(create_app(kiosk)).get("/").text
        assert re.search(CODE, Visitor(create_app(kiosk), "supervisor").get("/records").text)
        converted(kiosk)
    assert readable(data) == set()
    with staged_kiosk(data) as kiosk:
        api, viewer = api_client(app := create_app(kiosk), token), Visitor(app, "viewer")
        assert send_photo(api, small_photo()).json["saved"] and api.get("/api/v1/records").status_code == 200
        for reply in (api.get("/api/v1/export.zip"), viewer.get("/records/1/photo.jpg")):
            assert reply.status_code == 423 and "A supervisor must sign in once" in reply.text
        Visitor(app, "supervisor")
    for enter in (
        lambda accounts: accounts.check_token(token),
        lambda accounts: accounts.check_password("viewer", PASSWORD),
    ):
        with staged_kiosk(data) as kiosk:
            enter(kiosk.accounts)
            assert contents(kiosk)[:2] == before


def test_the_commands_ask_for_a_secret_and_a_thief_gains_nothing_by_them(used, code, tmp_path):
    data, token, before = used
    set_password = ("users", "password", "chief", "--password-stdin")
    assert "--unlock-stdin" in command(data, *set_password, typed=["a thief's own"], status=1).output
    command(data, *set_password, "--unlock-stdin", typed=["a thief's own", "a guess"], status=1)
    command(data, "backup", tmp_path / "loot", "--passphrase-stdin", typed=["a thief's own"], status=1)
    added = command(
        data, "users", "add", "thief", "--role", "supervisor", "--password-stdin", typed=[PASSWORD]
    )
    assert "no key" in added.stderr and code not in added.output
    assert "holds the key" in command(data, "users", "remove", "chief", status=1).output
    with staged_kiosk(data) as kiosk:
        assert Visitor(create_app(kiosk), "thief").get("/records/1/photo.jpg").status_code == 423
    command(data, "users", "remove", "thief")

    command(data, *set_password, "--unlock-stdin", typed=["a new password", code])
    late = command(
        data, "tokens", "add", "late", "--role", "viewer", "--unlock-stdin", typed=["a new password"]
    )
    command(data, "tokens", "remove", "early")
    photo, out = next(data.glob(f"photos/*/{before[0][0]}.jpg")), tmp_path / "photo.jpg"
    for ended in (token, PASSWORD):
        command(data, "decrypt", photo, out, "--unlock-stdin", typed=[ended], status=1)
    command(data, "decrypt", photo, out, "--unlock-stdin", typed=[late.stdout.strip()])
    assert out.read_bytes() == before[0][2]


def test_a_backup_opens_with_its_passphrase_alone_and_is_restored_encrypted(used, code, tmp_path):
    file, new, passphrase = tmp_path / "kiosk.backup", tmp_path / "new", "a long passphrase"
    command(used[0], "backup", file, "--passphrase-stdin", "--unlock-stdin", typed=[passphrase, PASSWORD])
    restore = ("restore", file, "--passphrase-stdin", "--without-erased-list")
    assert re.search(CODE, command(new, *restore, typed=[passphrase]).stderr)[0] != code
    assert "Already here: 2" in command(new, *restore, typed=[passphrase]).stdout
    assert readable(new) == set()
    with staged_kiosk(new) as kiosk:
        kiosk.accounts.check_token(used[1])
        assert contents(kiosk) == used[2]


def test_a_power_cut_during_the_conversion_loses_nothing(used, monkeypatch):
    data, _, before = used
    add = ("users", "add", "chief", "--role", "supervisor", "--password-stdin")
    cuts = cuts_of(data, monkeypatch, lambda: command(data, *add, typed=[PASSWORD]))
    assert len(cuts) > 15
    for cut in cuts:
        with staged_kiosk(cut) as kiosk:
            if kiosk.accounts.check_password("chief", PASSWORD):
                converted(kiosk)
                assert kiosk.database.vault.code_to_show and readable(cut) == set()
            assert contents(kiosk) == before


@pytest.mark.parametrize("path", ["/password", "/recover"])
def test_a_power_cut_during_a_change_of_password_loses_nothing(used, code, monkeypatch, path):
    with staged_kiosk(used[0]) as kiosk:
        chief = Visitor(create_app(kiosk), "chief" if path == "/password" else None)
        fields = NEW | {"old_password": PASSWORD, "code": code, "name": "chief"}
        cuts = cuts_of(used[0], monkeypatch, lambda: chief.post(path, **fields))
    working = []
    for cut in cuts:
        with staged_kiosk(cut) as kiosk:
            [password] = [
                one for one in (PASSWORD, NEW["password"]) if kiosk.accounts.check_password("chief", one)
            ]
            assert contents(kiosk) == used[2] and kiosk.database.vault.unlock_with_code(code)
            assert kiosk.database.vault.unlock_with_any(PASSWORD) == (password == PASSWORD)
            working.append(password)
    assert set(working) == {PASSWORD, NEW["password"]}


@pytest.mark.parametrize("damaged", ["keys/1.keyring", "keys/2.keyring", "kiosk.sqlite"])
def test_one_damaged_file_loses_no_key(used, code, damaged):
    data, _, before = used
    text = (data / damaged).read_bytes()
    (data / damaged).write_bytes(
        text[:200] + b"A" * (len(text) - 200)
        if "sqlite" in damaged
        else text.replace(b'"public":"', b'"public":"AAAA')
    )
    with staged_kiosk(data) as kiosk:
        assert kiosk.database.vault.unlock_with_any(PASSWORD)
        if kiosk.accounts.has_supervisor():
            kiosk.accounts.tidy_slots()
            assert contents(kiosk) == before
    assert (data / "keys/1.keyring").read_bytes() == (data / "keys/2.keyring").read_bytes()


def test_a_database_that_was_set_aside_is_encrypted_too(used, tmp_path):
    data, token, _ = used
    with staged_kiosk(data) as kiosk:
        kiosk.database.found_damaged("worn out")
        kiosk.housekeeper.do_round()
    was = (aside := data / "damaged/1/kiosk.sqlite").read_bytes()
    command(data, "users", "add", "chief", "--role", "supervisor", "--password-stdin", typed=[PASSWORD])
    assert readable(data) == set()
    command(data, "decrypt", aside, tmp_path / "copy", "--unlock-stdin", typed=[token])
    assert (tmp_path / "copy").read_bytes() == was


def test_many_edited_notes_leave_no_trace_in_the_databases_free_space(tmp_path):
    with staged_kiosk(tmp_path) as kiosk:
        with kiosk.database.transaction():
            for number in range(1, 601):
                kiosk.store.add(a_record(source="none", note=NOTE * (1 + number % 7)), None)
                kiosk.store.update(1 + number * 37 % number // 2 + number // 3, note=NOTE * (number % 90))
        add_staff(kiosk)
        Visitor(create_app(kiosk), "supervisor")
        converted(kiosk)
        assert readable(tmp_path) == set()


@pytest.mark.parametrize("release", ["format1", "release-0.2.0"])
def test_an_earlier_releases_folder_is_whole_once_encrypted(tmp_path, release):
    data = shutil.copytree(Path(__file__).with_name(release) / "data", tmp_path / "data")
    with staged_kiosk(data) as kiosk:
        before = stored(kiosk), contents(kiosk)
    command(data, "users", "add", "new chief", "--role", "supervisor", "--password-stdin", typed=[PASSWORD])
    notes = [record.note.encode() for record in before[0] if record.note]
    assert notes and {name for name, _ in readable(data, *notes) if not name.endswith(".zip")} == set()
    with staged_kiosk(data) as kiosk:
        Visitor(create_app(kiosk), "new chief")
        assert (stored(kiosk), contents(kiosk)) == before
