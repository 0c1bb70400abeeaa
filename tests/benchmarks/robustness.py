"""How the shipped models stand another camera: python tests/benchmarks/robustness.py DATA [--split val]

The changes are simulated, and written apart from those that training uses.
"""

import argparse
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from lesionscope import Screener
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.labels import read_datasets
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.evaluation.metrics import Trial, Truth, main_figures, retake_rate

DATASETS = {"skin": "pad_ufes_20", "dermoscopy": "ham10000", "tongue": "oral"}
WIDEST_FRAME = 2304


def scaled(rgb, gains):
    return (rgb * np.float32(gains)).round().clip(0, 255).astype(np.uint8)


def compressed(rgb):
    data = io.BytesIO()
    Image.fromarray(rgb).save(data, "JPEG", quality=60)
    return np.asarray(Image.open(data))


def noisy(rgb):
    return scaled(rgb + np.random.default_rng(0).normal(0, 8, rgb.shape), 1)


def coarse(rgb):
    return cv2.resize(
        cv2.resize(rgb, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA), rgb.shape[1::-1]
    )


def on_darker_skin(rgb, mask):
    inside = cv2.GaussianBlur((mask > 0).astype(np.float32), (0, 0), 3)[..., None]
    return scaled(rgb, inside + (1 - inside) * (0.7, 0.62, 0.56))


def from_afar(rgb, mask):
    """The photo fades into a field of its own skin colour, ten lesions wide."""
    left, top, across, down = cv2.boundingRect(mask)
    scale = min(1, WIDEST_FRAME / (10 * max(across, down)))
    width = round(10 * max(across, down) * scale)
    size = (width, width * 3 // 4)
    shift = np.array(size) / 2 - scale * np.array([left + across / 2, top + down / 2])
    placing = np.column_stack([scale * np.eye(2), shift])
    rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]) / 20 for n in mask.shape)
    opacity = np.maximum(np.minimum.outer(rows, columns).clip(0, 1), mask > 0).astype(np.float32)
    opacity = cv2.warpAffine(opacity, placing, size)
    skin = np.median(rgb[mask == 0] if (mask == 0).any() else rgb[0], axis=0)
    grain = cv2.resize(np.random.default_rng(0).normal(0, 3, (size[1] // 4, width // 4)), size)
    field = cv2.merge([cv2.convertScaleAbs(grain, beta=tone) for tone in skin])
    near = cv2.warpAffine(rgb, placing, size, flags=cv2.INTER_CUBIC)
    return cv2.blendLinear(near, field, opacity, 1 - opacity)


CHANGES = {
    "None": lambda rgb: rgb,
    "Quarter turn": np.rot90,
    "Half turn": lambda rgb: rgb[::-1, ::-1],
    "Mirror": np.fliplr,
    "Exposure -30%": lambda rgb: scaled(rgb, 0.7),
    "Exposure +30%": lambda rgb: scaled(rgb, 1.3),
    "Warm cast": lambda rgb: scaled(rgb, (1.1, 1, 0.85)),
    "Cool cast": lambda rgb: scaled(rgb, (0.88, 1, 1.12)),
    "JPEG quality 60": compressed,
    "Sensor noise": noisy,
    "A third of the pixels a side": coarse,
    "Slight blur": lambda rgb: cv2.GaussianBlur(rgb, (0, 0), min(rgb.shape[:2]) / 200),
}
CHANGES_AROUND_A_LESION = {"Darker skin": on_darker_skin, "Lesion a tenth of the width": from_afar}


def changed_photos(sample):
    rgb = read_photo(sample.image).pixels()
    yield from ((name, change(rgb)) for name, change in CHANGES.items())
    mask = load_mask(sample, rgb.shape[1::-1])
    if mask is not None and mask.any():
        yield "None, photos with a mask", rgb
        yield from ((name, change(rgb, mask)) for name, change in CHANGES_AROUND_A_LESION.items())


def measure(screener, samples):
    trials = {}
    for sample in samples:
        for name, rgb in changed_photos(sample):
            result = screener.screen(np.ascontiguousarray(rgb))
            trials.setdefault(name, []).append(Trial(sample, result.outcome, result.risk or 0.0))
    truth = Truth(screener.manifest.classifier.classes)
    return {name: main_figures(part, truth) | retake_rate(part) for name, part in trials.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--most", type=int, default=150, help="photos of each data set")
    parser.add_argument("--site", action="append", choices=DATASETS)
    parser.add_argument("--bundles", type=Path, help="a folder of mobile-SITE.zip, in place of the shipped")
    options = parser.parse_args()
    columns = {}
    for site in options.site or DATASETS:
        samples = [s for s in read_datasets([options.data / DATASETS[site]]) if s.split == options.split]
        samples = samples[:: 1 + len(samples) // options.most]
        screener = Screener.load(site, model=options.bundles and options.bundles / f"mobile-{site}.zip")
        columns[f"{DATASETS[site]}, n={len(samples)}"] = measure(screener, samples)
    print("| Change |", " | ".join(columns), "|\n|" + "---|" * (1 + len(columns)))
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", " | ".join(cell(rows.get(name)) for rows in columns.values()), "|")


def cell(figures):
    if not figures:
        return ""
    shares = (f"{figures[name]['value']:.2f}" for name in ("sensitivity", "specificity", "retake_rate"))
    return " / ".join([f"{figures['refer_auc']['value']:.3f}", *shares])


if __name__ == "__main__":
    main()
