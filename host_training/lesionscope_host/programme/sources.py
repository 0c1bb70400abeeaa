"""Where a report's tallies come from. They are read a line at a time, and no record is ever opened."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import IO

from msgspec import DecodeError, json

from lesionscope.errors import LesionscopeError
from lesionscope.records.tallies import MEMBER, Origin, Tally
from lesionscope_host.datasets.exports import ZIP_ERRORS
from lesionscope_host.fleet.client import Client, NotFoundError

_LONGEST_LINE = 100_000
_TALLY = json.Decoder(Tally)


class ReportError(LesionscopeError):
    """A source or a table of ids that a report cannot use."""


class Source:
    """An export, or with `paired_as` the file of what a paired kiosk sent."""

    def __init__(self, path: Path, paired_as: str = "") -> None:
        self.path, self.paired_as = path, paired_as
        self.origin = self._decoded(json.Decoder(Origin), next(self._lines(), b""))

    def tallies(self) -> Iterator[Tally]:
        lines = self._lines()
        next(lines)
        return (self._decoded(_TALLY, line) for line in lines)

    def covers(self, day: str) -> bool:
        return str(self.origin.since) <= day <= str(min(self.origin.until, self.origin.made_on))

    def _lines(self) -> Iterator[bytes]:
        try:
            with self._opened() as file:
                yield from iter(lambda: file.readline(_LONGEST_LINE), b"")
        except KeyError as error:
            raise ReportError(
                f"{self.path}: it has no counts; export again from release 0.3.0 or later, "
                "with no filter but the dates"
            ) from error
        except ZIP_ERRORS as error:
            raise ReportError(f"{self.path}: not a kiosk's ZIP export, or cut short or damaged") from error

    def _opened(self) -> IO[bytes]:
        if self.paired_as:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as export:  # an open member keeps the file open
            return export.open(MEMBER)

    def _decoded[T](self, decoder: json.Decoder[T], line: bytes) -> T:
        try:
            return decoder.decode(line)
        except DecodeError as error:
            raise ReportError(
                f"{self.paired_as or self.path}: its counts are damaged, or from a newer lesionscope"
            ) from error


@dataclass
class Kiosk:
    """All the sources of one kiosk, the newest first."""

    name: str
    sources: list[Source] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """Whatever a table of ids may call it."""
        others = ((one.paired_as, one.origin.clinic_name, one.path.stem) for one in self.sources)
        return [self.name, *(name for names in others for name in names if name)]

    def tallies(self, since: date, until: date) -> Iterator[Tally]:
        """Each day comes from the newest source that covers it, so nobody is counted twice."""
        first, last = str(since), str(until)
        for place, source in enumerate(self.sources):
            newer = self.sources[:place]
            for tally in source.tallies():
                if first <= tally.when <= last and not any(one.covers(tally.when) for one in newer):
                    yield tally


def fetch(client: Client, folder: Path, since: date, until: date) -> Source:
    try:
        data = client.request("GET", "/tallies", fields={"since": str(since), "until": str(until)})
    except NotFoundError as error:
        raise ReportError("its release gives no counts; upgrade the kiosk") from error
    (path := folder / f"{client.name}.jsonl").write_bytes(data)
    return Source(path, client.name)


def by_kiosk(sources: Sequence[Source]) -> tuple[list[Kiosk], list[str]]:
    """The kiosks in order of name, and notes on what was taken for one kiosk.

    A copied card keeps its id, so two sources are of one kiosk only if the clinic's name agrees too.
    """
    kiosks, notes = list[Kiosk](), []
    for source in sorted(sources, key=lambda one: (not one.paired_as, -one.origin.revision, one.path)):
        origin = source.origin
        related = [kiosk for kiosk in kiosks if kiosk.sources[0].origin.cards & origin.cards]
        same = [kiosk for kiosk in related if kiosk.sources[0].origin.clinic_name == origin.clinic_name]
        if same and not source.paired_as:
            same[0].sources.append(source)
            notes.append(
                f"{source.path.name} is also of {same[0].name}, so it adds only the days that it alone has."
            )
            continue
        name = source.paired_as or origin.clinic_name or source.path.stem
        while any(kiosk.name == name for kiosk in kiosks):
            name += f" ({source.path.stem})"
        kiosks.append(Kiosk(name, [source]))
        notes += [
            f"{name} and {other.name} come from the same card. If they are one kiosk, its people count twice."
            for other in related[:1]
        ]
    return sorted(kiosks, key=lambda kiosk: kiosk.name), notes
