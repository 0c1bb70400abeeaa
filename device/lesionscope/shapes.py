"""Check data from a file, a form or a reply against its declared shape, and name what is wrong.

A shape is any type that msgspec knows. Calling a Struct's constructor checks nothing; `checked` does.
Patterns must end in \\Z, because $ lets a line break through.
"""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

from lesionscope.errors import LesionscopeError

MAX_NESTING = 200
_LARGEST = sys.float_info.max
Finite = Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]  # NaN is within no bounds
Positive = Annotated[float, Meta(gt=0, le=_LARGEST)]

_TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y", "on"), True) | dict.fromkeys(
    ("0", "false", "f", "no", "n", "off"), False
)
_TYPE_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "named fields",
    "date": "a date",
}
_REWORDINGS = {
    r"`float` [<>]= -?1\.79\d+e\+308": "a finite number",
    r"`([a-z |]+)`": lambda found: " or ".join(_TYPE_WORDS.get(name, name) for name in found[1].split(" | ")),
    r"Invalid RFC3339 encoded date": "Expected a date as YYYY-MM-DD",
    r"^[A-Z]": lambda found: found[0].lower(),
}


class ShapeError(LesionscopeError):
    """Data that does not have the shape that it must. `place` is like `pipeline.framing.size`."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(place, problem)
        self.place, self.problem = place, problem

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}" if self.place else self.problem


def parse[T](shape: type[T], data: object, strict: bool = False) -> T:
    """Unless `strict`, a number may be in quotes and a whole number may have a point."""
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise _explained(str(error), shape) from None


def parse_json[T](shape: type[T], text: bytes | str) -> T:
    return parse(shape, decode_json(text))


def parse_form[T: msgspec.Struct](shape: type[T], fields: Mapping[str, object]) -> T:
    """Takes numbers and truth values as people type them, such as 030, .5 and Yes."""
    root = inspect.type_info(shape)
    typed = {name: _as_typed(value, _inside(root, name)) for name, value in fields.items()}
    return parse(shape, typed, strict=True)  # or the word "null" would pass for an empty field


def decode_json(text: bytes | str) -> Any:
    """Refuses NaN, and nesting that would overflow the stack of whatever walks the data later."""
    try:
        data = msgspec.json.decode(text)
        level = [data]
        for _ in range(MAX_NESTING):
            nested = (one.values() if isinstance(one, dict) else one for one in level if _is_nested(one))
            if not (level := [value for values in nested for value in values]):
                return data
    except (ValueError, TypeError) as error:
        raise ShapeError("", f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    except RecursionError:
        pass
    raise ShapeError("", f"nested over the limit of {MAX_NESTING} levels")


def plain(value: object) -> Any:
    """As dicts, lists, tuples and Python's own numbers, also in place of NumPy's."""
    return msgspec.to_builtins(value, enc_hook=lambda numeric: numeric.tolist())


def checked[T: msgspec.Struct](value: T) -> T:
    """A Struct that was built in code, as it would be after writing and reading it."""
    return parse(type(value), plain(value))


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _as_typed(value: object, kind: inspect.Type | None) -> object:
    text = str(value).strip().lower()
    if isinstance(kind, inspect.BoolType):
        return _TRUTH.get(text, value)
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        with suppress(ValueError):
            return int(text)
        with suppress(ValueError):
            return int(number) if (number := float(text)).is_integer() else number
    return value


def _inside(kind: inspect.Type | None, step: str) -> inspect.Type | None:
    """The type of a field or an item, leaving aside that it may be None."""
    match kind:
        case inspect.StructType(fields=fields):
            kind = next((field.type for field in fields if field.name == step), None)
        case inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner):
            kind = inner
        case _:
            return None
    if isinstance(kind, inspect.UnionType):
        return next(one for one in kind.types if not isinstance(one, inspect.NoneType))
    return kind


def _explained(message: str, shape: object) -> ShapeError:
    problem, path = re.split(r" - at (?:`key` in )?`\$([\w.\[\]]*)`\Z|\Z", message, maxsplit=1)[:2]
    steps = re.findall(r"\w+", (path or "").replace("[...]", ".each"))
    if field := re.fullmatch(r"Object (missing|contains) \w+ field `(.*)`", problem, re.DOTALL):
        steps.append(field[2])
        problem = "field required" if field[1] == "missing" else "unknown field"
    elif problem.startswith("Invalid enum value"):
        kind: inspect.Type | None = inspect.type_info(shape)
        for step in steps:
            kind = _inside(kind, step)
        problem = "expected " + " or ".join(map(repr, getattr(kind, "values", ())))
    else:
        for pattern, words in _REWORDINGS.items():
            problem = re.sub(pattern, words, problem)  # type: ignore[call-overload]
    return ShapeError(".".join(steps), problem)
