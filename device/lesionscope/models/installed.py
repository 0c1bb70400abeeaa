"""The bundles installed on a kiosk, over the shipped ones.

Each site has a stack of versions, whose top is active. A bundle is checked and on disk before one rename of
the small file that lists the stacks makes it active, so a power cut leaves the old model or the new.
The same file names each site's second opinion, if it has one.
"""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

import msgspec

from lesionscope.errors import BundleError
from lesionscope.files import locked, private_folder, sync_folder, whole_file, write_private
from lesionscope.models.bundle import MAX_UNPACKED_BYTES, Bundle, find_bundle, pack_bundle, read_bundle
from lesionscope.shapes import ShapeError, parse_json

MAX_BUNDLE_BYTES = MAX_UNPACKED_BYTES
VERSIONS_KEPT = 5  # for each site, besides the shipped one
Version = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9-]{1,80}\Z")]
Trial = Callable[[Bundle], object]  # runs a bundle, and raises BundleError if it does not work here


class _Stacks(msgspec.Struct):
    format: Literal[1] = 1
    sites: dict[str, list[Version]] = {}  # oldest first
    second_opinions: dict[str, Version] = {}

    @property
    def versions(self) -> set[str]:
        return set(self.second_opinions.values()).union(*self.sites.values())


def read_main_model(path: Path, site: str | None = None, name: str | None = None) -> Bundle:
    return read_kiosk_model(path, site, name, as_main=True)


def read_kiosk_model(path: Path, site: str | None, name: str | None = None, as_main: bool = False) -> Bundle:
    """Read a bundle that is fit to run on a kiosk. Errors call the file `name`."""
    try:
        bundle = read_bundle(path)
        with zipfile.ZipFile(path) as archive:
            # Nothing is ever extracted, but such a file was not made by lesionscope-host.
            members = map(PureWindowsPath, archive.namelist())  # reads both kinds of slash
            if any(member.anchor or ".." in member.parts for member in members):
                raise BundleError("it holds a path that leads outside the zip")
        manifest = bundle.manifest
        if site not in (None, manifest.site):
            raise BundleError(f"this bundle is for {manifest.site}, not {site}")
        if as_main and not manifest.covers_site:
            conditions = ", ".join(manifest.classifier.refer_classes).replace("_", " ")
            raise BundleError(
                f"it looks only for {conditions}, so it can be a second opinion but not a kiosk's main model"
            )
    except BundleError as error:
        raise BundleError(f"{name or path}: {str(error).removeprefix(f'{path}: ')}") from error
    return bundle


class Installed:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "models"
        self._stacks_file = self._folder / "active.json"

    def versions(self, site: str) -> list[str]:
        """The active one first. Empty while the shipped bundle is active."""
        return self._read_stacks().sites.get(site, [])[::-1]

    def second_opinion(self, site: str) -> str | None:
        return self._read_stacks().second_opinions.get(site)

    def path(self, site: str, version: str | None) -> Path:
        """None stands for the shipped bundle."""
        return self._folder / f"{version}.zip" if version else find_bundle(site, None)

    def stamp(self, site: str, versions: list[str]) -> int | None:
        """Changes when the newest version's file is replaced."""
        with suppress(OSError, IndexError):
            return self.path(site, versions[0]).stat().st_ino
        return None

    def install(self, data: bytes, name: str, site: str | None, trial: Trial) -> Bundle:
        with self.changing() as stacks:
            bundle = self._take_in(data, name, site, trial, as_main=True)
            site = bundle.manifest.site
            stack = stacks.sites.setdefault(site, [])
            # Installing twice must not make a rollback land on the same model.
            if stack[-1:] != [bundle.version]:
                stacks.sites[site] = [*stack, bundle.version][-VERSIONS_KEPT:]
            return bundle

    def set_second_opinion(self, data: bytes, name: str, site: str, trial: Trial) -> str:
        with self.changing() as stacks:
            stacks.second_opinions[site] = self._take_in(data, name, site, trial, as_main=False).version
            return stacks.second_opinions[site]

    def drop_second_opinion(self, site: str) -> None:
        with self.changing() as stacks:
            stacks.second_opinions.pop(site, None)

    def _take_in(self, data: bytes, name: str, site: str | None, trial: Trial, as_main: bool) -> Bundle:
        incoming = self._folder / "incoming"
        write_private(incoming, data)
        bundle = read_kiosk_model(incoming, site, name, as_main)
        try:
            trial(bundle)
        except BundleError as error:
            raise BundleError(f"{name}: {error}") from error
        # Written afresh, since a shipped bundle leans on networks that a later release may not have.
        with whole_file(self.path(bundle.manifest.site, bundle.version)) as file:
            pack_bundle(bundle, file)
        return bundle

    def roll_back(self, site: str, leaving: str, trial: Trial) -> None:
        """Go to the newest version that works and is not `leaving`, or else to the shipped bundle."""
        with self.changing() as stacks:
            stack = stacks.sites.get(site)
            if not stack:
                raise BundleError(f"{site} is on its shipped model, so there is nothing to roll back to")
            while stack:
                with suppress(BundleError):
                    if stack[-1] != leaving:
                        trial(read_main_model(self.path(site, stack[-1]), site))
                        return
                stack.pop()

    @contextmanager
    def changing(self) -> Iterator[_Stacks]:
        """One process at a time. Afterwards no file is left that the stacks do not name."""
        with locked(private_folder(self._folder)):
            stacks = self._read_stacks()
            try:
                yield stacks
                if stacks != self._read_stacks():
                    write_private(self._stacks_file, msgspec.json.encode(stacks))
            finally:
                named = {f"{version}.zip" for version in self._read_stacks().versions}
                for path in self._folder.iterdir():
                    if path != self._stacks_file and path.name not in named and path.is_file():
                        path.unlink()
                sync_folder(self._folder)

    def _read_stacks(self) -> _Stacks:
        try:
            return parse_json(_Stacks, self._stacks_file.read_bytes())
        except FileNotFoundError:
            return _Stacks()
        except (OSError, ShapeError) as error:
            raise BundleError(
                f"{self._stacks_file}: unreadable, or from a newer lesionscope; delete it and install again"
            ) from error
