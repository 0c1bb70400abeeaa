"""Large and odd files: time and memory at each limit, and how far the way of saving moves the risk.

    python tests/benchmarks/files.py [--photo FILE] [--data FOLDER]

Each large file goes through the real command; those past a limit, under a memory cap of 512 MB.
"""

import argparse
import csv
import io
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import SHARED, row, scratch_folder, table
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import decode_photo, read_photo
from oversized import start_capped, write_bundles, write_photos
from saved_photos import NEARLY_THE_SAME, encode, icc_profile, turned

FIFTY_TWO = (8320, 6240)
LARGE = {
    "JPEG, 12": ((4032, 3024), "JPEG", {}),
    "JPEG, 108": ((12000, 9000), "JPEG", {}),
    "JPEG, 209": ((16700, 12520), "JPEG", {}),
    "Progressive JPEG, 108": ((12000, 9000), "JPEG", {"progressive": True, "quality": 85}),
    "PNG, 52": (FIFTY_TWO, "PNG", {"compress_level": 1}),
    "HEIC, 52": (FIFTY_TWO, "HEIF", {"quality": 50, "tile_size": 512}),
    "TIFF, 52": (FIFTY_TWO, "TIFF", {}),
    "BMP, 52": (FIFTY_TWO, "BMP", {}),
    "WebP, 24": ((5656, 4242), "WEBP", {"method": 0}),
}
# The peak that wait4 reports includes the parent's, so the command reports its own.
MEASURED = """
import sys
from lesionscope.cli import main
try:
    main()
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


def large_files(rgb, folder):
    table("Format, megapixels", "File, MB", "Seconds", "Peak memory, MB")
    path = folder / "large"
    for name, (size, kind, options) in LARGE.items():
        # Turned and in a wide colour space, since each of those makes a copy.
        path.write_bytes(
            turned(cv2.resize(rgb, size), kind, 6, icc_profile=icc_profile("Display P3"), **options)
        )
        start = time.perf_counter()
        command = [sys.executable, "-c", MEASURED, "screen", "--site", "skin", "--json", path]
        run = subprocess.run(command, check=True, capture_output=True, text=True)
        row(name, path.stat().st_size / 1e6, time.perf_counter() - start, int(run.stderr) * 1024 / 1e6)


def refusals(folder):
    def seconds(*arguments):
        start = time.perf_counter()
        if "limit" not in "".join(start_capped(*arguments).communicate()):
            sys.exit(f"{arguments} was not refused")
        return time.perf_counter() - start

    photos, bundles = write_photos(folder), write_bundles(folder)
    seconds(next(iter(photos)))  # compiles the bytecode
    table("Past a limit", "Files", "Slowest refusal with start-up, seconds")
    row("Photos", len(photos), max(map(seconds, photos)))
    row("Bundles", len(bundles), max(seconds("--model", bundle, "unread.jpg") for bundle in bundles))


def as_a_large_jpeg(rgb):
    """The file, which is decoded at reduced size, and its own pixels."""
    jpeg = encode(cv2.resize(rgb, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC), "JPEG", quality=92)
    return np.asarray(Image.open(io.BytesIO(jpeg))), jpeg


def steadiness(data):
    with (data / "labels.csv").open() as labels:
        paths = [data / entry["image"] for entry in csv.DictReader(labels) if entry["split"] == "val"]
    screener, pictures = Screener.load("skin"), [read_photo(path).pixels() for path in paths[:100]]
    names = ("JPEG in orientation 6", "CMYK JPEG", "WebP", "HEIC", "PNG in Display P3", "PNG in Adobe RGB")
    ways = {name: lambda rgb, name=name: (rgb, NEARLY_THE_SAME[name](rgb)) for name in names}
    table("Saved as", "Photos", "Same outcome", "Risk within 0.05", "Median change", "Largest")
    for name, save in (ways | {"A 3-megapixel JPEG, against its pixels": as_a_large_jpeg}).items():
        pairs = [
            (screener.screen(rgb), screener.screen(decode_photo(file, name)))
            for rgb, file in map(save, pictures)
        ]
        gaps = np.array([abs(a.risk - b.risk) for a, b in pairs if None not in (a.risk, b.risk)])
        same, within = sum(a.outcome == b.outcome for a, b in pairs), f"{(gaps <= 0.05).sum()} of {len(gaps)}"
        row(name, len(pairs), same, within, f"{np.median(gaps):.3f}", f"{gaps.max():.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--photo", type=Path, default=SHARED / "data/full_size/skin_SSM29.jpg", help="of skin"
    )
    parser.add_argument("--data", type=Path, default=SHARED / "data/pad_ufes_20", help="a skin data set")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        refusals(folder)
        large_files(
            read_photo(arguments.photo).pixels() if arguments.photo.exists() else draw("skin", 1).rgb, folder
        )
    if arguments.data.exists():
        steadiness(arguments.data)


if __name__ == "__main__":
    main()
