"""Even out light that falls off from one side of a picture to the other."""

import cv2
import numpy as np

from lesionscope.arrays import Floats, Mask, Rgb

CELLS = 16
GAIN_LIMITS = (0.6, 1.6)
_GAIN_BITS = 7
_MIN_SKIN_CELLS = 24
_ROWS, _COLUMNS = np.indices((CELLS, CELLS)).reshape(2, -1) / (CELLS - 1) - 0.5
_PLANE_TERMS = np.column_stack([np.ones(CELLS * CELLS), _ROWS, _COLUMNS])


def flatten_illumination(rgb: Rgb, subject: Mask) -> Rgb:
    """Fit a plane to the brightness around the subject, and divide it out with a Q7 gain for each pixel.

    The subject is left out of the fit, or a dark lesion would be taken for a shadow and lightened.
    """
    grid = (CELLS, CELLS)
    around = cv2.resize(subject, grid, interpolation=cv2.INTER_AREA).ravel() == 0
    if np.count_nonzero(around) < _MIN_SKIN_CELLS:
        return rgb
    brightness = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), grid, interpolation=cv2.INTER_AREA).ravel()
    terms = _PLANE_TERMS[around]
    # The small ridge keeps the plane level along a direction in which no skin is seen.
    plane = np.linalg.solve(terms.T @ terms + np.diag([0, 0.05, 0.05]), terms.T @ brightness[around])
    gains = np.clip(max(plane[0], 1) / np.maximum(_PLANE_TERMS @ plane, 1), *GAIN_LIMITS)
    return apply_gains(rgb, gains.reshape(grid))


def apply_gains(rgb: Rgb, gains: Floats) -> Rgb:
    """`gains` is a coarse grid over the picture, within `GAIN_LIMITS`."""
    coarse = np.rint(gains * (1 << _GAIN_BITS)).astype(np.uint8)
    gain = cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_LINEAR_EXACT)  # alike on x86 and ARM
    scaled = np.multiply(rgb, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), dtype=np.uint16)
    scaled += 1 << _GAIN_BITS - 1
    scaled >>= _GAIN_BITS
    flattened: Rgb = scaled.clip(np.uint16(0), np.uint16(255)).astype(np.uint8)
    return flattened
