"""Read and write bundles: a zip of a JSON manifest, int8 networks and a self-test picture. No code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO

import msgspec

from lesionscope.errors import BundleError
from lesionscope.models.manifest import FORMAT_VERSION, LocatorOutputs, Manifest
from lesionscope.shapes import ShapeError, checked, decode_json, parse

DEFAULT_RECIPE = "mobile"
SHIPPED = Path(__file__).with_name("shipped")
SHARED = "networks"  # beside the shipped bundles: the networks that several of them use, by checksum
MAX_UNPACKED_BYTES = 64_000_000
MAX_MEMBERS = 100
MAX_MANIFEST_BYTES = 16_000_000  # the card takes ten for each training photo
MAX_MANIFEST_VALUES = 250_000
MANIFEST = "manifest.json"
GATE, LOCATOR, TRUNK, HEAD, STRONG, NECK, SECOND_HEAD, SELF_TEST = (
    "gate.tflite",
    "locator.tflite",
    "trunk.tflite",
    "head.tflite",
    "strong.tflite",
    "neck.tflite",
    "second_head.tflite",
    "self_test.png",
)
# Formats 1 and 2 had one kind of locator, and so did not name its outputs.
_UNNAMED_OUTPUTS = LocatorOutputs(
    ("skin", "dermoscopy", "tongue", "bare_skin", "other"), ("lesion", "tongue")
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_LISTED_MEMBER = b"PK\x01\x02"  # starts each entry of a zip's table of contents


@dataclass(frozen=True)
class Bundle:
    """A manifest, and all the files that it runs on."""

    manifest: Manifest
    files: Mapping[str, bytes]
    locator_outputs: LocatorOutputs

    @property
    def borrowed(self) -> dict[str, str]:
        """Each file that comes from this release and not from the bundle, with the start of its checksum."""
        own = self.manifest.checksums
        return {name: checksum(data)[:8] for name, data in self.files.items() if name not in own}

    @cached_property
    def version(self) -> str:
        """Changes with anything in the bundle that can change a result, and not with the model card."""
        fields = msgspec.to_builtins(checked(self.manifest))
        del fields["card"]
        digest = checksum(msgspec.json.encode(fields))
        return f"{self.manifest.recipe}-{self.manifest.site}-{digest[:8]}"


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def find_bundle(site: str, model: str | PathLike[str] | None) -> Path:
    """`model` is the name of a shipped recipe or a file."""
    recipes = sorted(path.name.removesuffix(f"-{site}.zip") for path in SHIPPED.glob(f"*-{site}.zip"))
    if model is None or model in recipes:
        return SHIPPED / f"{model or DEFAULT_RECIPE}-{site}.zip"
    if not Path(model).exists():
        shipped = [path.stem.rpartition("-") for path in sorted(SHIPPED.glob("*.zip"))]
        if sites := " and ".join(other for recipe, _, other in shipped if recipe == model):
            raise BundleError(
                f"the recipe {model} is for {sites}, not {site}, which has {', '.join(recipes)}"
            )
        raise BundleError(f"{model}: no such file, and not a shipped recipe ({', '.join(recipes)})")
    return Path(model)


def read_bundle(path: str | PathLike[str]) -> Bundle:
    """Nothing is extracted to disk, and only the members that the format names are read."""
    try:
        with _open_within_limits(Path(path)) as archive:
            manifest = _parse_manifest(_member(archive, MANIFEST, MAX_MANIFEST_BYTES))
            files = {name: _file(archive, name, manifest) for name in _needed(manifest)}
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
        lender = read_bundle(find_bundle(manifest.site, None))
        return Bundle(
            manifest, files | {name: lender.files[name] for name in (LOCATOR, GATE)}, lender.locator_outputs
        )
    return Bundle(manifest, files, manifest.locator_outputs or _UNNAMED_OUTPUTS)


def _needed(manifest: Manifest) -> list[str]:
    """A published method may do without a trunk."""
    return [
        *(() if manifest.uses_shipped_locator else (GATE, LOCATOR)),
        *((TRUNK,) if TRUNK in manifest.checksums else ()),
        HEAD,
        *((STRONG, NECK, SECOND_HEAD) if manifest.classifier.second_stage else ()),
        SELF_TEST,
    ]


def _file(archive: zipfile.ZipFile, name: str, manifest: Manifest) -> bytes:
    if name not in archive.namelist():
        for shared in (SHIPPED / SHARED).glob("*.tflite"):
            if shared.stem == manifest.checksums.get(name):
                return shared.read_bytes()
    return _member(archive, name)


def _open_within_limits(path: Path) -> zipfile.ZipFile:
    limit = f"the limit of {MAX_UNPACKED_BYTES // 10**6} MB"
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        raise BundleError(f"the file is over {limit}")
    packed = path.read_bytes()
    if packed.count(_LISTED_MEMBER) > MAX_MEMBERS:  # before zipfile builds an object for each
        raise BundleError(f"not a bundle: it holds over the limit of {MAX_MEMBERS} files")
    archive = zipfile.ZipFile(io.BytesIO(packed))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise BundleError(f"it unpacks to over {limit}")
    return archive


def _member(archive: zipfile.ZipFile, name: str, limit: int = MAX_UNPACKED_BYTES) -> bytes:
    if name not in archive.namelist():
        raise BundleError(f"not a bundle: it holds no {name}")
    member = archive.getinfo(name)
    if member.file_size > limit:
        raise BundleError(f"its {name} is over the limit of {limit // 10**6} MB")
    # zipfile unpacks the other kinds without regard to the stated size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BundleError(f"its {name} is not compressed with deflate")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _parse_manifest(text: bytes) -> Manifest:
    if sum(map(text.count, (b",", b"[", b":"))) > MAX_MANIFEST_VALUES:  # one of them comes before each value
        raise BundleError(f"its manifest holds over the limit of {MAX_MANIFEST_VALUES:,} values")
    try:
        match fields := decode_json(text):
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise BundleError(f"its format {version} is newer than this program; upgrade lesionscope")
        return parse(Manifest, fields)
    except ShapeError as error:
        place = f" at {json.dumps(error.place)}" if error.place else ""
        raise BundleError(f"its manifest is not valid{place}: {error.problem}") from error


def write_bundle(bundle: Bundle, path: Path, without: Collection[str] = ()) -> None:
    """The same bundle always gives the same bytes, and a reader never sees half of them."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        pack_bundle(bundle, file, without)
    partial.replace(path)


def pack_bundle(bundle: Bundle, file: IO[bytes], without: Collection[str] = ()) -> None:
    """Write the zip. Only the package's own bundles are `without` any of their files."""
    manifest = checked(bundle.manifest)
    files = {name: bundle.files[name] for name in _needed(manifest) if name not in without}
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {MANIFEST: msgspec.json.encode(manifest), **files}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            # The strong network would take half a second to deflate, and hardly shrink.
            archive.writestr(member, data, zipfile.ZIP_STORED if name == STRONG else zipfile.ZIP_DEFLATED)
