"""Records as a CSV table or a ZIP with the photos. Both are streams."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from copy import replace
from datetime import date
from pathlib import Path
from typing import Any

from lesionscope.records.filters import Filters
from lesionscope.records.labels import LABEL_COLUMNS, image_path, label_row
from lesionscope.records.personal_text import CONTACT
from lesionscope.records.record import Record
from lesionscope.records.store import Store
from lesionscope.records.tallies import MEMBER
from lesionscope.records.zip_stream import zip_stream
from lesionscope.screening.answers import INTAKE
from lesionscope.shapes import plain
from lesionscope.sites import SITES

FORMAT = 1
_FIELDS = (
    *("id", "uid", "taken_at", "visit", "spot", "person_code", "site", "region", "view", "source"),
    *("operator", "outcome", "urgent", "finished", "referred_by_worker", "model", "diameter_mm"),
    *("diagnosis", "referral_status", "note"),
)
_MEASUREMENTS = ("asymmetry", "border_irregularity", "colour_variation", "glcm_contrast", "diameter_px")
_SECOND_OPINION = {"second_model": "model", "second_opinion": "opinion", "second_reason": "reason"}
_HEADER = (
    *(*_FIELDS, "reason", "risk", "label", *_MEASUREMENTS, "answers", "not_screened", "image"),
    *(*_SECOND_OPINION, "visit_outcome", "grounds", *INTAKE, *CONTACT),
)
# A spreadsheet set up for another separator starts a new cell after a semicolon, tab or line break too.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")
_CHUNK_BYTES = 1 << 16


def csv_export(store: Store, filters: Filters) -> Iterator[bytes]:
    rows = (_table_row(store, record) for record in store.records(filters))
    return csv_chunks(_HEADER, rows, for_excel=True)


def zip_export(store: Store, filters: Filters, scratch_folder: Path) -> Iterator[bytes]:
    return in_chunks(zip_stream(_members(store, filters), scratch_folder))


def _members(store: Store, filters: Filters) -> Iterator[tuple[str, Iterable[bytes]]]:
    # Tallies are of everyone on those days, so an export of some people only must not hold them.
    has_tallies = plain(filters).keys() <= {"since", "until"}
    # People are screened while an export runs; all its parts must describe the same records.
    newest = store.summaries(filters, limit=1)
    filters = replace(filters, before=newest[0].id + 1 if newest else 0)
    yield "export.json", [json.dumps({"format": FORMAT, "revision": store.revision}).encode()]
    yield "records.csv", csv_export(store, filters)
    yield "records.jsonl", (json.dumps(vars(record)).encode() + b"\n" for record in store.records(filters))
    yield "visits.jsonl", _visits(store, filters)
    if has_tallies:
        yield MEMBER, store.tally_file(filters.since or date.min, filters.until or date.max)
    for site in SITES if filters.site is None else [filters.site]:
        confirmed = store.records(replace(filters, site=site))
        rows = (list(label_row(record).values()) for record in confirmed if _can_train_on(record))
        if first := next(rows, None):
            yield f"{site}/labels.csv", csv_chunks(LABEL_COLUMNS, itertools.chain([first], rows))
    for record in store.records(filters):
        if jpeg := store.photo(record):
            yield f"{record.site}/{image_path(record)}", [jpeg]


def _visits(store: Store, filters: Filters) -> Iterator[bytes]:
    """Each visit once, at the first of its records that the filters match."""
    for record in store.records(filters):
        older = replace(filters, visit=record.visit, before=record.id)
        if not store.summaries(older, limit=1) and (visit := store.visit(record.visit)):
            texts = store.personal_text.of_visit(visit.uid)
            events = [vars(event) | {"note": texts.get(event.uid, "")} for event in store.events(visit.uid)]
            contact = {name: texts.get(name, "") for name in CONTACT}
            yield json.dumps(plain(visit) | contact | {"events": events}).encode() + b"\n"


def _can_train_on(record: Record) -> bool:
    usable = record.was_assessed and record.has_photo
    return bool(record.diagnosis) and usable and record.source != "practice"


def _table_row(store: Store, record: Record) -> list[Any]:
    measurements = record.result.get("measurements") or {}
    return [
        *(getattr(record, name) for name in _FIELDS),
        record.reason,
        *(record.result.get(name) for name in ("risk", "label")),
        *(measurements.get(name) for name in _MEASUREMENTS),
        " ".join(f"{name}:{answer}" for name, answer in record.answers.items()),
        " ".join(record.not_screened),
        f"{record.site}/{image_path(record)}" if record.has_photo else "",
        *(record.result.get("second_opinion", {}).get(name) for name in _SECOND_OPINION.values()),
        record.visit_outcome,
        " ".join(map(_ground, record.grounds)),
        *(record.answers.get(name, "") for name in INTAKE),
        *store.personal_text.contact(record.visit).values(),
    ]


def _ground(ground: dict[str, Any]) -> str:
    """Such as flagged_photo:high_risk:2:left."""
    parts = (ground["kind"], ground["answer"] or ground["cause"], ground["spot"], ground["view"])
    return ":".join(str(part or "") for part in parts).rstrip(":")


def csv_chunks(header: Iterable[str], rows: Iterable[list[Any]], for_excel: bool = False) -> Iterator[bytes]:
    """A table in which no text is a formula. Excel misreads accents without a byte-order mark."""
    if for_excel:
        yield b"\xef\xbb\xbf"
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(_FORMULA_START.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in row)
        if text.tell() > _CHUNK_BYTES:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


def in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each piece that is yielded costs a write to the socket."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) > _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
