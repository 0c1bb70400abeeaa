"""What pages and the API accept."""

import codecs
import json
import unicodedata
from collections.abc import Collection
from datetime import date
from typing import Annotated, Any, Literal

from flask import abort, request
from msgspec import UNSET, Meta, Struct, UnsetType
from werkzeug.datastructures import MultiDict

from lesionscope.errors import LesionscopeError
from lesionscope.records.filters import Filters
from lesionscope.records.record import DIAGNOSES, REFERRAL_STATUSES, Record
from lesionscope.shapes import ShapeError, decode_json, parse, parse_form, plain

_MAX_PERSON_CODE = 40


class Review(Struct, forbid_unknown_fields=True):
    """An empty string clears a field."""

    diagnosis: str | UnsetType = UNSET
    referral_status: Literal[("", *REFERRAL_STATUSES)] | UnsetType = UNSET  # type: ignore[valid-type]
    note: Annotated[str, Meta(max_length=2000, pattern=r"^[^\x00]*\Z")] | UnsetType = UNSET

    def changes_for(self, record: Record) -> dict[str, str]:
        if self.diagnosis and self.diagnosis not in DIAGNOSES[record.site]:
            raise LesionscopeError(f"diagnosis: choose from {', '.join(DIAGNOSES[record.site])}")
        return dict(plain(self))


class Days(Struct, forbid_unknown_fields=True):
    """Both are included."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise ShapeError("until", "expected a day that is not before the first")


def person_code_of(typed: str) -> str:
    code = typed.strip()
    if len(code) > _MAX_PERSON_CODE or any(unicodedata.category(letter) == "Cc" for letter in code):
        raise ShapeError("person_code", f"expected one line of at most {_MAX_PERSON_CODE} characters")
    return code


def filled(values: MultiDict[str, str]) -> dict[str, str]:
    """A browser sends every field of a form, filled in or not."""
    _refuse_repeats(values)
    return {name: value for name, value in values.items() if value.strip()}


def json_body() -> dict[str, Any]:
    """Windows tools put a byte-order mark first. A repeated name could hide a warning sign."""
    text = request.get_data().removeprefix(codecs.BOM_UTF8)
    body = parse(dict[str, Any], decode_json(text))
    _refuse_repeats(MultiDict(json.loads(text, object_pairs_hook=list)))
    return body


def requested_filters() -> Filters:
    return parse_form(Filters, filled(request.args))


def one_of(name: str, allowed: Collection[str]) -> str:
    value = request.values.get(name, "")
    if value not in allowed:
        abort(400)
    return value


def _refuse_repeats(values: MultiDict[str, str]) -> None:
    for name, given in values.lists():
        if len(given) > 1:
            raise LesionscopeError(f"{name}: given more than once")
