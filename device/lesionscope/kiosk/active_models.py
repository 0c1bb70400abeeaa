"""The screener that each site uses now, following what is installed, by this process or another."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from lesionscope.errors import BundleError
from lesionscope.files import private_folder
from lesionscope.imaging.photo import decode_photo
from lesionscope.models.bundle import SELF_TEST, SHIPPED, Bundle, read_bundle
from lesionscope.models.installed import MAX_BUNDLE_BYTES, Installed, read_kiosk_model, read_main_model
from lesionscope.models.manifest import Manifest
from lesionscope.records.room import require_room
from lesionscope.screening.screener import KIOSK_THREADS, Screener
from lesionscope.screening.second_opinion import SCREENING_FAULTS

_Stamp = tuple[list[str], int | None, str | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Active:
    screener: Screener
    path: Path
    installed: list[str]  # newest first
    problem: str | None  # why this is not the newest

    @property
    def earlier(self) -> list[str]:
        return [version for version in self.installed if version != self.screener.model]


@dataclass(frozen=True)
class Second:
    """A site's second opinion. With no version it is off."""

    version: str | None = None
    screener: Screener | None = None
    problem: str | None = None  # why there is a version but no screener


@cache
def shipped_recipes(site: str) -> dict[str, Manifest]:
    manifests = (read_bundle(path).manifest for path in sorted(SHIPPED.glob(f"*-{site}.zip")))
    return {manifest.recipe: manifest for manifest in manifests}


def try_out(bundle: Bundle) -> Screener:
    """The self-test checks the networks; screening its picture checks that the settings fit them."""
    try:
        screener = Screener(bundle, KIOSK_THREADS)
        screener.screen(decode_photo(bundle.files[SELF_TEST], SELF_TEST)).heat_map()
    except SCREENING_FAULTS as error:
        raise BundleError("it cannot screen its own self-test picture") from error
    return screener


class ActiveModels:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder, self._installed = data_folder, Installed(data_folder)
        self._active: dict[str, Active] = {}
        self._stamps: dict[str, _Stamp] = {}
        self._seconds: dict[str, tuple[int | None, Second]] = {}
        self._loading, self._changing = threading.Lock(), threading.Lock()

    def __getitem__(self, site: str) -> Screener:
        """A screening that is under way keeps the screener it was given."""
        return self.active(site).screener

    def active(self, site: str) -> Active:
        with self._loading:
            while (stamp := self._stamp(site)) != self._stamps.get(site):
                versions, _, problem = stamp
                self._active[site], self._stamps[site] = (known := self._load(site, versions, problem)), stamp
                # A file that a rollback has just deleted is no damage; the loop then loads again.
                if known.problem and stamp == self._stamp(site):
                    _log.warning("%s; using %s instead", known.problem, known.screener.model)
            return self._active[site]

    def second_opinion(self, site: str) -> Second:
        with self._loading:
            version = None
            with suppress(BundleError):  # `active` reports it
                version = self._installed.second_opinion(site)
            if version is None:
                self._seconds.pop(site, None)
                return Second()
            stamp = self._installed.stamp(site, [version])
            known_stamp, known = self._seconds.get(site, (None, Second()))
            if (known.version, known_stamp) != (version, stamp):
                known = self._load_second(site, version)
                self._seconds[site] = stamp, known
            return known

    def set_second_opinion(self, source: IO[bytes], name: str, site: str) -> str:
        data = self._read(source)
        with self._changing:
            return self._installed.set_second_opinion(data, name, site, try_out)

    def drop_second_opinion(self, site: str) -> None:
        with self._changing:
            self._installed.drop_second_opinion(site)

    def tidy(self) -> None:
        """Remove what an interrupted install left."""
        with suppress(BundleError, OSError), self._installed.changing():
            pass

    def install(
        self, source: IO[bytes], name: str, site: str | None, replaces: str | None = None
    ) -> Screener:
        """With `replaces`, only if that version is still the active one."""
        data = self._read(source)
        with self._changing:
            if site:
                self._expect(site, replaces)
            site = self._installed.install(data, name, site, try_out).manifest.site
            return self[site]

    def roll_back(self, site: str, replaces: str | None = None) -> Screener:
        with self._changing:
            self._installed.roll_back(site, self._expect(site, replaces), try_out)
            return self[site]

    def _stamp(self, site: str) -> _Stamp:
        """Also changes when a damaged bundle is mended by installing the same version again."""
        try:
            versions = self._installed.versions(site)
        except BundleError as error:
            return [], None, str(error)
        return versions, self._installed.stamp(site, versions), None

    def _read(self, source: IO[bytes]) -> bytes:
        data = source.read(MAX_BUNDLE_BYTES + 1)
        require_room(private_folder(self._data_folder), len(data))
        return data

    def _expect(self, site: str, version: str | None) -> str:
        active = self[site].model
        if version not in (None, active):
            raise BundleError(f"the active {site} model is now {active}, not {version}; nothing was changed")
        return active

    def _load_second(self, site: str, version: str) -> Second:
        try:
            bundle = read_kiosk_model(self._installed.path(site, version), site)
            return Second(version, Screener(bundle, KIOSK_THREADS))
        except BundleError as error:
            problem = f"the second opinion {version} cannot be used: {error}"
            _log.warning("%s", problem)
            return Second(version, problem=problem)

    def _load(self, site: str, versions: list[str], problem: str | None) -> Active:
        for version in versions:
            path = self._installed.path(site, version)
            try:
                return Active(Screener(read_main_model(path, site), KIOSK_THREADS), path, versions, problem)
            except BundleError as error:
                problem = problem or f"{version} cannot be used: {error}"
        return Active(Screener.load(site, KIOSK_THREADS), self._installed.path(site, None), versions, problem)
