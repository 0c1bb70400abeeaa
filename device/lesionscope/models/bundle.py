"""Read and write bundles: a zip of a JSON manifest, int8 networks and a self-test picture. No code."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from lesionscope.errors import BundleError
from lesionscope.models.manifest import FORMAT_VERSION, Manifest

DEFAULT_RECIPE = "mobile"
SHIPPED = Path(__file__).with_name("shipped")
MAX_UNPACKED_BYTES = 64_000_000
MANIFEST = "manifest.json"
GATE, LOCATOR, TRUNK, HEAD, SELF_TEST = FILES = (
    "gate.tflite",
    "locator.tflite",
    "trunk.tflite",
    "head.tflite",
    "self_test.png",
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes]

    @cached_property
    def version(self) -> str:
        """Changes with anything that can change a result, and not with the model card."""
        digest = checksum(self.manifest.model_dump_json(exclude={"card"}, exclude_none=True).encode())
        return f"{self.manifest.recipe}-{self.manifest.site}-{digest[:8]}"


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def find_bundle(site: str, model: str | PathLike[str] | None) -> Path:
    """`model` is the name of a shipped recipe or a file."""
    recipes = sorted(path.name.removesuffix(f"-{site}.zip") for path in SHIPPED.glob(f"*-{site}.zip"))
    if model is None or model in recipes:
        return SHIPPED / f"{model or DEFAULT_RECIPE}-{site}.zip"
    if not Path(model).exists():
        raise BundleError(f"{model}: no such file, and not a shipped recipe ({', '.join(recipes)})")
    return Path(model)


def read_bundle(path: str | PathLike[str]) -> Bundle:
    """Nothing is extracted to disk, and only the members that the format names are read."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise BundleError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
            manifest = _parse_manifest(_member(archive, MANIFEST))
            files = {name: _member(archive, name) for name in _carried(manifest)}
        for name, data in files.items():
            if checksum(data) != manifest.checksums.get(name):
                raise BundleError(f"{name} does not match its checksum")
    except OSError as error:
        raise BundleError(f"{path}: {str(error.strerror).lower()}") from error
    except _ZIP_ERRORS as error:
        raise BundleError(f"{path}: not a bundle, or cut short or damaged") from error
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from error
    if manifest.uses_shipped_locator:
        files |= shipped_locator(manifest.site)
    return Bundle(manifest, files)


def shipped_locator(site: str) -> dict[str, bytes]:
    """The locator and the gate of the site's default bundle."""
    files = read_bundle(find_bundle(site, None)).files
    return {name: files[name] for name in (LOCATOR, GATE)}


def _carried(manifest: Manifest) -> list[str]:
    """A bundle that uses the shipped locator may also do without a trunk."""
    if not manifest.uses_shipped_locator:
        return list(FILES)
    return [name for name in (TRUNK, HEAD, SELF_TEST) if name != TRUNK or name in manifest.checksums]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise BundleError(f"not a bundle: it holds no {name}")
    with archive.open(name) as member:
        return member.read(MAX_UNPACKED_BYTES)


def _parse_manifest(text: bytes) -> Manifest:
    try:
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        for fault in error.errors():
            version = fault["input"]
            if fault["loc"] == ("format_version",) and isinstance(version, int) and version > FORMAT_VERSION:
                raise BundleError(
                    f"its format {version} is newer than this program; upgrade lesionscope"
                ) from None
        fault = error.errors()[0]
        place = json.dumps(".".join(map(str, fault["loc"])))
        raise BundleError(f"its manifest is not valid at {place}: {fault['msg']}") from error


def write_bundle(bundle: Bundle, path: Path) -> None:
    """The same bundle always gives the same bytes, and a reader never sees half of them."""
    partial = path.with_name(path.name + ".partial")
    manifest = bundle.manifest
    borrowed = (LOCATOR, GATE) if manifest.uses_shipped_locator else ()
    files = {name: data for name, data in bundle.files.items() if name not in borrowed}
    with zipfile.ZipFile(partial, "w") as archive:
        for name, data in {MANIFEST: manifest.model_dump_json(exclude_none=True).encode(), **files}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    partial.replace(path)
