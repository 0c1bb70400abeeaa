"""Time firefly k-means against scikit-learn's KMeans, at k = 10 on 205×280 pictures and one thread.

    python tests/benchmarks/firefly.py [--photos FOLDER]

FOLDER has a labels.csv, and the tongues of its test split are used. Without it, drawings are timed.
"""

import argparse
import csv
import os
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from sklearn.cluster import KMeans

from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.methods.firefly_cnn.colour_clusters import segment_colours
from lesionscope.methods.firefly_cnn.suspect_areas import normalise

K, MIN_SPEED_UP, MAX_ERROR_RATIO = 10, 5, 1.02


def photos_in(folder):
    if not (folder / "labels.csv").exists():
        return [Photo(draw("tongue", seed, suspicious=bool(seed % 2)).rgb) for seed in range(20)]
    with (folder / "labels.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["split"] == "test"]
    return [read_photo(folder / row["image"]) for row in rows if row.get("shows_tongue") != "0"]


def compare(picture):
    """Each side's processor time, and each side's squared error over every pixel."""
    pixels = picture.reshape(-1, 3).astype(np.float32)
    start = time.thread_time()
    ours = segment_colours(picture, [K])
    middle = time.thread_time()
    theirs = KMeans(K, n_init=3, random_state=0).fit(pixels)
    end = time.thread_time()
    return (
        1000 * (middle - start),
        1000 * (end - middle),
        np.square(picture - ours.palette[ours.labels]).sum(),
        np.square(pixels - theirs.cluster_centers_[theirs.labels_]).sum(dtype=float),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=Path(__file__).parents[3] / "shared/data/oral")
    pictures = [normalise(photo) for photo in photos_in(parser.parse_args().photos)]
    compare(pictures[0])  # to warm up
    ours_ms, theirs_ms, our_error, their_error = np.transpose([compare(picture) for picture in pictures])
    speed_up, ratios = theirs_ms.mean() / ours_ms.mean(), our_error / their_error
    print(f"{len(pictures)} pictures, k = {K}")
    print(
        f"Mean time: {ours_ms.mean():.1f} ms, against {theirs_ms.mean():.1f} ms: {speed_up:.1f} times as fast"
    )
    print(
        f"Squared error over scikit-learn's: mean {ratios.mean():.4f}, median {np.median(ratios):.4f}, "
        f"from {ratios.min():.3f} to {ratios.max():.3f}; over {MAX_ERROR_RATIO} on "
        f"{(ratios > MAX_ERROR_RATIO).sum()} pictures"
    )
    if speed_up < MIN_SPEED_UP or ratios.mean() > MAX_ERROR_RATIO:
        sys.exit(f"Missed the aim of {MIN_SPEED_UP} times as fast at a mean error ratio of {MAX_ERROR_RATIO}")


if __name__ == "__main__":
    main()
