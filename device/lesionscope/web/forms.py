"""What pages and the API accept."""

import codecs
import json
from collections.abc import Collection
from typing import Annotated, Literal, TypeVar

from flask import abort, request
from pydantic import BaseModel, ConfigDict, StringConstraints, TypeAdapter, ValidationError
from werkzeug.datastructures import MultiDict

from lesionscope.errors import LesionscopeError
from lesionscope.records.filters import Filters
from lesionscope.records.record import DIAGNOSES, REFERRAL_STATUSES, Record

PersonCode = Annotated[str, StringConstraints(strip_whitespace=True, max_length=40, pattern=r"^[^\p{Cc}]*$")]
person_code_of = TypeAdapter(PersonCode).validate_python
_Body = TypeVar("_Body", bound=BaseModel)


class Review(BaseModel):
    """An empty string clears a field."""

    model_config = ConfigDict(extra="forbid")

    diagnosis: str = ""
    referral_status: Literal[("", *REFERRAL_STATUSES)] = ""  # type: ignore[valid-type]
    note: Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")] = ""

    def changes_for(self, record: Record) -> dict[str, str]:
        if self.diagnosis and self.diagnosis not in DIAGNOSES[record.site]:
            raise LesionscopeError(f"diagnosis: choose from {', '.join(DIAGNOSES[record.site])}")
        return self.model_dump(exclude_unset=True)


def filled(values: MultiDict[str, str]) -> dict[str, str]:
    """A browser sends every field of a form, filled in or not."""
    _refuse_repeats(values)
    return {name: value for name, value in values.items() if value.strip()}


def json_body(shape: type[_Body]) -> _Body:
    """Windows tools put a byte-order mark first. A repeated name could hide a warning sign."""
    text = request.get_data().removeprefix(codecs.BOM_UTF8)
    body = shape.model_validate_json(text)
    _refuse_repeats(MultiDict(json.loads(text, object_pairs_hook=list)))
    return body


def requested_filters() -> Filters:
    return Filters.model_validate(filled(request.args))


def one_of(name: str, allowed: Collection[str]) -> str:
    value = request.values.get(name, "")
    if value not in allowed:
        abort(400)
    return value


def with_detail(message: str, error: Exception) -> str:
    """The message is translated; the detail that names the cause is English."""
    return f"{message} ({explain(error)})"


def explain(error: Exception) -> str:
    """One line that names the field."""
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()
    )


def _refuse_repeats(values: MultiDict[str, str]) -> None:
    for name, given in values.lists():
        if len(given) > 1:
            raise LesionscopeError(f"{name}: given more than once")
