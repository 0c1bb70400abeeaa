"""A kiosk's export, and unpacking it or any other ZIP of data."""

import atexit
import json
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from lesionscope.records.export import FORMAT
from lesionscope.sites import SITES
from lesionscope_host.datasets.photo_files import MAX_FILES
from lesionscope_host.datasets.samples import DataError

EXPORT_MARKER = "export.json"
MAX_UNPACKED_BYTES = 20_000_000_000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def unpack(path: Path, site: str) -> Path:
    """Into a folder that only this user can open, and that is deleted when the program ends."""
    scratch = Path(tempfile.mkdtemp(prefix="lesionscope-"))
    # It waits for its input to end, so the photos go even if this program is killed.
    remover = subprocess.Popen(
        ["sh", "-c", 'read _; rm -rf "$0"', scratch], stdin=subprocess.PIPE, start_new_session=True
    )
    atexit.register(remover.communicate, b"\n")
    folder = scratch / path.stem
    folder.mkdir()
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if EXPORT_MARKER in archive.namelist():
                others = (
                    *(f"{other}/" for other in SITES if other != site),
                    "records.",
                    "visits.",
                    "tallies.",
                )
                members = [member for member in members if not member.filename.startswith(others)]
            _check_members(path, members, shutil.disk_usage(scratch).free)
            archive.extractall(folder, members)
    except ZIP_ERRORS as error:
        raise DataError(f"{path}: not a ZIP file, or cut short, damaged or locked with a password") from error
    except OSError as error:
        raise DataError(f"{path}: {str(error.strerror).lower()}") from error
    return folder


def _check_members(path: Path, members: list[zipfile.ZipInfo], free_bytes: int) -> None:
    size = sum(member.file_size for member in members)
    if size > MAX_UNPACKED_BYTES or len(members) > MAX_FILES:
        limit = f"{MAX_UNPACKED_BYTES // 10**9} GB or {MAX_FILES:,} files"
        raise DataError(f"{path}: it holds over the limit of {limit}; unpack it and give the folder")
    if size > free_bytes:
        raise DataError(
            f"{path}: there is no room to unpack its {size // 10**6} MB in {tempfile.gettempdir()}"
        )
    for member in members:
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise DataError(f"{path}: it holds a path that leads outside itself, {member.filename}")


def check_export(export: Path) -> None:
    marker = export / EXPORT_MARKER
    try:
        newer = json.loads(marker.read_bytes())["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{marker}: damaged; export the records again") from error
    if newer:
        raise DataError(f"{marker}: its format is newer than this program; upgrade lesionscope")
