"""Time the device path against the usual libraries, in one run and on one thread.

    python tests/benchmarks/pipeline.py [--photos FOLDER] [--baseline FILE]

The baseline is a Python file with a class `UsualStack` whose `screen` takes a path or an RGB array.
Without the photos, drawings are timed; without the baseline, its column is left out.
"""

import argparse
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import cv2
import mahotas
import numpy as np
from PIL import Image
from skimage.feature import graycomatrix, graycoprops

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.features.glcm import glcm, glcm_properties
from lesionscope.imaging.grey_levels import quantise_grey

SHARED = Path(__file__).parents[3] / "shared"
OFFSETS = [(0, 1), (1, 1), (1, 0), (1, -1)]


def milliseconds(*works, rounds=9):
    """The median time of each, taken in turns so that a busy moment slows them all."""
    times = [[] for _ in works]
    for _ in range(rounds + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken[1:]) for taken in times]


def row(*cells):
    print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")


def table(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def end_to_end(photos, baseline, folder):
    def saved(size, suffix, **options):
        def save(image):
            image.resize(size, Image.Resampling.BICUBIC).save(folder / f"photo{suffix}", **options)
            return folder / f"photo{suffix}"

        return save

    inputs = {
        "12-megapixel JPEG": saved((4032, 3024), ".jpg", quality=92),
        "2304×1296 frame": lambda image: np.asarray(image.resize((2304, 1296), Image.Resampling.BICUBIC)),
        "640×480 JPEG": saved((640, 480), ".jpg", quality=92),
        "3-megapixel PNG": saved((2048, 1536), ".png", compress_level=3),
    }
    screeners = {site: Screener.load(site) for site, _ in photos}
    table("Input to result", "Ours, ms", *(["Baseline, ms", "Ratio", "Worst photo"] if baseline else []))
    for name, prepare in inputs.items():
        times = []
        for site, image in photos:
            source = prepare(image)
            if screeners[site].screen(source).outcome == "retake":
                print(f"(a {site} photo is left out of the next row: a retake skips the classifier)")
                continue
            rivals = [screeners[site], *([baseline] if baseline else [])]
            times.append(milliseconds(*(lambda r=rival, s=source: r.screen(s) for rival in rivals), rounds=5))
        ours, *theirs = np.mean(times, axis=0).tolist()
        row(name, ours, *([theirs[0], theirs[0] / ours, min(b / a for a, b in times)] if baseline else []))


def kernels(image):
    table("GLCM with properties, 4 offsets", "Ours, ms", "scikit-image", "mahotas", "Ratio to the faster")
    for size in (224, 512, 2048):
        for levels in (8, 32, 256):
            grey = quantise_grey(np.asarray(image.resize((size, size), Image.Resampling.BICUBIC)), levels)

            def ours(grey=grey, levels=levels):
                glcm_properties(glcm(grey, OFFSETS, levels, symmetric=True))

            def scikit_image(grey=grey, levels=levels):
                matrix = graycomatrix(
                    grey, [1], np.arange(4) * np.pi / 4, levels, symmetric=True, normed=True
                )
                for name in ("contrast", "dissimilarity", "homogeneity", "ASM", "entropy", "correlation"):
                    graycoprops(matrix, name)

            times = milliseconds(ours, scikit_image, lambda grey=grey: mahotas.features.haralick(grey))
            row(f"{size}², {levels} levels", *times, min(times[1:]) / times[0])


def command_line(photos, folder):
    site, image = photos[0]
    for number in range(1000):
        image.resize((640, 480 - number % 10)).save(folder / f"{number}.jpg") if number < 10 else os.link(
            folder / f"{number % 10}.jpg", folder / f"{number}.jpg"
        )

    def screen(*arguments):
        command = [sys.executable, "-m", "lesionscope", "screen", "--site", site, "--json", *arguments]
        return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    works = screen(folder / "0.jpg"), screen("--jobs", "1", folder), screen("--jobs", "2", folder)
    one, single, double = milliseconds(*works, rounds=3)
    table("Command line, start-up included", "Seconds")
    row("One photo", one / 1000)
    row("1,000 photos of 640×480, one process", single / 1000)
    row(f"The same, two processes ({single / double:.2f}×)", double / 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photos", type=Path, default=SHARED / "data/full_size", help="files named SITE_*.jpg"
    )
    parser.add_argument("--baseline", type=Path, default=SHARED / "baseline/usual_stack.py")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    photos = [
        (path.name.partition("_")[0], Image.open(path)) for path in sorted(arguments.photos.glob("*.jpg"))
    ]
    photos = photos or [(site, Image.fromarray(draw(site, 1).rgb)) for site in ("skin", "dermoscopy")]
    baseline = (
        runpy.run_path(str(arguments.baseline))["UsualStack"]() if arguments.baseline.exists() else None
    )
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        end_to_end(photos, baseline, Path(first))
        kernels(photos[0][1])
        command_line(photos, Path(second))


if __name__ == "__main__":
    main()
