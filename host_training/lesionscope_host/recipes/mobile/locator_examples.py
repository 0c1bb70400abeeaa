"""Training examples for the locator: real photos, and scenes made from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Mask, Rgb
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import read_photo
from lesionscope.segmentation.subjects import OUTLINES, SUBJECTS, outline_channel
from lesionscope.sites import SITES
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.pixels import load_mask, reduce_to
from lesionscope_host.recipes.mobile.augment import (
    darken_skin,
    degrade,
    faded_edges,
    log_uniform,
    plain_skin,
    random_view,
    relight,
    warp,
)
from lesionscope_host.recipes.mobile.fitting import Example

INPUT_SIZE = 160
TARGET_SIZE = INPUT_SIZE // 2
_LOAD_SIZE = 400
_SHARES = {"dermoscopy": 0.46, "skin": 0.24, "tongue": 0.13, "other": 0.09}
_BARE_SKIN_SHARE, _DRAWING_SHARE, _PATTERN_SHARE = 0.06, 0.015, 0.02
_FROM_AFAR_SHARES = {"skin": 0.4, "dermoscopy": 0.15}
_DARKER_SKIN_SHARE = 0.1
_LARGEST_WEIGHT = 1500  # photos; past this a data set is not drawn from more often


class LocatorExamples:
    """`photos` maps a site, or "other", to its samples."""

    def __init__(self, photos: Mapping[str, Sequence[Sample]]) -> None:
        pools: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for subject, samples in photos.items():
            for sample in samples:
                pools[subject, sample.dataset].append(sample)
        weights = {key: min(len(pool), _LARGEST_WEIGHT) ** 0.5 for key, pool in pools.items()}
        totals = {subject: sum(w for key, w in weights.items() if key[0] == subject) for subject in photos}
        chances = np.array([_SHARES[key[0]] * weight / totals[key[0]] for key, weight in weights.items()])
        self._pools, self._chances = list(pools.items()), chances / chances.sum()
        self._outlined_skin = [s for s in photos.get("skin", ()) if s.mask]
        self._outlined_dermoscopy = [s for s in photos.get("dermoscopy", ()) if s.mask]

    def __call__(self, random: Generator) -> Example:
        """A picture, its outlines, which of those outlines are known, and the subject's number."""
        subject, rgb, mask = self._scene(random)
        rgb = degrade(random, relight(random, rgb, exposure=0.45, cast=0.1, tone=0.3))
        outlines = np.zeros((len(OUTLINES), TARGET_SIZE, TARGET_SIZE), np.float32)
        known = np.zeros(len(OUTLINES), np.float32)
        if mask is not None:
            known[outline_channel(subject)] = 1
            small = cv2.resize(mask, (TARGET_SIZE, TARGET_SIZE), interpolation=cv2.INTER_AREA)
            outlines[outline_channel(subject)] = small / 255
        return rgb, outlines, known, np.array(SUBJECTS.index(subject))

    def _scene(self, random: Generator) -> tuple[str, Rgb, Mask | None]:
        if random.random() < _PATTERN_SHARE:
            return "other", _pattern(random), None
        if random.random() < _DRAWING_SHARE:  # so that the practice camera's pictures are recognised
            site = str(random.choice(SITES))
            drawing = draw(site, int(random.integers(2**31)), (288, 216), random.random() < 0.5)
            return site, *_frame(random, site, drawing.rgb, drawing.mask)
        if random.random() < _BARE_SKIN_SHARE and (bare := self._bare_skin(random)) is not None:
            return "bare_skin", bare, np.zeros(bare.shape[:2], np.uint8)
        (subject, _), pool = self._pools[random.choice(len(self._pools), p=self._chances)]
        rgb, mask = _frame(random, subject, *_load(random, pool))
        if subject in _FROM_AFAR_SHARES and mask is not None:
            if random.random() < _FROM_AFAR_SHARES[subject]:
                surroundings = self._bare_skin(random) if random.random() < 0.5 else None
                rgb, mask = _from_afar(random, rgb, mask, surroundings)
            if random.random() < _DARKER_SKIN_SHARE:
                gain = random.uniform(0.5, 0.9)
                rgb = darken_skin(rgb, mask, gain, gain ** random.uniform(0, 1))
        return subject, rgb, mask

    def _bare_skin(self, random: Generator) -> Rgb | None:
        pool = self._outlined_dermoscopy if random.random() < 0.2 else self._outlined_skin
        for _ in range(6 if pool else 0):
            rgb, mask = _load(random, pool)
            assert mask is not None
            height, width = mask.shape
            side = int(min(height, width) * random.uniform(0.3, 0.55))
            top, left = random.choice([0, height - side]), random.choice([0, width - side])
            margin = side // 8
            if mask[
                max(0, top - margin) : top + side + margin, max(0, left - margin) : left + side + margin
            ].any():
                continue
            # Mirrored outwards rather than enlarged, or softness alone would mean "no lesion".
            extent = side * log_uniform(random, 1, 2.5)
            view = random_view(random, (side / 2, side / 2), (extent, extent), INPUT_SIZE, 180)
            return warp(rgb[top : top + side, left : left + side], view, INPUT_SIZE)
        return None


def _load(random: Generator, pool: Sequence[Sample]) -> tuple[Rgb, Mask | None]:
    sample = pool[int(random.integers(len(pool)))]
    rgb = reduce_to(read_photo(sample.image), _LOAD_SIZE)
    return rgb, load_mask(sample, (rgb.shape[1], rgb.shape[0]))


def _frame(random: Generator, subject: str, rgb: Rgb, mask: Mask | None) -> tuple[Rgb, Mask | None]:
    height, width = rgb.shape[:2]
    zoom = log_uniform(random, 0.3, 1.05) if subject == "other" else log_uniform(random, 0.72, 1.15)
    centre = np.array([width, height]) * (0.5 + random.uniform(-1, 1, 2) * max(0.08, (1 - zoom) / 2))
    if subject in ("skin", "dermoscopy") and mask is not None and mask.any() and random.random() < 0.25:
        # The device looks again, closer, at a small lesion.
        left, top, across, down = cv2.boundingRect(mask)
        closer = max(across / width, down / height, 0.1) * random.uniform(1.8, 3.5)
        if closer < zoom:
            zoom, centre = closer, np.array([left + across / 2, top + down / 2])
    # The device squeezes frames of any shape into a square.
    squeeze = log_uniform(random, 0.8, 1.25)
    extent = (width * zoom * squeeze, height * zoom / squeeze)
    view = random_view(random, tuple(centre), extent, INPUT_SIZE, 25 if random.random() < 0.4 else 3)
    # A mirrored border would show a second lesion or tongue, and so would its mask.
    framed = warp(rgb, view, INPUT_SIZE), None if mask is None else warp(mask, view, INPUT_SIZE)
    turns = int(random.integers(4)) if subject != "tongue" or random.random() < 0.2 else 0
    turned = [None if part is None else np.ascontiguousarray(np.rot90(part, turns)) for part in framed]
    assert turned[0] is not None
    return turned[0], turned[1]


def _from_afar(random: Generator, rgb: Rgb, mask: Mask, surroundings: Rgb | None) -> tuple[Rgb, Mask]:
    """Shrink a close-up into a field of bare skin, as a kiosk camera sees a lesion."""
    extent = INPUT_SIZE * log_uniform(random, 1.4, 8)
    centre = INPUT_SIZE / 2 + random.uniform(-0.25, 0.25, 2) * extent
    view = random_view(
        random, tuple(centre), (extent, extent * log_uniform(random, 0.6, 1.6)), INPUT_SIZE, 180
    )
    opacity = np.maximum(faded_edges(random, *mask.shape), mask / 255).astype(np.float32)
    opacity = warp(opacity, view, INPUT_SIZE, cv2.BORDER_CONSTANT)
    skin_tone = np.array(cv2.mean(rgb, 255 - mask)[:3] if mask.min() == 0 else cv2.mean(rgb)[:3])
    if surroundings is None:
        surroundings = plain_skin(random, skin_tone, INPUT_SIZE)
    matched = cv2.transform(surroundings, np.diag(skin_tone / (np.array(cv2.mean(surroundings)[:3]) + 1)))
    near = warp(cv2.GaussianBlur(rgb, (0, 0), extent / INPUT_SIZE / 5), view, INPUT_SIZE)
    return cv2.blendLinear(near, matched, opacity, 1 - opacity), warp(
        mask, view, INPUT_SIZE, cv2.BORDER_CONSTANT
    )


def _pattern(random: Generator) -> Rgb:
    """Noise, stripes, shapes and writing in any colour, which everyday photos seldom fill a frame with."""
    cells = [int(log_uniform(random, 1, INPUT_SIZE)) for _ in range(2)]
    strength = log_uniform(random, 15, 120)
    bumps = random.uniform(0, 255, 3) + random.normal(0, strength, (*cells, random.choice([1, 3])))
    smoothing = int(random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    rgb = cv2.resize(bumps.clip(0, 255).astype(np.uint8), (INPUT_SIZE,) * 2, interpolation=smoothing)
    for _ in range(random.integers(0, 8)):
        colour = random.integers(0, 256, 3).tolist()
        start, end = random.integers(0, INPUT_SIZE, (2, 2)).tolist()
        if random.random() < 0.5:
            cv2.rectangle(rgb, start, end, colour, int(random.choice([-1, 2])))
        else:
            cv2.putText(rgb, str(random.integers(10**9)), start, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour)
    return rgb
