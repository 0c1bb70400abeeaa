"""Cancers cleared in simulated scenes, from val photos: python tests/benchmarks/cleared_cancers.py DATA

Each cancer is one that is referred by itself, and each mole one that is cleared by itself.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import scenes
from lesionscope import Screener
from lesionscope.imaging.photo import read_photo
from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.pixels import load_mask

DATASETS = {
    "skin": ("pad_ufes_20", "waterloo", "milk10k_skin"),
    "dermoscopy": ("ham10000", "isic2017", "milk10k_dermoscopy"),
    "tongue": ("oral",),
}
CANCERS = NEEDS_REFERRAL - {"actinic_keratosis"}


def lesions(screener, samples, labels, outcome, count, random):
    """Taken from each source and label in turn, so that melanomas are as many as any other kind."""
    kinds, found = defaultdict(list), []
    for index in random.permutation(len(samples)):
        if samples[index].label in labels:
            kinds[samples[index].dataset, samples[index].label].append(samples[index])
    for _, _, sample in sorted(
        (turn, kind, one) for kind, part in kinds.items() for turn, one in enumerate(part)
    ):
        photo = read_photo(sample.image)
        result = screener.screen(photo)
        if result.outcome != outcome or len(result.spots) != 1:
            continue
        if not SITES[screener.site].has_spots:
            mask = np.full(photo.size[::-1], 255, np.uint8)
        elif (mask := load_mask(sample, photo.size)) is None or not mask.any():
            mask = result.mask()
        found.append(scenes.Lesion(photo.pixels(), mask, result.crop.longer_side(photo.size)))
        if len(found) == count:
            break
    return found


def measure(screener, samples, count, seed):
    random, has_spots = np.random.default_rng(seed), SITES[screener.site].has_spots
    cancers = lesions(screener, samples, CANCERS, "refer", count, random)
    moles = lesions(screener, samples, {"nevus"}, "no_warning_signs", count // 2, random)
    rows = {}
    for name, scene in ((scenes.SPOTS if has_spots else scenes.MOUTHS) | scenes.ANY_SITE).items():
        neighbours = ([moles[index] for index in random.permutation(len(moles))[:3]] for _ in cancers)
        frames = (scene(cancer, others, random) for cancer, others in zip(cancers, neighbours, strict=True))
        tally = Counter(screener.screen(frame).outcome for frame in frames)
        rows[name] = f"{tally['no_warning_signs']} ({tally['retake']})"
    if moles:
        alone = [
            m for m in moles if screener.screen(scenes.among(m, [], random, [])).outcome == "no_warning_signs"
        ]
        pairs = (
            scenes.among(one, [other], random, [(2.4, 0.4, 1)])
            for one, other in zip(alone, alone[::-1], strict=True)
        )
        tally = Counter(screener.screen(frame).outcome for frame in pairs)
        rows["Two harmless moles"] = f"{tally['no_warning_signs']} of {len(alone)} ({tally['retake']})"
    return len(cancers), rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--site", action="append", choices=DATASETS)
    parser.add_argument("--count", type=int, default=70, help="cancers for each site")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bundles", type=Path, help="a folder of mobile-SITE.zip, in place of the shipped")
    options, columns = parser.parse_args(), {}
    cv2.setNumThreads(1)
    for site in options.site or DATASETS:
        samples = [
            s
            for s in load([options.data / name for name in DATASETS[site]], site).samples
            if s.split == "val"
        ]
        screener = Screener.load(site, model=options.bundles and options.bundles / f"mobile-{site}.zip")
        count, rows = measure(screener, samples, options.count, options.seed)
        columns[f"{site}, n={count}"] = rows
    print("| Cleared (retakes) |", " | ".join(columns), "|\n|" + "---|" * (1 + len(columns)))
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", " | ".join(rows.get(name, "") for rows in columns.values()), "|")


if __name__ == "__main__":
    main()
