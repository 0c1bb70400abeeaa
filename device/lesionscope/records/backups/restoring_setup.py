"""Restoring all that is not a record. What has been set up on this card stays, and the report says so."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from lesionscope.causes import N_
from lesionscope.errors import BundleError
from lesionscope.files import locked, private_folder, write_private
from lesionscope.models.bundle import read_bundle
from lesionscope.records.backups.archive import Member
from lesionscope.records.backups.contents import Contents
from lesionscope.records.backups.making import CERTIFICATE
from lesionscope.records.backups.report import Line
from lesionscope.records.connections import reserve_numbers
from lesionscope.records.database import Database
from lesionscope.records.encryption.keyring import slot_name
from lesionscope.records.record import fold
from lesionscope.records.settings import Settings, load_settings, save_settings
from lesionscope.shapes import ShapeError, decode_json, parse_json

_KINDS = ("users", "tokens")
_ENTRIES_AT_A_TIME = 1000  # a running kiosk waits for each batch


def restore_log(backup: Contents, database: Database) -> Iterator[Line]:
    """Entries keep their numbers, and those of a new card move up to follow them."""
    last, count = backup.value("SELECT coalesce(max(id), 0) FROM audit"), 0
    with database.transaction():
        reserve_numbers(database.query, "audit", last)
    entries = backup.tables.execute("SELECT * FROM audit ORDER BY id")
    while batch := [*map(tuple, entries.fetchmany(_ENTRIES_AT_A_TIME))]:
        with database.transaction():
            for entry in batch:
                here = [*map(tuple, database.query("SELECT * FROM audit WHERE id = ?", entry[:1]))]
                if here == [entry]:
                    continue
                if here:
                    step = max(last, database.query("SELECT max(id) FROM audit")[0][0])
                    database.query("UPDATE audit SET id = id + ? WHERE id >= ?", (step, entry[0]))
                database.query("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", entry)
                count += 1
    if count:
        yield Line(N_("Log entries restored"), count)


def restore_models(backup: Contents, folder: Path, members: Iterable[Member]) -> Iterator[Line]:
    """A model of this card's that is damaged or missing is replaced by the backup's copy of it."""
    with locked(models := private_folder(folder / "models")):
        own, differs, mended = _readable_list(models / "active.json"), False, []
        for name, data in members:  # the list of active versions comes last
            path = models / Path(name).name
            if own is None:
                write_private(path, data)
            elif path.name == "active.json":
                differs = own != data
            elif f'"{path.stem}"'.encode() in own and _is_damaged(path):
                write_private(path, data)
                mended.append(path.stem)
    if mended:
        yield Line(N_("Damaged models put back"), ", ".join(mended))
    if differs:
        yield Line(N_("Models: kept this card's, which differ from the backup's"))
    elif backup.has_models and own is None:
        yield Line(N_("Models: restored"))


def _readable_list(path: Path) -> bytes | None:
    try:
        decode_json(text := path.read_bytes())
    except (FileNotFoundError, ShapeError):
        return None
    return text


def _is_damaged(bundle: Path) -> bool:
    try:
        return read_bundle(bundle).version != bundle.stem
    except BundleError:
        return True


def absent_accounts(backup: Contents, database: Database) -> dict[tuple[str, str], str]:
    """The role of each of the backup's accounts that this card lacks, by kind and name."""
    ours = _accounts_of(database)
    return {
        (kind, name): role
        for kind in _KINDS
        for name, role in backup.tables.execute(f"SELECT name, role FROM {kind} ORDER BY name")
        if (kind, name) not in ours
    }


def _accounts_of(database: Database) -> set[tuple[str, str]]:
    return {(kind, row[0]) for kind in _KINDS for row in database.query(f"SELECT name FROM {kind}")}


def restore_access(
    backup: Contents, database: Database, chosen: Collection[tuple[str, str]]
) -> Iterator[Line]:
    """A card with accounts gets only the `chosen`, so that no old password or token works unasked."""
    ours, path = _accounts_of(database), database.folder / CERTIFICATE
    if backup.certificate and not (path.exists() and path.read_bytes() == backup.certificate):
        # A host that holds a token knows the kiosk by its certificate.
        if ours and path.exists() and not any(kind == "tokens" for kind, _ in chosen):
            yield Line(N_("Certificate: kept this card's, so hosts that knew the backup's must pair again"))
        else:
            write_private(path, backup.certificate)
            yield Line(N_("Certificate: restored, and in use from the kiosk's next start"))
    changes = (
        "SELECT subject, action FROM audit WHERE action IN ('added_account', 'removed_account') ORDER BY id"
    )
    last_change = {fold(subject): action for subject, action in database.query(changes)}
    restored, left_out = [], []
    with database.transaction():
        for kind, name in absent_accounts(backup, database):
            row = dict(backup.tables.execute(f"SELECT * FROM {kind} WHERE name = ?", (name,)).fetchone())
            has_lost_maker = row.get("maker") and ("users", row["maker"]) not in _accounts_of(database)
            was_removed = last_change.get(f"{kind}: {name}") == "removed_account"
            if (kind, name) in chosen or not (ours or has_lost_maker or was_removed):
                values = row | {"maker": ""} if has_lost_maker else row
                if slot := backup.slots.get(held := slot_name(row["secret_hash"])):
                    database.vault.add_slots({held: slot})
                database.query(f"INSERT INTO {kind} VALUES ({', '.join('?' * len(row))})", [*values.values()])
                restored.append(name)
            else:
                left_out.append(name)
    if restored:
        yield Line(
            N_("Accounts restored, with the passwords and tokens that they had then"), ", ".join(restored)
        )
    if left_out:
        yield Line(N_("Accounts left out, to be added again if they are wanted"), ", ".join(left_out))


def settings_of(backup: Contents) -> Settings:
    stored = backup.tables.execute("SELECT value FROM state WHERE name = 'settings'").fetchone()[0]
    return parse_json(Settings, stored)


def is_set_up(backup: Contents, database: Database) -> bool:
    """Whether any setting has been chosen on this card."""
    # Turning retention off may have left every setting at its default.
    sql = "SELECT count(*) FROM audit WHERE action = 'changed_settings'"
    is_default = load_settings(database).changed(last_real_camera=None) == Settings()
    return not is_default or database.query(sql)[0][0] > backup.value(sql)


def restore_settings(backup: Contents, database: Database, wanted: bool | None) -> Iterator[Line]:
    with database.transaction():
        ours, theirs = load_settings(database), settings_of(backup)
        camera = {"last_real_camera": ours.last_real_camera or theirs.last_real_camera}
        if ours.changed(**camera) == (theirs := theirs.changed(**camera)):
            return
        if wanted := not is_set_up(backup, database) if wanted is None else wanted:
            save_settings(database, theirs)
    yield Line(
        N_("Settings: restored")
        if wanted
        else N_("Settings: kept this card's, which differ from the backup's")
    )
