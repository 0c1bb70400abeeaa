"""The kiosks that this host knows: their addresses, tokens and pinned certificates."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from lesionscope.errors import LesionscopeError
from lesionscope.files import private_folder, write_private

_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"  # it names a folder, on any file system


class FleetError(LesionscopeError):
    """A kiosk that is unknown, out of reach, or refuses."""


class Pairing(BaseModel):
    host: str
    port: int
    token: str = Field(repr=False)
    fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]  # an empty one would pin nothing


class _Fleet(BaseModel):
    format: Literal[1] = 1
    kiosks: dict[Annotated[str, Field(pattern=f"^{_NAME}$")], Pairing] = {}


def kiosk_name(typed: str) -> str:
    if not re.fullmatch(_NAME, typed.lower()):
        raise FleetError(f"{typed!r}: a kiosk's name has 1 to 40 plain letters, digits, - or _")
    return typed.lower()


def read_pairings(path: Path) -> dict[str, Pairing]:
    if not path.exists():
        return {}
    try:
        return _Fleet.model_validate_json(path.read_text(encoding="utf-8-sig")).kiosks
    except UnicodeDecodeError:
        cause = "not UTF-8 text"
    except ValidationError as error:  # not chained: its full message would quote the tokens
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
    raise FleetError(
        f"{path}: damaged, or from a newer lesionscope ({cause}); mend it, or delete it and pair again"
    )


def write_pairings(path: Path, kiosks: dict[str, Pairing]) -> None:
    private_folder(path.parent)
    write_private(path, _Fleet(kiosks=kiosks).model_dump_json(indent=2).encode())


def choose_pairings(path: Path, names: Sequence[str]) -> dict[str, Pairing]:
    """All of them if none is named."""
    kiosks = read_pairings(path)
    if not kiosks:
        raise FleetError("no kiosk is paired yet; run: lesionscope-host pair NAME ADDRESS")
    for name in names:
        if name.lower() not in kiosks:
            raise FleetError(f"no kiosk named {name!r} is paired; there are: {', '.join(kiosks)}")
    return {name.lower(): kiosks[name.lower()] for name in names or kiosks}
