"""The screener that each site uses now, following what is installed, by this process or another."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2

from lesionscope.errors import BundleError, PhotoError
from lesionscope.imaging.photo import decode_photo
from lesionscope.models.bundle import SELF_TEST, Bundle
from lesionscope.models.installed import Installed, read_main_model
from lesionscope.screening.screener import Screener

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


def try_out(bundle: Bundle) -> Screener:
    """The self-test checks the networks; screening its picture checks that the settings fit them."""
    try:
        screener = Screener(bundle)
        screener.screen(decode_photo(bundle.files[SELF_TEST], SELF_TEST)).heat_map()
    except (PhotoError, ValueError, LookupError, cv2.error) as error:
        raise BundleError("it cannot screen its own self-test picture") from error
    return screener


class ActiveModels:
    def __init__(self, data_folder: Path) -> None:
        self._installed = Installed(data_folder)
        self._active: dict[str, Active] = {}
        self._stamps: dict[str, int | None] = {}
        self._loading, self._changing = threading.Lock(), threading.Lock()

    def __getitem__(self, site: str) -> Screener:
        """A screening that is under way keeps the screener it was given."""
        return self.active(site).screener

    def active(self, site: str) -> Active:
        with self._loading:
            try:
                versions, problem = self._installed.versions(site), None
            except BundleError as error:
                versions, problem = [], str(error)
            known, stamp = self._active.get(site), self._installed.stamp(site, versions)
            # A damaged bundle may have been mended by installing the same version again.
            if known is None or known.installed != versions or self._stamps.get(site) != stamp:
                self._active[site] = known = self._load(site, versions, problem)
                self._stamps[site] = stamp
                if known.problem:
                    _log.warning("%s; using %s instead", known.problem, known.screener.model)
            return known

    def tidy(self) -> None:
        """Remove what an interrupted install left."""
        with suppress(BundleError, OSError), self._installed.changing():
            pass

    def install(
        self, source: IO[bytes], name: str, site: str | None, replaces: str | None = None
    ) -> Screener:
        """With `replaces`, only if that version is still the active one."""
        with self._changing:
            if site:
                self._expect(site, replaces)
            site = self._installed.install(source, name, site, try_out).manifest.site
            return self[site]

    def roll_back(self, site: str, replaces: str | None = None) -> Screener:
        with self._changing:
            self._installed.roll_back(site, self._expect(site, replaces), try_out)
            return self[site]

    def _expect(self, site: str, version: str | None) -> str:
        active = self[site].model
        if version not in (None, active):
            raise BundleError(f"the active {site} model is now {active}, not {version}; nothing was changed")
        return active

    def _load(self, site: str, versions: list[str], problem: str | None) -> Active:
        for version in versions:
            path = self._installed.path(site, version)
            try:
                return Active(Screener(read_main_model(path, site)), path, versions, problem)
            except BundleError as error:
                problem = problem or f"{version} cannot be used: {error}"
        return Active(Screener.load(site), self._installed.path(site, None), versions, problem)
