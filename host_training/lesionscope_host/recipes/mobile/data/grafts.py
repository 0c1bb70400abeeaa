"""Put a lesion on an ordinary tongue.

Ordinary tongues come from one or two cameras, all in one pose. Shown only as normal, they would teach the
network to clear that pose without looking. With a lesion on some of them, only the lesion tells them apart.
"""

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope_host.training.augmentation import log_uniform, random_window, warp

_PATCH = 96  # pixels
# What an ulcer, a white patch, a red patch and a dark one do to the tongue's own colour, and to its rim.
_LESION_GAINS = ((1.1, 1.45, 1.2), (1.12, 1.5, 1.5), (0.88, 0.45, 0.48), (0.45, 0.4, 0.45))
_RIM_GAINS = ((0.92, 0.55, 0.58), (1, 0.9, 0.9), (1, 0.85, 0.85), (0.85, 0.75, 0.8))


def transplant(random: Generator, rgb: Rgb, tongue: Mask, donor: Rgb) -> Rgb:
    """Blend in the middle of another mouth photo, where a lesion is if it has one."""
    height, width = donor.shape[:2]
    extent = min(height, width) * random.uniform(0.55, 0.85)
    patch = warp(
        donor, random_window(random, (width / 2, height / 2), (extent, extent), 2 * _PATCH, 180), 2 * _PATCH
    )
    matching = np.array(cv2.mean(rgb, tongue)[:3]) / (np.array(cv2.mean(patch)[:3]) + 1)
    patch = cv2.transform(patch, np.diag(matching ** random.uniform(0.6, 1)))
    placing = _placing(random, tongue, random.uniform(0.55, 0.95), 2 * _PATCH)
    size = rgb.shape[1::-1]
    opacity = cv2.warpAffine(_blob(random, 2 * _PATCH, roughness=0.1, edge=0.35), placing, size) * _inside(
        tongue
    )
    return cv2.blendLinear(cv2.warpAffine(patch, placing, size), rgb, opacity, 1 - opacity)


def draw_lesion(random: Generator, rgb: Rgb, tongue: Mask) -> Rgb:
    """A mottled patch with a rim, from a sixth to a half of the tongue's width."""
    kind = int(random.integers(len(_LESION_GAINS)))
    blob = _blob(random, _PATCH, roughness=random.uniform(0.08, 0.3), edge=log_uniform(random, 0.08, 0.4))
    rim = (2 * cv2.GaussianBlur(blob, (0, 0), _PATCH / 16)).clip(0, 1) * (1 - blob)
    core = blob * (1 + random.uniform(0.05, 0.3) * _noise(random, _PATCH, int(random.integers(8, 30))))
    logs = core[..., None] * np.log(_LESION_GAINS[kind]) + rim[..., None] * np.log(_RIM_GAINS[kind])
    logs *= random.uniform(0.7, 1.15) * random.uniform(0.9, 1.1, 3)
    placing = _placing(random, tongue, log_uniform(random, 0.24, 0.7), _PATCH)
    placed = cv2.warpAffine(logs.astype(np.float32), placing, rgb.shape[1::-1]) * _inside(tongue)[..., None]
    drawn: Rgb = (rgb * np.exp(placed)).clip(0, 255).astype(np.uint8)
    return drawn


def _noise(random: Generator, size: int, cells: int) -> Floats:
    bumps = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(bumps, (size, size), interpolation=cv2.INTER_CUBIC)


def _blob(random: Generator, size: int, roughness: float, edge: float) -> Floats:
    """1 inside a ragged disc and 0 at the picture's border."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    radius = np.hypot(axis, axis[:, None])
    ragged = radius * (1 + roughness * _noise(random, size, 7))
    blob: Floats = (np.minimum(0.7 - ragged, 1 - edge / 2 - radius) / edge + 0.5).clip(0, 1)
    return blob


def _placing(random: Generator, tongue: Mask, share: float, size: int) -> Floats:
    """The affine map that lays a size×size patch, `share` of the tongue's width, somewhere on the tongue."""
    depth = cv2.distanceTransform(tongue, cv2.DIST_L2, 3)
    rows, columns = np.nonzero(depth >= 0.4 * share * depth.max())
    spot = int(random.integers(len(rows)))
    width, squeeze = 2 * share * float(depth.max()), log_uniform(random, 0.75, 1.33)
    return random_window(random, (columns[spot], rows[spot]), (width * squeeze, width / squeeze), size, 180)


def _inside(tongue: Mask) -> Floats:
    return cv2.blur(tongue, (5, 5)).astype(np.float32) / 255
