"""Time adapting to new photos, and measure whole-network training's memory as the data set grows.

    python tests/benchmarks/training.py [--photos FOLDER] [--sizes N N]

Both run the real command. The photos are crops of those in FOLDER, a dermoscopy data set, or of drawings.
"""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import cv2
import numpy as np

from benchmarks.timing import SHARED, row, scratch_folder, table
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.training.config import RunConfig


def sources(folder):
    if not folder.exists():
        labels = ("nevus", "melanoma")
        return [(draw("dermoscopy", seed, (298, 224), seed % 2).rgb, labels[seed % 2]) for seed in range(500)]
    samples = [sample for sample in read_datasets([folder]) if sample.split == "train"][:2000]
    return [(read_photo(sample.image).pixels(), sample.label) for sample in samples]


def write_set(folder, pictures, count, size):
    random = np.random.default_rng(0)
    folder.mkdir()
    with (folder / "labels.csv").open("w", newline="") as labels:
        rows = csv.writer(labels)
        rows.writerow(["image", "label", "group"])
        for number in range(count):
            rgb, label = pictures[number % len(pictures)]
            top, bottom, left, right = random.integers(1, 25, 4)
            crop = cv2.flip(
                cv2.resize(rgb[top:-bottom, left:-right, ::-1], size), int(random.integers(-1, 2))
            )
            cv2.imwrite(str(folder / f"{number}.jpg"), crop)
            rows.writerow([f"{number}.jpg", label, number % len(pictures)])
    return folder


def train(data, *options):
    """Seconds, peak resident megabytes, and the training loop's median rate in batches a second."""
    command = [sys.executable, "-m", "lesionscope_host", "train", data, "--site", "dermoscopy"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--out", data.with_suffix(".zip"), *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    progress = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"training failed: {progress[-2000:]}")
    rates = [
        float(number) if unit == "batch/s" else 1 / float(number)
        for number, unit in re.findall(r"([\d.]+)(batch/s|s/batch), loss", progress)
    ]
    return time.perf_counter() - start, usage.ru_maxrss / 1024, statistics.median(rates or [0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=SHARED / "data/ham10000")
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    pictures = sources(arguments.photos)
    table("Run", "Seconds", "Photos a second", "Peak memory, MB")
    with scratch_folder() as scratch:
        subprocess.run([sys.executable, "-m", "lesionscope_host", "--help"], check=True, capture_output=True)
        seconds, memory, _ = train(write_set(scratch / "clinic", pictures, 500, (1728, 1296)))
        row("Adapting to 500 photos of 1728×1296", seconds, 500 / seconds, memory)
        for count in arguments.sizes:
            data = write_set(scratch / f"set{count}", pictures, count, (298, 224))
            options = "--from", "imagenet", "--epochs", str(3000 / count), "--folds", "1"
            seconds, memory, rate = train(data, *options)
            row(
                f"The whole network, {count:,} photos, a short run",
                seconds,
                rate * RunConfig.batch_size,
                memory,
            )


if __name__ == "__main__":
    main()
