"""Random changes of framing, light and camera, so that none of them says anything about the label."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Mask, Rgb


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def random_window(
    random: Generator, centre: tuple[float, float], extent: tuple[float, float], size: int, degrees: float
) -> Floats:
    """The affine map from a size×size output to a turned, perhaps mirrored window on the source."""
    angle = np.radians(random.uniform(-degrees, degrees))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = np.diag(extent) @ turn @ np.diag([random.choice([-1, 1]), 1]) / size
    return np.column_stack([linear, np.array(centre) - linear @ np.full(2, (size - 1) / 2)])


def warp(image: Rgb, window: Floats, size: int, border: int = cv2.BORDER_REFLECT_101) -> Rgb:
    # Shrinking by much in one bilinear step would alias, which the device's resizing does not.
    oversample = 2 if np.abs(window[:, :2]).sum(axis=1).max() > 1.8 else 1
    finer = window.copy()
    finer[:, :2] /= oversample
    finer[:, 2] -= finer[:, :2].sum(axis=1) * (oversample - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image, finer, (size * oversample,) * 2, flags=flags, borderMode=border)
    return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)


def relight(random: Generator, rgb: Rgb, exposure: float, cast: float, tone: float) -> Rgb:
    """Each strength is the largest change, as a natural logarithm."""
    gains = np.exp(random.uniform(-exposure, 0.6 * exposure) + random.uniform(-cast, cast, 3))
    ramp = np.linspace(0, 1, 256)[:, None] ** np.exp(random.uniform(-tone, tone))
    table = np.clip(255 * ramp * gains + 0.5, 0, 255).astype(np.uint8)
    saturation = float(np.exp(random.uniform(-tone, tone)))
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([[0.299, 0.587, 0.114]])
    return cv2.LUT(cv2.transform(rgb, mixing), table[None])


def faded_edges(random: Generator, height: int, width: int) -> Floats:
    """An opacity that is 1 inside a picture and falls to 0 at its border, sharply or softly."""
    rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]).astype(np.float32) for n in (height, width))
    opacity: Floats = (np.minimum.outer(rows, columns) / (log_uniform(random, 0.005, 0.25) * height)).clip(
        0, 1
    )
    return opacity


def plain_skin(random: Generator, tone: Floats, size: int) -> Rgb:
    """Skin with little or no texture, near the given colour."""
    cells = int(log_uniform(random, 2, size / 2))
    grain = cv2.resize(random.normal(0, random.uniform(0, 5), (cells, cells)), (size, size))
    return cv2.merge([cv2.convertScaleAbs(grain, beta=level) for level in tone * random.uniform(0.95, 1.05)])


def darken_skin(rgb: Rgb, lesion: Mask, skin_gain: float, lesion_gain: float) -> Rgb:
    """More pigment around a lesion. Melanin takes more blue than green, and more green than red."""
    absorption = np.array([0.8, 1.05, 1.25])
    skin, inside = (cv2.transform(rgb, np.diag(gain**absorption)) for gain in (skin_gain, lesion_gain))
    softness = 2 * (min(lesion.shape) // 40) + 3
    share = cv2.blur(lesion, (softness, softness)).astype(np.float32) / 255
    return cv2.blendLinear(inside, skin, share, 1 - share)


def degrade(random: Generator, rgb: Rgb) -> Rgb:
    """Another camera: softer or sharper, noisier, more compressed."""
    focus = random.random()
    if focus < 0.35:
        soft = cv2.GaussianBlur(rgb, (0, 0), random.uniform(0.4, 1.2))
        rgb = soft if focus < 0.18 else cv2.addWeighted(rgb, 1.8, soft, -0.8, 0)
    if random.random() < 0.2:
        noise = random.integers(0, 256, rgb.shape, np.uint8)
        strength = random.uniform(0.02, 0.09)
        rgb = cv2.addWeighted(rgb, 1, noise, strength, -127.5 * strength)
    if random.random() < 0.2:
        # Both calls assume BGR; the swap only changes which channel is compressed hardest.
        _, data = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(45, 95))])
        rgb = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return rgb


def coarsen(random: Generator, rgb: Rgb) -> Rgb:
    """As if from a sixth to two thirds as many pixels a side, perhaps compressed at that size."""
    side = round(len(rgb) * log_uniform(random, 0.18, 0.65))
    small = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
    if random.random() < 0.5:
        _, data = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 95))])
        small = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return cv2.resize(small, rgb.shape[1::-1])


def blur(random: Generator, rgb: Rgb) -> Rgb:
    """Out of focus, or shaken in any direction, and perhaps noisy on top."""
    if random.random() < 0.5:
        rgb = cv2.GaussianBlur(rgb, (0, 0), len(rgb) * random.uniform(0.005, 0.015))
    else:
        reach, angle = max(1, round(len(rgb) * random.uniform(0.01, 0.04))), random.uniform(0, np.pi)
        step = np.rint(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
        path = cv2.polylines(
            np.zeros((2 * reach + 1,) * 2, np.float32), [reach + np.array([step, -step])], False, (1,)
        )
        rgb = cv2.filter2D(rgb, -1, path / path.sum())
    noise = random.standard_normal(rgb.shape, np.float32) * max(0, random.uniform(-5, 8))
    return cv2.add(rgb, noise, dtype=cv2.CV_8U)
