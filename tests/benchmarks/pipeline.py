"""Time the device path against the usual libraries, and through each interface. Prints Markdown tables.

    python tests/benchmarks/pipeline.py [--photos FOLDER] [--baseline FILE] [--data FOLDER] [PART...]

The baseline is a Python file with a class `UsualStack` whose `screen` takes a path or an RGB array.
Without the photos, drawings are timed; without the baseline or the data set, their figures are left out.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1]))

import cv2
import mahotas
import numpy as np
import pillow_heif
import urllib3
from PIL import Image
from skimage.feature import graycomatrix, graycoprops

from benchmarks.timing import SHARED, milliseconds, row, scratch_folder, table
from kiosk_support.kiosks import real_serve
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.imaging.grey_levels import quantise_grey
from saved_photos import encode, icc_profile

PARTS = ("screening", "glcm", "interfaces")
LESIONSCOPE = [sys.executable, "-m", "lesionscope"]
OFFSETS = [(0, 1), (1, 1), (1, 0), (1, -1)]
TWELVE_MEGAPIXELS = (4032, 3024)
# Each input's size, its format with the options for saving it, and how many rounds it is timed for.
INPUTS = {
    "12-megapixel JPEG": (TWELVE_MEGAPIXELS, "JPEG", {"quality": 92}, 7),
    "2304×1296 frame": ((2304, 1296), None, {}, 11),
    "640×480 JPEG": ((640, 480), "JPEG", {"quality": 92}, 11),
    "3-megapixel PNG": ((2048, 1536), "PNG", {"compress_level": 3}, 3),
    "3-megapixel HEIC in Display P3": (
        (2048, 1536),
        "HEIF",
        {"quality": 50, "icc_profile": icc_profile("Display P3")},
        3,
    ),
}


def resized(image, size):
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC))


def screening(photos, baseline, folder):
    screeners = {site: Screener.load(site) for site, _ in photos}
    compared = ["Baseline, ms", "Ratio", "On the worst photo", "On the best"] if baseline else []
    table("Input to result", "Photos", "Ours, ms", *compared)
    for name, (size, kind, options, rounds) in INPUTS.items():
        times = []
        for site, image in photos:
            source = resized(image, size)
            if kind:
                data, source = encode(source, kind, **options), folder / "photo"
                source.write_bytes(data)
            if screeners[site].screen(source).outcome != "retake":  # which would skip the classifier
                rivals = [screeners[site], *([baseline] if baseline else [])]
                times.append(milliseconds(*(partial(r.screen, source) for r in rivals), rounds=rounds))
        ours, *theirs = np.mean(times, axis=0).tolist()
        if baseline:
            ratios = [usual / own for own, usual in times]
            theirs += [theirs[0] / ours, min(ratios), max(ratios)]
        row(name, len(times), ours, *theirs)


def glcm_kernels(image):
    def ours(grey, levels):
        glcm_properties(glcm(grey, OFFSETS, levels, symmetric=True))

    def scikit_image(grey, levels):
        matrix = graycomatrix(grey, [1], np.arange(4) * np.pi / 4, levels, symmetric=True, normed=True)
        for name in ("contrast", "dissimilarity", "homogeneity", "ASM", "entropy", "correlation"):
            graycoprops(matrix, name)

    table(
        "Size, levels", "Ours, ms", "scikit-image", "mahotas", "Ratio to the faster", "Ratio, each repeated"
    )
    for size in (224, 512, 2048):
        for levels in (8, 32, 256):
            grey = quantise_grey(resized(image, (size, size)), levels)
            works = [partial(work, grey, levels) for work in (ours, scikit_image)]
            works.append(partial(mahotas.features.haralick, grey))
            times = milliseconds(*works, rounds=15)
            repeated = [milliseconds(work, rounds=15)[0] for work in works]  # with the caches warm
            row(f"{size}², {levels} levels", *times, *(min(each[1:]) / each[0] for each in (times, repeated)))


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def live_hints(photos):
    screeners = {site: Screener.load(site) for site, _ in photos}
    hints = [partial(screeners[site].hint, resized(image, (640, 360))) for site, image in photos]
    row("A live hint on a 640×360 preview", f"{np.mean(milliseconds(*hints)):.1f} ms")


def uploads(photos, folder):
    token = run(*LESIONSCOPE, "tokens", "add", "bench", "--role", "operator", "--data-dir", folder).strip()
    client = urllib3.PoolManager(headers={"Authorization": f"Bearer {token}"})
    files = [(site, encode(resized(image, TWELVE_MEGAPIXELS), "JPEG", quality=92)) for site, image in photos]

    def upload(site, jpeg, keep):
        fields = {"photo": ("photo.jpg", jpeg), "site": site, "keep": keep}
        reply = client.request("POST", f"{served.url}/api/v1/screenings", fields=fields)
        if reply.status >= 400:
            sys.exit(f"an upload failed: {reply.data}")

    with real_serve(folder, "--camera", "practice") as served:
        for keep, title in {"false": "", "true": ", and stored"}.items():
            times = milliseconds(*(partial(upload, *file, keep) for file in files), rounds=3)
            row(f"A 12-megapixel JPEG uploaded over HTTP{title}", f"{np.mean(times):.0f} ms")


def command_line(photos, folder):
    site = photos[0][0]
    files = [encode(resized(image, (640, 480)), "JPEG", quality=92) for its, image in photos if its == site]
    folder.mkdir()
    for number in range(1000):
        (folder / f"{number}.jpg").write_bytes(files[number % len(files)])
    screen = partial(run, *LESIONSCOPE, "screen", "--site", site, "--json")
    version, one = milliseconds(partial(run, *LESIONSCOPE, "--version"), partial(screen, folder / "0.jpg"))
    row("`lesionscope --version`", f"{version / 1000:.2f} s")
    row("`lesionscope screen`, one photo", f"{one / 1000:.2f} s")
    works = (partial(screen, "--jobs", jobs, folder) for jobs in "12")
    single, double = milliseconds(*works, rounds=3, warm_up=0)
    row("The same, 1,000 photos of 640×480, one process", f"{single / 1000:.2f} s")
    row("The same, two processes", f"{double / 1000:.2f} s, {single / double:.2f} times as fast")


def evaluation(data):
    command, printed = [sys.executable, "-m", "lesionscope_host", "evaluate"], []
    run(*command, "--help")
    arguments = ["mobile", data, "--site", "dermoscopy", "--json"]
    (taken,) = milliseconds(lambda: printed.append(run(*command, *arguments)), rounds=1, warm_up=0)
    count = json.loads(printed[0])["photos"]
    row(f"`lesionscope-host evaluate`: checks all of {data.name}, screens {count}", f"{taken / 1000:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--photos", type=Path, default=SHARED / "data/full_size", help="files named SITE_*.jpg"
    )
    parser.add_argument("--baseline", type=Path, default=SHARED / "baseline/usual_stack.py")
    parser.add_argument("--data", type=Path, default=SHARED / "data/isic2017", help="a dermoscopy data set")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    cv2.setNumThreads(1)
    pillow_heif.options.DECODE_THREADS = 1
    photos = [
        (path.name.partition("_")[0], Image.open(path)) for path in sorted(arguments.photos.glob("*.jpg"))
    ]
    photos = photos or [(site, Image.fromarray(draw(site, 1).rgb)) for site in ("skin", "dermoscopy")]
    with scratch_folder() as folder:
        if "screening" in parts:
            usual = arguments.baseline.exists() and runpy.run_path(str(arguments.baseline))["UsualStack"]()
            screening(photos, usual, folder)
        if "glcm" in parts:
            glcm_kernels(photos[0][1])
        if "interfaces" in parts:
            table("Interface", "Time")
            live_hints(photos)
            uploads(photos, folder / "kiosk")
            command_line(photos, folder / "photos")
            if arguments.data.exists():
                evaluation(arguments.data)


if __name__ == "__main__":
    main()
