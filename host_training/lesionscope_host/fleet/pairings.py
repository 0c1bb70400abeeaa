"""The kiosks that this host knows: their addresses, tokens and pinned certificates."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder, write_private
from lesionscope.shapes import ShapeError, parse, parse_json

_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"  # it names a folder, on any file system


class FleetError(LesionscopeError):
    """A kiosk that is unknown, out of reach, or refuses."""


class Pairing(Struct):
    host: str
    port: int
    token: str
    fingerprint: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]  # an empty one would pin nothing

    def __repr__(self) -> str:
        return f"Pairing({self.host}:{self.port})"  # never the token


class _Fleet(Struct):
    format: Literal[1] = 1
    kiosks: dict[Annotated[str, Meta(pattern=rf"^{_NAME}\Z")], object] = {}  # each is a Pairing


def kiosk_name(typed: str) -> str:
    if not re.fullmatch(_NAME, typed.lower()):
        raise FleetError(f"{typed!r}: a kiosk's name has 1 to 40 plain letters, digits, - or _")
    return typed.lower()


def read_pairings(path: Path) -> dict[str, Pairing]:
    if not path.exists():
        return {}
    try:
        kiosks = parse_json(_Fleet, path.read_text(encoding="utf-8-sig")).kiosks
        return {name: _pairing(name, fields) for name, fields in kiosks.items()}
    except UnicodeDecodeError:
        cause = "not UTF-8 text"
    except ShapeError as error:
        cause = str(error)
    raise FleetError(
        f"{path}: damaged, or from a newer lesionscope ({cause}); mend it, or delete it and pair again"
    )


def _pairing(name: str, fields: object) -> Pairing:
    try:
        return parse(Pairing, fields)
    except ShapeError as error:
        raise ShapeError(f"kiosks.{name}.{error.place}".rstrip("."), error.problem) from None


def write_pairings(path: Path, kiosks: dict[str, Pairing]) -> None:
    private_folder(path.parent)
    write_private(path, json.format(json.encode(_Fleet(kiosks=dict(kiosks)))))


def choose_pairings(path: Path, names: Sequence[str]) -> dict[str, Pairing]:
    """All of them if none is named."""
    kiosks = read_pairings(path)
    if not kiosks:
        raise FleetError("no kiosk is paired yet; run: lesionscope-host pair NAME ADDRESS")
    for name in names:
        if name.lower() not in kiosks:
            raise FleetError(f"no kiosk named {name!r} is paired; there are: {', '.join(kiosks)}")
    return {name.lower(): kiosks[name.lower()] for name in names or kiosks}
