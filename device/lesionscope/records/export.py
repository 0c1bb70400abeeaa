"""Records as a CSV table or a ZIP with the photos. Both are streams."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from copy import replace
from pathlib import Path
from typing import Any

from lesionscope.records.filters import Filters
from lesionscope.records.labels import LABEL_COLUMNS, image_path, label_row
from lesionscope.records.record import Record
from lesionscope.records.store import Store
from lesionscope.records.zip_stream import zip_stream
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
    *(*_SECOND_OPINION, "visit_outcome", "grounds"),
)
# A spreadsheet set up for another separator starts a new cell after a semicolon, tab or line break too.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")
_CHUNK_BYTES = 1 << 16


def csv_export(store: Store, filters: Filters) -> Iterator[bytes]:
    yield b"\xef\xbb\xbf"  # without the mark, Excel misreads accents
    yield from _csv(_HEADER, map(_table_row, store.records(filters)))


def zip_export(store: Store, filters: Filters, scratch_folder: Path) -> Iterator[bytes]:
    return _in_chunks(zip_stream(_members(store, filters), scratch_folder))


def _members(store: Store, filters: Filters) -> Iterator[tuple[str, Iterable[bytes]]]:
    # People are screened while an export runs; all its parts must describe the same records.
    newest = store.summaries(filters, limit=1)
    filters = replace(filters, before=newest[0].id + 1 if newest else 0)
    yield "export.json", [json.dumps({"format": FORMAT, "revision": store.revision}).encode()]
    yield "records.csv", csv_export(store, filters)
    yield "records.jsonl", (json.dumps(vars(record)).encode() + b"\n" for record in store.records(filters))
    for site in SITES if filters.site is None else [filters.site]:
        confirmed = store.records(replace(filters, site=site))
        rows = (list(label_row(record).values()) for record in confirmed if _can_train_on(record))
        if first := next(rows, None):
            yield f"{site}/labels.csv", _csv(LABEL_COLUMNS, itertools.chain([first], rows))
    for record in store.records(filters):
        if jpeg := store.photo(record):
            yield f"{record.site}/{image_path(record)}", [jpeg]


def _can_train_on(record: Record) -> bool:
    usable = record.was_assessed and record.has_photo
    return bool(record.diagnosis) and usable and record.source != "practice"


def _table_row(record: Record) -> list[Any]:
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
    ]


def _ground(ground: dict[str, Any]) -> str:
    """Such as flagged_photo:high_risk:2:left."""
    parts = (ground["kind"], ground["answer"] or ground["cause"], ground["spot"], ground["view"])
    return ":".join(str(part or "") for part in parts).rstrip(":")


def _csv(header: Iterable[str], rows: Iterable[list[Any]]) -> Iterator[bytes]:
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


def _in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each piece that is yielded costs a write to the socket."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) > _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
