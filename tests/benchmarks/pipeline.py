"""Time the device path against the usual libraries, and through each interface. Prints Markdown tables.

    python tests/benchmarks/pipeline.py [--data FOLDER] [--baseline FILE] [--bundles FOLDER] [PART...]

The baseline is a Python file with a class `UsualStack` whose `screen` takes a path or an RGB array.
Without the data sets, drawings are timed; without the baseline, its figures are left out.
"""

import argparse
import csv
import json
import math
import os
import random
import runpy
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1]))

import cv2
import mahotas
import numpy as np
import pillow_heif
import urllib3
from skimage.feature import graycomatrix, graycoprops

from benchmarks.timing import SHARED, milliseconds, row, scratch_folder, table
from kiosk_support.kiosks import real_serve
from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.imaging.grey_levels import quantise_grey
from lesionscope.imaging.photo import read_photo
from lesionscope.models.classifier import Classifier
from saved_photos import encode, icc_profile

PARTS = ("screening", "glcm", "interfaces")
LESIONSCOPE = [sys.executable, "-m", "lesionscope"]
OFFSETS = [(0, 1), (1, 1), (1, 0), (1, -1)]
DATA_SETS = {
    "skin": ("waterloo", "pad_ufes_20", "milk10k_skin"),
    "dermoscopy": ("ham10000", "isic2017", "milk10k_dermoscopy"),
    "tongue": ("oral",),
}
TWELVE_MEGAPIXELS = (4032, 3024)
# Each input's size, and its format with the options for saving it.
INPUTS = {
    "2304×1296 frame": ((2304, 1296), None, {}),
    "12-megapixel JPEG": (TWELVE_MEGAPIXELS, "JPEG", {"quality": 92}),
    "640×480 JPEG": ((640, 480), "JPEG", {"quality": 92}),
    "3-megapixel PNG": ((2048, 1536), "PNG", {"compress_level": 3}),
    "3-megapixel HEIC in Display P3": (
        (2048, 1536),
        "HEIF",
        {"quality": 50, "icc_profile": icc_profile("Display P3")},
    ),
}
# Other programs do not add to processor time. That of the whole process counts a decoder's own threads too.
processor_milliseconds = partial(milliseconds, clock=time.process_time)


def resized(rgb, size):
    return cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC)


def sample_photos(data, count):
    """Sites with photos from the test splits, as many from each data set. Drawings, if there is no data."""
    photos = []
    for site, names in DATA_SETS.items():
        for name in (name for name in names if (data / name).exists()):
            with (data / name / "labels.csv").open() as labels:
                paths = [line["image"] for line in csv.DictReader(labels) if line["split"] == "test"]
            chosen = random.Random(0).sample(paths, min(count, len(paths)))
            photos += [(site, read_photo(data / name / path).pixels()) for path in chosen]
    return photos or [(site, draw(site, seed).rgb) for site in DATA_SETS for seed in range(count)]


@contextmanager
def recorded_stages():
    """A list that gets the deciding stage of each spot that is classified meanwhile."""
    stages, classify = [], Classifier.classify

    def recording(*arguments, **options):
        score = classify(*arguments, **options)
        stages.append(score.stage)
        return score

    with mock.patch.object(Classifier, "classify", recording):
        yield stages


def summary(times):
    """From each photo's time and the baseline's, if any. The worst tenth takes us longest."""
    times = np.array(sorted(times, reverse=True))
    cells = []
    for part in (times, times[: math.ceil(len(times) / 10)]):
        ours, *theirs = part.mean(axis=0).tolist()
        cells += [ours, *(cell for usual in theirs for cell in (usual, usual / ours))]
    return cells


def screening(photos, baseline, folder, bundles):
    screeners = {
        site: Screener.load(site, model=bundles and bundles / f"mobile-{site}.zip") for site in DATA_SETS
    }
    compared = ["Baseline, ms", "Ratio"] if baseline else []
    table("Input", "Decided by", "Photos", "Mean, ms", *compared, "Worst tenth, ms", *compared)
    for name, (size, kind, options) in INPUTS.items():
        times = defaultdict(list)
        for number, (site, rgb) in enumerate(photos):
            source = resized(rgb, size)
            if kind:
                data, source = encode(source, kind, **options), folder / "photo"
                source.write_bytes(data)
            works = [partial(rival.screen, source) for rival in (screeners[site], baseline) if rival]
            with recorded_stages() as stages:
                taken = processor_milliseconds(*works, rounds=1, warm_up=0 if number else 1)
            if stages:  # a photo that is sent back skips the classifier, and would flatter the times
                times["Either stage"].append(taken)
                times["The first stage"] += [taken] if max(stages) == 1 else []
        for stage in ("The first stage", "Either stage"):
            if times[stage]:
                row(name, stage, len(times[stage]), *summary(times[stage]))


def glcm_kernels(rgb):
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
            grey = quantise_grey(resized(rgb, (size, size)), levels)
            works = [partial(work, grey, levels) for work in (ours, scikit_image)]
            works.append(partial(mahotas.features.haralick, grey))
            times = processor_milliseconds(*works, rounds=15)
            repeated = [processor_milliseconds(work)[0] for work in works]  # with the caches warm
            row(f"{size}², {levels} levels", *times, *(min(each[1:]) / each[0] for each in (times, repeated)))


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def live_hints(photos):
    screeners = {site: Screener.load(site) for site, _ in photos}
    hints = [partial(screeners[site].hint, resized(rgb, (640, 360))) for site, rgb in photos]
    row("A live hint on a 640×360 preview", f"{np.mean(processor_milliseconds(*hints)):.1f} ms")


def uploads(photos, folder):
    token = run(*LESIONSCOPE, "tokens", "add", "bench", "--role", "operator", "--data-dir", folder).strip()
    client = urllib3.PoolManager(headers={"Authorization": f"Bearer {token}"})
    files = [(site, encode(resized(rgb, TWELVE_MEGAPIXELS), "JPEG", quality=92)) for site, rgb in photos]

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
    files = [encode(resized(rgb, (640, 480)), "JPEG", quality=92) for its, rgb in photos if its == site]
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
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, the first two"
    )
    parser.add_argument("--data", type=Path, default=SHARED / "data", help="the folder of public data sets")
    parser.add_argument("--count", type=int, default=10, help="photos from each data set")
    parser.add_argument("--photos", type=Path, help="a folder of SITE_*.jpg, in place of the data sets")
    parser.add_argument("--baseline", type=Path, default=SHARED / "baseline/usual_stack.py")
    parser.add_argument("--bundles", type=Path, help="a folder of mobile-SITE.zip, in place of the shipped")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS[:2]
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    cv2.setNumThreads(1)
    pillow_heif.options.DECODE_THREADS = 1
    own = sorted(arguments.photos.glob("*.jpg")) if arguments.photos else []
    photos = [(path.name.partition("_")[0], read_photo(path).pixels()) for path in own]
    photos = photos or sample_photos(arguments.data, arguments.count)
    with scratch_folder() as folder:
        if "screening" in parts:
            usual = arguments.baseline.exists() and runpy.run_path(str(arguments.baseline))["UsualStack"]()
            screening(photos, usual, folder, arguments.bundles)
        if "glcm" in parts:
            glcm_kernels(photos[0][1])
        if "interfaces" in parts:
            few = photos[:: math.ceil(len(photos) / 7)]
            table("Interface", "Time")
            live_hints(few)
            uploads(few, folder / "kiosk")
            command_line(photos, folder / "photos")
            if (arguments.data / "isic2017").exists():
                evaluation(arguments.data / "isic2017")


if __name__ == "__main__":
    main()
