"""Paint out dark hairs, which would otherwise dominate texture and colour measurements."""

import cv2
import numpy as np

from lesionscope.arrays import Mask, Rgb

WIDEST_HAIR = 7  # pixels at the working size
MIN_DARKNESS = 22  # grey levels below the surroundings
MIN_LENGTH = 28  # dots and globules are dark and narrow too, but short
_WINDOW = np.ones((WIDEST_HAIR, WIDEST_HAIR), np.uint8)
_FRINGE = np.ones((3, 3), np.uint8)


def remove_hair(rgb: Rgb) -> Rgb:
    """Replace long, thin, dark strands with the morphological closing around them; leave the rest alone."""
    darkness = cv2.morphologyEx(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.MORPH_BLACKHAT, _WINDOW)
    _, narrow = cv2.threshold(darkness, MIN_DARKNESS, 255, cv2.THRESH_BINARY)
    shapes, _ = cv2.findContours(narrow, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    strands = [s for s in shapes if len(s) >= MIN_LENGTH and max(cv2.boundingRect(s)[2:]) >= MIN_LENGTH]
    if not strands:
        return rgb
    hair: Mask = np.zeros_like(narrow)
    cv2.polylines(hair, strands, True, (255,))
    # Grown past each edge, the two sides of a strand meet in its middle.
    hair = cv2.dilate(cv2.bitwise_and(cv2.dilate(hair, _FRINGE, iterations=2), narrow), _FRINGE)
    return cv2.copyTo(cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, _WINDOW), hair, rgb.copy())
