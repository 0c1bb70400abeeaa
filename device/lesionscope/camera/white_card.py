"""Lock exposure and colour on a white card, so that photos taken weeks apart can be compared."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionscope.arrays import Floats, Rgb
from lesionscope.camera.protocol import Camera, CameraError, Controls

_WHITE = 230  # leaves room for highlights. Automatic exposure would make the card grey, and skin too dark
_GAMMA = 2.2
_SETTLING_FRAMES = 12
_MAX_UNEVENNESS = 0.12  # standard deviation over mean
_MAX_COLOUR_CAST = 1.2  # strongest channel over weakest
# Pale skin passes those two. It is pinker than a card under any white light, and has marks and pores.
_MAX_REDNESS = 4  # CIELAB's a*
_MAX_MARK = 0.08  # how far a patch's brightness is from that around it
_MIN_KELVIN = 3500  # automatic colour makes skin grey by taking the light for a very warm one
_MAX_GAIN = 1.6  # past this the card is too dim to correct without noise


class NotAWhiteCardError(CameraError):
    """The camera works, but it is not looking at an evenly lit white card."""


@dataclass(frozen=True)
class ColourLock:
    controls: Controls
    brightness: float
    gains: tuple[float, float, float]  # what the camera's own controls left to correct

    def balance(self, rgb: Rgb) -> Rgb:
        table = np.clip(np.arange(256)[:, None] * self.gains + 0.5, 0, 255).astype(np.uint8)
        return cv2.LUT(rgb, table[None])


def calibrate(camera: Camera) -> ColourLock:
    """Leaves the camera locked; after an error the caller restores the lock it had."""
    camera.lock({})
    card = _card_colour(camera, 3 * _SETTLING_FRAMES)
    controls, brightness = camera.controls(), 1.0
    for _ in range(3 if controls else 0):
        brightness *= float(_WHITE / card.max()) ** _GAMMA
        camera.lock(controls, brightness)
        card = _card_colour(camera, _SETTLING_FRAMES)
    red, green, blue = (_WHITE / card).tolist()
    if max(red, green, blue) > _MAX_GAIN or card.max() > 252:
        raise NotAWhiteCardError("the card is too dim or too bright")
    return ColourLock(controls, brightness, (red, green, blue))


def _card_colour(camera: Camera, settling_frames: int) -> Floats:
    for _ in range(settling_frames):
        camera.read()
    frame = camera.read(fresh=True)
    height, width = frame.shape[:2]
    middle = frame[height // 4 : -height // 4, width // 4 : -width // 4]
    mean, spread = cv2.meanStdDev(middle)
    if (
        mean.min() < 20
        or (spread / mean).max() > _MAX_UNEVENNESS
        or mean.max() > _MAX_COLOUR_CAST * mean.min()
        or _looks_like_skin(middle)
        or (camera.light_kelvin() or _MIN_KELVIN) < _MIN_KELVIN
    ):
        raise NotAWhiteCardError("the camera is not looking at an evenly lit white card")
    return mean.ravel()


def _looks_like_skin(rgb: Rgb) -> bool:
    patches = cv2.resize(rgb, (48, 48), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    redness = cv2.cvtColor(patches, cv2.COLOR_RGB2Lab)[..., 1].mean()
    grey = cv2.cvtColor(patches, cv2.COLOR_RGB2GRAY)
    around = cv2.GaussianBlur(grey, (0, 0), 4)
    return bool(redness > _MAX_REDNESS or (np.abs(grey - around) > _MAX_MARK * around).any())
