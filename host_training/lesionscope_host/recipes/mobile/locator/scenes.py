"""Training examples for the locator: real photos, and scenes made from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import read_photo
from lesionscope.sites import BARE_SKIN, OTHER, SITES
from lesionscope_host.datasets.pixels import load_mask, reduce_to
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.training.augmentation import (
    darken_skin,
    degrade,
    faded_edges,
    log_uniform,
    plain_skin,
    random_window,
    relight,
    warp,
)
from lesionscope_host.training.clutter import add_clutter
from lesionscope_host.training.loop import Example

INPUT_SIZE = 160
_TARGET_SIZE = INPUT_SIZE // 2
_LOAD_SIZE = 400
_LARGEST_WEIGHT = 1500  # photos; past this a data set is not drawn from more often
_UNOUTLINED_WEIGHT = 0.45  # of a data set of spots that has no masks
# A scene's layers: where a lesion is, where that is not known, and a region that must hold part of one.
_LESION, _UNKNOWN, _SOMEWHERE = range(3)


@dataclass(frozen=True)
class SceneShares:
    """How often each kind of example is drawn."""

    subjects: tuple[tuple[str, float], ...] = (
        ("dermoscopy", 0.4),
        ("skin", 0.36),
        ("tongue", 0.11),
        (OTHER, 0.06),
    )
    pattern: float = 0.015
    drawing: float = 0.02  # so that the practice camera's pictures are recognised
    bare_skin: float = 0.05
    # Of the photos of spots:
    from_afar: tuple[tuple[str, float], ...] = (("skin", 0.4), ("dermoscopy", 0.15))
    cut_by_the_edge: float = 0.08
    overfilled: float = 0.04
    closer: float = 0.2
    neighbours: float = 0.1
    neighbours_from_afar: float = 0.65
    clutter: float = 0.2
    darker_skin: float = 0.1


class _Scene(NamedTuple):
    rgb: Rgb
    layers: Rgb


class Scenes:
    """Draws a picture, its outlines, where those are known, where a spot must be, and the subject's number.

    `photos` maps a site, or OTHER, to its samples.
    """

    def __init__(self, photos: Mapping[str, Sequence[Sample]], shares: SceneShares) -> None:
        self.subjects = (*SITES, BARE_SKIN, OTHER)
        self.outlines = tuple(dict.fromkeys(site.outline for site in SITES.values()))
        pools: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for subject, samples in photos.items():
            for sample in samples:
                pools[subject, sample.dataset].append(sample)
        weights = {
            key: min(len(pool), _LARGEST_WEIGHT) ** 0.5
            * (_UNOUTLINED_WEIGHT if _has_spots(key[0]) and not any(one.mask for one in pool) else 1)
            for key, pool in pools.items()
        }
        totals = {subject: sum(w for key, w in weights.items() if key[0] == subject) for subject in photos}
        chances = np.array([dict(shares.subjects)[key[0]] * w / totals[key[0]] for key, w in weights.items()])
        self._pools, self._chances, self._shares = list(pools.items()), chances / chances.sum(), shares
        self._outlined = {
            subject: outlined
            for subject, samples in photos.items()
            if _has_spots(subject) and (outlined := [sample for sample in samples if sample.mask])
        }

    def __call__(self, random: Generator, progress: float = 1) -> Example:
        subject, (rgb, layers) = self._scene(random)
        rgb = degrade(random, relight(random, rgb, exposure=0.45, cast=0.1, tone=0.3))
        small = cv2.resize(layers, (_TARGET_SIZE,) * 2, interpolation=cv2.INTER_AREA) / np.float32(255)
        outlines, known, somewhere = np.zeros((3, len(self.outlines), _TARGET_SIZE, _TARGET_SIZE), np.float32)
        if subject != OTHER:
            channel = self.outlines.index(SITES[subject].outline) if subject in SITES else 0
            outlines[channel], known[channel] = small[..., _LESION], small[..., _UNKNOWN] == 0
            somewhere[channel] = small[..., _SOMEWHERE] > 0.5 if _has_spots(subject) else 0
        return rgb, outlines, known, somewhere, np.array(self.subjects.index(subject))

    def _scene(self, random: Generator) -> tuple[str, _Scene]:
        shares = self._shares
        if random.random() < shares.pattern:
            return OTHER, _without_lesion(_pattern(random))
        if random.random() < shares.bare_skin and (bare := self._bare_skin(random)) is not None:
            return BARE_SKIN, self._cluttered(random, _without_lesion(bare))
        (subject, _), pool = self._pools[random.choice(len(self._pools), p=self._chances)]
        if subject in SITES and random.random() < shares.drawing:
            drawing = draw(subject, int(random.integers(2**31)), (288, 216), random.random() < 0.5)
            photo = _with_layers(drawing.rgb, drawing.mask)
        else:
            photo = _load(random, pool)
        if not _has_spots(subject):
            return subject, _frame(random, photo, 0.3 if subject == OTHER else 0.72, upright=subject != OTHER)
        return subject, self._cluttered(random, self._spots(random, subject, photo))

    def _spots(self, random: Generator, site: str, photo: _Scene) -> _Scene:
        shares, outlined, neighbours = self._shares, photo.layers[..., _LESION].any(), self._shares.neighbours
        if random.random() < dict(shares.from_afar).get(site, 0):
            field = self._bare_skin(random) if random.random() < 0.6 else None
            tone = _skin_tone(photo)
            field = plain_skin(random, tone, INPUT_SIZE) if field is None else _toned(field, tone)
            squeeze = log_uniform(random, 0.53, 1.9)
            scene = _paste(random, _without_lesion(field), photo, squeeze, spread=0.25)
            neighbours = shares.neighbours_from_afar
        else:
            kind, squeeze = random.random() if outlined else 1, 1.0
            if kind < shares.cut_by_the_edge:
                scene = _cut_by_the_edge(random, photo)
            elif kind < shares.cut_by_the_edge + shares.overfilled:
                return _around_lesion(random, photo, random.uniform(0.45, 1.05))
            elif kind < shares.cut_by_the_edge + shares.overfilled + shares.closer:
                scene = _around_lesion(random, photo, random.uniform(1.8, 3.5))  # the device's closer look
            else:
                scene = _frame(random, photo, 0.72)
        if self._outlined and random.random() < neighbours:
            for _ in range(random.integers(1, 4)):
                scene = _paste(random, scene, self._neighbour(random, site), squeeze, spread=0.52)
        if outlined and random.random() < shares.darker_skin:
            gain, lesion = random.uniform(0.5, 0.9), np.ascontiguousarray(scene.layers[..., _LESION])
            return _Scene(darken_skin(scene.rgb, lesion, gain, gain ** random.uniform(0, 1)), scene.layers)
        return scene

    def _neighbour(self, random: Generator, site: str) -> _Scene:
        """Another lesion or, so that a seam is not taken for one, bare skin."""
        if random.random() < 0.15 and (bare := self._bare_skin(random)) is not None:
            return _without_lesion(bare)
        sites = [site] if site in self._outlined and random.random() < 0.7 else list(self._outlined)
        return _load(random, self._outlined[sites[random.integers(len(sites))]])

    def _cluttered(self, random: Generator, scene: _Scene) -> _Scene:
        if random.random() >= self._shares.clutter:
            return scene
        rgb, things = add_clutter(
            random, scene.rgb, scene.layers[..., _LESION] | scene.layers[..., _SOMEWHERE]
        )
        return _Scene(rgb, scene.layers * (things == 0)[..., None])

    def _bare_skin(self, random: Generator) -> Rgb | None:
        pools = sorted(self._outlined.values(), key=len)  # the fewest are those from a bare camera
        for _ in range(4 if pools else 0):
            rgb, layers = _load(random, pools[-1] if random.random() < 0.2 else pools[0])
            height, width = rgb.shape[:2]
            side = int(min(height, width) * random.uniform(0.25, 0.5))
            top, left = random.choice([0, height - side]), random.choice([0, width - side])
            rows, columns = (
                slice(max(0, start - side // 8), start + side + side // 8) for start in (top, left)
            )
            if not layers[rows, columns, _LESION].any():
                # Mostly mirrored outwards rather than enlarged, or softness alone would mean "no lesion".
                extent = side * log_uniform(random, 0.9, 2.8)
                window = random_window(random, (side / 2, side / 2), (extent, extent), INPUT_SIZE, 180)
                return warp(rgb[top : top + side, left : left + side], window, INPUT_SIZE)
        return None


def _has_spots(subject: str) -> bool:
    return subject in SITES and SITES[subject].has_spots


def _load(random: Generator, pool: Sequence[Sample]) -> _Scene:
    sample = pool[int(random.integers(len(pool)))]
    rgb = reduce_to(read_photo(sample.image), _LOAD_SIZE)
    return _with_layers(rgb, load_mask(sample, (rgb.shape[1], rgb.shape[0])))


def _with_layers(rgb: Rgb, mask: Mask | None) -> _Scene:
    """All that is known of a photo with no mask is that its lesion is near the middle."""
    layers, (height, width) = np.zeros_like(rgb), rgb.shape[:2]
    if mask is None:
        layers[..., _UNKNOWN] = 255
        cv2.circle(layers, (width // 2, height // 2), round(0.3 * min(height, width)), (0, 255, 255), -1)
    else:
        layers[..., _LESION] = mask
    return _Scene(rgb, layers)


def _without_lesion(rgb: Rgb) -> _Scene:
    return _Scene(rgb, np.zeros_like(rgb))


def _seen_through(random: Generator, photo: _Scene, centre: Floats, extent: Floats, turns: int = 4) -> _Scene:
    degrees = 25 if random.random() < 0.4 else 3
    window = random_window(random, tuple(centre), tuple(extent), INPUT_SIZE, degrees)
    turn = int(random.integers(turns))
    return _Scene(*(np.ascontiguousarray(np.rot90(warp(part, window, INPUT_SIZE), turn)) for part in photo))


def _frame(random: Generator, photo: _Scene, closest: float, upright: bool = False) -> _Scene:
    size, zoom = np.array(photo.rgb.shape[1::-1]), log_uniform(random, closest, 1.15)
    centre = size * (0.5 + random.uniform(-1, 1, 2) * max(0.08, (1 - zoom) / 2))
    squeeze = log_uniform(random, 0.8, 1.25)  # the device squeezes frames of any shape into a square
    turns = 1 if upright and random.random() < 0.8 else 4
    return _seen_through(random, photo, centre, size * zoom * (squeeze, 1 / squeeze), turns)


def _lesion_box(photo: _Scene) -> tuple[Floats, Floats]:
    """Its centre and its size, in pixels."""
    left, top, *size = cv2.boundingRect(np.ascontiguousarray(photo.layers[..., _LESION]))
    return np.add((left, top), np.divide(size, 2)), np.array(size, float)


def _around_lesion(random: Generator, photo: _Scene, widths: float) -> _Scene:
    centre, size = _lesion_box(photo)
    whole = np.array(photo.rgb.shape[1::-1])
    extent = np.full(2, max(*size, 0.1 * whole.min()) * widths) if widths > 1.5 else size.clip(40) * widths
    return _seen_through(
        random, photo, centre + random.uniform(-0.08, 0.08, 2) * extent, extent.clip(0, whole)
    )


def _cut_by_the_edge(random: Generator, photo: _Scene) -> _Scene:
    """From a tenth to four fifths of the lesion's width is out of the picture."""
    centre, size = _lesion_box(photo)
    extent = np.array(photo.rgb.shape[1::-1]) * random.uniform(0.45, 1)
    axis, beyond = random.integers(2), random.uniform(0.1, 0.8)
    centre[axis] += random.choice([-1, 1]) * (extent[axis] / 2 + (beyond - 0.5) * size[axis])
    centre[1 - axis] += random.uniform(-0.3, 0.3) * extent[1 - axis]
    return _seen_through(random, photo, centre, extent)


def _skin_tone(scene: _Scene) -> Floats:
    around: Mask = ~(scene.layers[..., _LESION] | scene.layers[..., _SOMEWHERE])
    tone = cv2.mean(scene.rgb, around if around.any() else None)[:3]
    return np.array(tone, float)


def _toned(rgb: Rgb, tone: Floats, own: Floats | None = None) -> Rgb:
    return cv2.transform(rgb, np.diag(tone / (np.add(cv2.mean(rgb)[:3] if own is None else own, 1))))


def _paste(random: Generator, scene: _Scene, photo: _Scene, squeeze: float, spread: float) -> _Scene:
    """Shrink a close-up into the scene, up to `spread` from its middle, under the lesions that are there."""
    height, width = photo.rgb.shape[:2]
    extent = max(height, width) * log_uniform(random, 1.2, 10)
    lesion = photo.layers[..., _LESION]
    if lesion.any():  # no smaller than the locator could see
        extent = min(extent, _lesion_box(photo)[1].max() * INPUT_SIZE / 3.5)
    window = random_window(random, (0, 0), (extent, extent), INPUT_SIZE, 180)
    window[:, :2] *= squeeze**0.5, squeeze**-0.5
    place = INPUT_SIZE * (0.5 + random.uniform(-spread, spread, 2))
    window[:, 2] = (width / 2, height / 2) - window[:, :2] @ place
    # The whole close-up with its edges faded, or the lesion with only a rim of its own skin.
    rim = cv2.blur(lesion, (int(random.integers(5, 50)),) * 2) / np.float32(110)
    own = faded_edges(random, height, width) if not lesion.any() or random.random() < 0.6 else rim.clip(0, 1)
    opacity = warp(np.maximum(own, lesion / np.float32(255)), window, INPUT_SIZE, cv2.BORDER_CONSTANT)
    taken: Mask = scene.layers[..., _LESION] | scene.layers[..., _SOMEWHERE]
    opacity *= 1 - cv2.blur(cv2.dilate(taken, np.ones((5, 5), np.uint8)), (3, 3)) / np.float32(255)
    tone, own_tone = _skin_tone(scene), _skin_tone(photo)
    rgb = _toned(photo.rgb, tone + (own_tone - tone) * random.uniform(0, 0.6) ** 2, own_tone)
    rgb = warp(cv2.blur(rgb, (int(extent / INPUT_SIZE / 4) * 2 + 1,) * 2), window, INPUT_SIZE)
    layers = warp(photo.layers, window, INPUT_SIZE, cv2.BORDER_CONSTANT)
    shown = (opacity > 0.5)[..., None]
    return _Scene(
        cv2.blendLinear(rgb, scene.rgb, opacity, 1 - opacity), np.where(shown, layers, scene.layers)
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
