"""What people put beside a lesion: stickers, rulers and pen marks."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Mask, Rgb
from lesionscope_host.training.augmentation import log_uniform

_STICKERS = ((245, 130, 25), (240, 215, 40), (50, 170, 80), (45, 105, 205), (238, 238, 232), (245, 90, 170))
_INKS = ((45, 50, 150), (95, 45, 140), (30, 32, 48), (40, 90, 170))
_RULERS = ((236, 236, 230), (225, 210, 120), (170, 175, 182), (35, 35, 38))


def add_clutter(random: Generator, rgb: Rgb, spared: Mask) -> tuple[Rgb, Mask]:
    """The picture with one or two things laid on it outside `spared`, and the mask of those things."""
    paint, opacity = np.zeros_like(rgb), np.zeros_like(spared)
    for _ in range(random.integers(1, 3)):
        (_sticker, _sticker, _ruler, _pen_marks)[random.integers(4)](random, paint, opacity, spared)
    opacity &= cv2.bitwise_not(cv2.dilate(spared, np.ones((3, 3), np.uint8))).view(np.uint8)
    share = cv2.blur(opacity, (2, 2)).astype(np.float32) / 255
    return cv2.blendLinear(cv2.dilate(paint, np.ones((2, 2), np.uint8)), rgb, share, 1 - share), opacity


def _colour(random: Generator, palette: tuple[tuple[int, int, int], ...]) -> list[float]:
    colour = palette[random.integers(len(palette))] + random.normal(0, 12, 3)
    return list(map(float, (colour * random.uniform(0.75, 1.05)).clip(0, 255)))


def _sticker(random: Generator, paint: Rgb, opacity: Mask, spared: Mask) -> None:
    side = len(opacity)
    radius = side * log_uniform(random, 0.025, 0.22)
    places = random.uniform(0, side, (4, 2)).astype(int)
    x, y = min(places.tolist(), key=lambda place: spared[place[1], place[0]])
    axes = (round(radius), round(radius * log_uniform(random, 0.55, 1.8)))
    corners = cv2.ellipse2Poly(
        (x, y), axes, int(random.integers(180)), 0, 360, int(random.choice([10, 10, 90]))
    )
    cv2.fillPoly(paint, [np.array(corners)], _colour(random, _STICKERS))
    cv2.fillPoly(opacity, [np.array(corners)], (255,))
    if random.random() < 0.25:
        cv2.putText(paint, str(random.integers(99)), (x - axes[0] // 2, y), 0, radius / 35, (30, 30, 30))


def _ruler(random: Generator, paint: Rgb, opacity: Mask, spared: Mask) -> None:
    side = len(opacity)
    angle = random.integers(4) * np.pi / 2 + random.normal(0, 0.2)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    edge, width = side / 2 + across * side * random.uniform(0.15, 0.42), side * random.uniform(0.07, 0.25)
    strip = np.array([edge + along * side * end + across * width * far for end, far in _STRIP], np.int32)
    colour = _colour(random, _RULERS)
    cv2.fillPoly(paint, [strip], colour)
    if random.random() < 0.75:  # otherwise it is transparent, as a dermatoscope's scale is
        cv2.fillPoly(opacity, [strip], (255,))
    for number, distance in enumerate(np.arange(-side, side, side * random.uniform(0.015, 0.06))):
        start = edge + along * distance
        ends = np.array([start, start + across * width * (0.3 if number % 5 else 0.6)], np.int32)
        cv2.polylines(paint, [ends], False, (25,) * 3 if colour[0] > 100 else (220,) * 3)
        cv2.polylines(opacity, [ends], False, (255,))


_STRIP = ((-1, 0), (1, 0), (1, 1), (-1, 1))


def _pen_marks(random: Generator, paint: Rgb, opacity: Mask, spared: Mask) -> None:
    """Arcs around what is spared, or anywhere."""
    side = len(opacity)
    left, top, width, height = cv2.boundingRect(spared)
    centre, radius = [left + width // 2, top + height // 2], max(width, height) * random.uniform(0.65, 1.2)
    if not 0 < radius < 0.7 * side or random.random() < 0.3:
        centre, radius = random.integers(side, size=2).tolist(), side * random.uniform(0.1, 0.4)
    ink, strength = _colour(random, _INKS), random.uniform(150, 255)
    thickness, arcs = max(1, round(radius * random.uniform(0.03, 0.12))), int(random.integers(1, 7))
    for start in random.uniform(0, 360) + np.arange(arcs) * 360 / arcs:
        end = start + 360 / arcs * random.uniform(0.25, 1)
        for layer, colour in ((paint, ink), (opacity, [strength])):
            cv2.ellipse(layer, centre, (round(radius),) * 2, 0, start, end, colour, thickness)
