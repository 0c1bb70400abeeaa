"""Drawn pictures of lesions and tongues, for practice and for tests. They show no real person."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask, Rgb
from lesionscope.sites import SITES

_CANVAS_HEIGHT = 480  # drawn this small and then enlarged, so that any size is quick
_FAIR_SKIN, _BROWN_SKIN = np.array([228, 186, 165]), np.array([170, 120, 90])
_DERMOSCOPY_SKIN = np.array([226, 172, 176])


@dataclass(frozen=True)
class Drawing:
    rgb: Rgb
    mask: Mask


class _Canvas:
    """Coordinates run from -1 to 1 along the shorter side."""

    def __init__(self, seed: int, size: tuple[int, int]) -> None:
        self.random = np.random.default_rng(seed)
        scale = min(1.0, _CANVAS_HEIGHT / min(size))
        self.size = (round(size[0] * scale), round(size[1] * scale))
        rows, columns = np.indices(self.size[::-1], dtype=np.float32)
        self.x = (2 * columns - self.size[0]) / min(self.size)
        self.y = (2 * rows - self.size[1]) / min(self.size)
        self.rgb = np.zeros((*self.x.shape, 3), np.float32)

    def noise(self, cells: int) -> Floats:
        """Smooth noise of about unit strength, with `cells` bumps along the shorter side."""
        grid = [max(2, cells * side // min(self.size)) for side in self.size[::-1]]
        bumps = self.random.standard_normal(grid, dtype=np.float32)
        return cv2.resize(bumps, self.size, interpolation=cv2.INTER_CUBIC)

    def blob(
        self, x: float, y: float, across: float, down: float, ragged: float = 0, soft: float = 0.05
    ) -> Floats:
        """Opacity of an ellipse with a ragged, soft edge."""
        distance = np.hypot((self.x - x) / across, (self.y - y) / down)
        if ragged:
            distance *= 1 + ragged * (self.noise(6) + 0.6 * self.noise(16) + 0.3 * self.noise(50))
        opacity: Floats = np.clip((1 - distance) / soft + 0.5, 0, 1)
        return opacity

    def paint(self, colour: Floats | tuple[int, int, int], opacity: Floats) -> None:
        self.rgb += (np.asarray(colour, np.float32) - self.rgb) * np.clip(opacity, 0, 1)[..., None]

    def shade(self, change: Floats) -> None:
        self.rgb *= (1 + change)[..., None]


def draw(site: str, seed: int, size: tuple[int, int] = (640, 480), suspicious: bool = False) -> Drawing:
    """The same arguments always give the same picture. `size` is (width, height)."""
    canvas, kind = _Canvas(seed, size), SITES[site].drawing
    magnified = kind == "magnified_mole"
    tone = canvas.random.uniform(0, 1)
    skin = _FAIR_SKIN + tone * (_BROWN_SKIN - _FAIR_SKIN)
    canvas.rgb[:] = _DERMOSCOPY_SKIN + 0.25 * (skin - _DERMOSCOPY_SKIN) if magnified else skin
    canvas.paint((205, 120, 115), 0.08 + 0.05 * canvas.noise(9) + 0.04 * canvas.noise(30))
    subject = (
        _draw_tongue(canvas, suspicious) if kind == "tongue" else _draw_mole(canvas, magnified, suspicious)
    )
    grain = 0.012 if magnified else 0.022
    canvas.shade(grain * (canvas.noise(70) + canvas.noise(170)) + 0.02 * canvas.noise(3))
    canvas.shade(-0.05 * (canvas.x**2 + canvas.y**2))
    rgb = np.clip(canvas.rgb, 0, 255).astype(np.uint8)
    mask = (cv2.resize(subject, size) > 0.5).astype(np.uint8) * 255
    return Drawing(cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC), mask)


def _draw_mole(canvas: _Canvas, magnified: bool, suspicious: bool) -> Floats:
    uniform = canvas.random.uniform
    radius = uniform(0.24, 0.34) * (1.5 if magnified else 1) * (1.3 if suspicious else 1)
    x, y = uniform(-0.1, 0.1, 2).tolist()
    ragged, soft = (0.16, 0.1) if suspicious else (0.025, 0.25)
    mole = canvas.blob(x, y, radius * uniform(0.9, 1.3), radius, ragged, soft)
    canvas.paint((135, 84, 62), mole * (0.85 + 0.06 * canvas.noise(40)))
    canvas.paint((92, 54, 42), 0.7 * mole * canvas.blob(x, y, 0.6 * radius, 0.6 * radius, soft=1.4))
    if magnified:  # the pigment network
        canvas.paint((80, 45, 35), 0.4 * mole * np.clip(1 - 2.5 * np.abs(canvas.noise(75)), 0, 1))
    if suspicious:
        for colour, cells in (((30, 22, 26), 7), ((85, 92, 112), 6), ((170, 85, 85), 9), ((35, 24, 24), 28)):
            canvas.paint(colour, mole * np.clip(canvas.noise(cells), 0, 0.85))
    return mole


def _draw_tongue(canvas: _Canvas, suspicious: bool) -> Floats:
    uniform = canvas.random.uniform
    width, x = uniform(0.46, 0.56), uniform(-0.08, 0.08)
    canvas.paint((180, 95, 98), canvas.blob(x, -0.3, width + 0.36, 0.56, soft=0.12))
    mouth = canvas.blob(x, -0.32, width + 0.2, 0.38)
    canvas.paint((48, 16, 20), mouth)
    for tooth in np.arange(-3, 4):
        canvas.paint((232, 222, 204), mouth * canvas.blob(x + 0.15 * tooth, -0.66, 0.075, 0.13, soft=0.2))
    canvas.shade(-0.3 * canvas.blob(x, 0.2, width + 0.05, 0.72, soft=0.3))
    tongue: Floats = canvas.blob(x, 0.02, width, uniform(0.72, 0.82), 0.008) * np.clip(
        (canvas.y + 0.45) * 12, 0, 1
    )
    canvas.paint((206, 112, 120), tongue)
    canvas.paint((226, 178, 178), 0.6 * tongue * canvas.blob(x, -0.05, 0.7 * width, 0.5, soft=1.2))
    canvas.paint((160, 80, 92), 0.45 * tongue * canvas.blob(x, -0.05, 0.025, 0.45, 0.1, soft=1.5))
    canvas.shade(tongue * (0.025 * canvas.noise(120) + 1.2 * np.minimum(canvas.y + 0.2, 0)))
    if suspicious:
        spot = (x + float(canvas.random.choice([-0.55, 0.55])) * width, uniform(0, 0.3))
        canvas.paint((165, 40, 50), 0.85 * tongue * canvas.blob(*spot, 0.25, 0.3, 0.15, soft=0.4))
        ulcer = canvas.blob(*spot, 0.16, 0.21, 0.2, soft=0.2)
        canvas.paint((235, 222, 190), tongue * ulcer * (0.8 + 0.2 * canvas.noise(45)))
    return tongue
