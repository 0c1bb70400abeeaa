"""The outcomes of comparing a bundle with others, kept in a file beside it for `deploy` to read."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import json

from lesionscope.errors import LesionscopeError
from lesionscope.shapes import ShapeError, parse_json


@dataclass(frozen=True)
class Verdict:
    version: str
    against_version: str
    worse: bool
    summary: str


def verdicts_path(bundle_path: Path, decided: bool = True) -> Path:
    """Undecided comparisons have a file of their own, so that nothing takes one for "not worse"."""
    return bundle_path.with_name(bundle_path.name + (".verdicts.json" if decided else ".undecided.json"))


def record_verdict(bundle_path: Path, verdict: Verdict, decided: bool = True) -> None:
    """Add to the earlier verdicts; none is ever replaced."""
    path = verdicts_path(bundle_path, decided)
    verdicts = [*(earlier for earlier in _read(path) if earlier != verdict), verdict]
    partial = path.with_name(path.name + ".partial")
    try:
        partial.write_bytes(json.format(json.encode(verdicts)))
        partial.replace(path)
    except OSError as error:
        raise LesionscopeError(f"{path}: {str(error.strerror).lower()}") from error


def find_verdict(
    bundle_path: Path, version: str, against_version: str, decided: bool = True
) -> Verdict | None:
    """The latest verdict of "worse" if there is one, so that easier data cannot undo it; else the latest."""
    matching = [
        verdict
        for verdict in _read(verdicts_path(bundle_path, decided))
        if (verdict.version, verdict.against_version) == (version, against_version)
    ]
    return max(reversed(matching), key=lambda verdict: verdict.worse, default=None)


def _read(path: Path) -> list[Verdict]:
    try:
        return parse_json(list[Verdict], path.read_bytes())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise LesionscopeError(f"{path}: {str(error.strerror).lower()}") from error
    except ShapeError as error:
        raise LesionscopeError(f"{path}: damaged; delete it and compare the bundles again") from error
