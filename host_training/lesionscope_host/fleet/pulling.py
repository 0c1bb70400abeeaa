"""Keep a folder of data sets in step with one kiosk's confirmed records.

A kiosk stores a record only with consent. Each pull compares the whole list of confirmed records with the
copy, and fetches what differs; unlike a cursor, that still works after a kiosk is restored from a backup.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct, json

from lesionscope.errors import BundleError
from lesionscope.files import locked, private_folder, write_private
from lesionscope.models.bundle import read_bundle
from lesionscope.records.erasures import Erasures
from lesionscope.records.labels import LABEL_COLUMNS, image_path, label_row, person_of
from lesionscope.records.record import UID, Record, Summary
from lesionscope.shapes import ShapeError, parse_json
from lesionscope.sites import SITES
from lesionscope_host.fleet.client import Client, NotFoundError
from lesionscope_host.fleet.pairings import FleetError


class _Page(Struct):
    records: list[Summary]
    next_before: int | None


class _Erasures(Struct):
    uids: set[str]
    cards: set[str] = set()


class _Copy(Struct):
    id: int
    revision: int
    site: str
    row: dict[str, str] | None  # None for a record that has no usable photo


class _Copies(Struct):
    format: Literal[1] = 1
    records: dict[str, _Copy] = {}


def pull(client: Client, folder: Path, with_practice: bool) -> str:
    """Returns a line that says what changed."""
    versions, tally = client.status().models, Counter[str]()
    with locked(private_folder(folder)):
        copies = _read_copies(folder / "pulled.json")
        try:
            # First, so that an erasure takes effect even if the rest fails.
            erased = client.ask(_Erasures, "GET", "/erasures")
            tally["erased"] = _drop(erased.uids, copies.records, folder)
            # If the kiosk's card is lost, this tells a restore whom to leave out.
            (Erasures(erased.cards, erased.uids) - Erasures.of(folder)).append_to(folder)
            _update(client, copies.records, folder, with_practice, tally)
        finally:
            _write_tables(copies, folder)
        for site, version in versions.items():
            _fetch_bundle(client, site, version, folder / f"active-{site}.zip")
    held = Counter(copy.site for copy in copies.records.values() if copy.row)
    changes = ", ".join(f"{count} {what}" for what, count in tally.items() if count) or "nothing new"
    return f"{changes}; {folder} holds " + ", ".join(f"{held[site]} {site}" for site in SITES)


def _update(
    client: Client, copies: dict[str, _Copy], folder: Path, with_practice: bool, tally: Counter[str]
) -> None:
    unlisted, confirmed = set(copies), list(_confirmed(client))
    groups = _groups(confirmed, copies)
    for summary in confirmed:
        if summary.source == "practice" and not with_practice:
            tally["practice drawings left out"] += 1
            continue
        unlisted.discard(summary.uid)
        known, image = copies.get(summary.uid), folder / summary.site / image_path(summary)
        if not known or known.revision != summary.revision or (known.row and not image.exists()):
            with suppress(NotFoundError):  # erased since it was listed
                copies[summary.uid] = copy = _fetch(client, summary, image, groups[person_of(summary)])
                tally["changed" if known else "new"] += copy.row is not None
        tally["without a usable photo left out"] += summary.uid in copies and not copies[summary.uid].row
    # A record that the kiosk has lost, with its card, was not erased: this may be the only copy.
    withdrawn = {uid for uid in unlisted if _still_on_kiosk(client, uid, copies[uid].id)}
    tally["no longer wanted"] = _drop(withdrawn, copies, folder)
    tally["kept that the kiosk no longer knows"] = len(unlisted - withdrawn)


def _confirmed(client: Client) -> Iterator[Summary]:
    page = _Page(records=[], next_before=2**62)
    while page.next_before is not None:
        page = client.ask(_Page, "GET", "/records", fields={"confirmed": "true", "before": page.next_before})
        for summary in page.records:
            if summary.site not in SITES or not re.fullmatch(UID, summary.uid):  # they name files
                raise FleetError(f"record {summary.id} has a site or uid that is not understood")
            yield summary


def _groups(newest_first: list[Summary], copies: dict[str, _Copy]) -> dict[str, str]:
    """Each person's group is a record's random id, since a short code can be guessed from its hash.

    It decides their split, so one that is in the table already stays.
    """
    held = {uid: copy.row["group"] for uid, copy in copies.items() if copy.row}
    fresh = {person_of(summary): f"p{summary.uid}" for summary in newest_first}
    return fresh | {person_of(summary): held[summary.uid] for summary in newest_first if summary.uid in held}


def _fetch(client: Client, summary: Summary, image: Path, group: str) -> _Copy:
    record = client.ask(Record, "GET", f"/records/{summary.id}")
    if not (record.was_assessed and record.has_photo and record.diagnosis):
        return _Copy(id=record.id, revision=record.revision, site=summary.site, row=None)
    if not image.exists():
        jpeg = client.request("GET", f"/records/{record.id}/photo.jpg")
        private_folder(private_folder(image.parents[1]) / image.parent.name)
        write_private(image, jpeg)
    row = label_row(record) | {"group": group}
    return _Copy(id=record.id, revision=record.revision, site=summary.site, row=row)


def _still_on_kiosk(client: Client, uid: str, record_id: int) -> bool:
    try:
        return client.ask(Record, "GET", f"/records/{record_id}").uid == uid
    except NotFoundError:
        return False


def _drop(uids: set[str], copies: dict[str, _Copy], folder: Path) -> int:
    """Goes by the files, which an interrupted pull may have fetched without noting."""
    images = [image for image in folder.glob("*/images/*") if image.name.partition(".")[0] in uids]
    for image in images:
        image.unlink()
    for uid in uids:
        copies.pop(uid, None)
    return len(images)


def _read_copies(path: Path) -> _Copies:
    try:
        return parse_json(_Copies, path.read_bytes()) if path.exists() else _Copies()
    except ShapeError as error:
        raise FleetError(f"{path}: damaged, or from a newer lesionscope; delete it and pull again") from error


def _write_tables(copies: _Copies, folder: Path) -> None:
    write_private(folder / "pulled.json", json.encode(copies))
    oldest_first = sorted(copies.records.values(), key=lambda copy: copy.id)
    for site in SITES:
        table = folder / site / "labels.csv"
        rows = [copy.row for copy in oldest_first if copy.site == site and copy.row]
        rows = [row for row in rows if (folder / site / row["image"]).exists()]
        if not rows:
            table.unlink(missing_ok=True)
            continue
        text = io.StringIO()
        writer = csv.DictWriter(text, [name for name in LABEL_COLUMNS if any(name in row for row in rows)])
        writer.writeheader()
        writer.writerows(rows)
        write_private(table, text.getvalue().encode())


def _fetch_bundle(client: Client, site: str, version: str, path: Path) -> None:
    with suppress(BundleError):
        if read_bundle(path).version == version:
            return
    write_private(path, client.request("GET", f"/models/{site}/bundle.zip"))
