"""Ordinary scenes around a lesion, as a hurried person takes them. Written apart from training's."""

from typing import NamedTuple

import cv2
import numpy as np

FRAME = (1280, 720)


class Lesion(NamedTuple):
    rgb: np.ndarray
    mask: np.ndarray
    crop_side: float  # of the classifier's crop, in the photo's pixels

    @property
    def box(self):
        return cv2.boundingRect(self.mask)

    @property
    def width(self):
        return max(self.box[2:])

    @property
    def centre(self):
        left, top, across, down = self.box
        return np.array([left + across / 2, top + down / 2])

    @property
    def tone(self):
        around = self.mask == 0
        return np.median(self.rgb[around] if around.any() else self.rgb[0], axis=0)


def field(lesion, random, size=FRAME):
    """Skin of the lesion's own colour, with grain and uneven light."""
    grain = sum(
        cv2.resize(
            random.normal(0, strength, (size[1] // step + 2, size[0] // step + 2)).astype(np.float32), size
        )
        for step, strength in ((3, 2.5), (24, 1.5), (300, 3))
    )
    return cv2.merge([cv2.convertScaleAbs(grain, beta=tone) for tone in lesion.tone])


def place(frame, lesion, centre, width, tone=None):
    """The lesion, `width` pixels wide, fading into the frame over a third of its width."""
    scale, size = width / lesion.width, frame.shape[1::-1]
    rgb = (
        lesion.rgb if tone is None else cv2.transform(lesion.rgb, np.diag(tone / np.maximum(lesion.tone, 1)))
    )
    outside = cv2.distanceTransform(255 - lesion.mask, cv2.DIST_L2, 3)
    rows, columns = (np.minimum(np.arange(n), np.arange(n)[::-1]) / 12 for n in lesion.mask.shape)
    opacity = np.minimum(1.6 - outside / (0.22 * lesion.width), np.minimum.outer(rows, columns)).clip(0, 1)
    opacity = np.maximum(opacity, lesion.mask > 0).astype(np.float32)
    shrink = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    rgb, opacity = (
        cv2.resize(part, None, fx=scale, fy=scale, interpolation=shrink) for part in (rgb, opacity)
    )
    shift = np.column_stack([np.eye(2), np.round(np.subtract(centre, scale * lesion.centre))])
    opacity = cv2.warpAffine(opacity.clip(0, 1), shift, size)
    return cv2.blendLinear(cv2.warpAffine(rgb, shift, size), frame, opacity, 1 - opacity)


def among(lesion, moles, random, places, own=(0, 0), width=150):
    """Each of `places` is a mole's offset from the middle and its width, all in the lesion's widths."""
    frame, middle, side = field(lesion, random), np.divide(FRAME, 2), random.choice([-1, 1])
    for (x, y, size), mole in zip(places, moles, strict=False):
        frame = place(frame, mole, middle + width * np.array([side * x, y]), size * width, lesion.tone)
    return place(frame, lesion, middle + width * np.array([side * own[0], own[1]]), width)


def far(lesion, random, width):
    return place(field(lesion, random, (960, 720)), lesion, (480, 360), width)


def noisy(rgb, random, levels):
    return cv2.add(rgb, levels * random.standard_normal(rgb.shape, np.float32), dtype=cv2.CV_8U)


def shaken(lesion, crop_pixels, degrees):
    length = max(1, round(crop_pixels * lesion.crop_side / 224))
    path = np.zeros((length | 1,) * 2, np.float32)
    path[length // 2] = 1
    path = cv2.warpAffine(path, cv2.getRotationMatrix2D((length // 2,) * 2, degrees, 1), path.shape)
    return cv2.filter2D(lesion.rgb, -1, path / path.sum())


def defocused(lesion, crop_pixels):
    return cv2.GaussianBlur(lesion.rgb, (0, 0), crop_pixels * lesion.crop_side / 224)


def beyond_the_edge(lesion, random, share, corner=False):
    """The photo slides until `share` of the lesion's width has left it, and skin fills the gap."""
    (left, top, across, down), size = lesion.box, lesion.rgb.shape[1::-1]
    shift = np.array([-left - share * across, -top - share * down if corner else 0])
    frame = place(field(lesion, random, size), lesion, lesion.centre + shift, lesion.width)
    return np.ascontiguousarray(np.rot90(frame, random.integers(4)))


def overfilling(lesion):
    left, top, across, down = lesion.box
    inside = lesion.rgb[
        top + down // 5 : top + down - down // 5, left + across // 5 : left + across - across // 5
    ]
    return cv2.resize(inside, (640, 480), interpolation=cv2.INTER_CUBIC)


def beside(lesion, random, draw):
    """Something drawn beside the lesion, which stays whole."""
    angle = random.uniform(0, 2 * np.pi)
    direction = np.array([np.cos(angle), np.sin(angle)])
    drawn = lesion.rgb.copy()
    draw(drawn, lesion.centre, direction, lesion.width)
    return np.where(lesion.mask[..., None] > 0, lesion.rgb, cv2.GaussianBlur(drawn, (0, 0), 0.5))


def sticker(rgb, centre, direction, width, colour=(255, 140, 20)):
    cv2.circle(rgb, (centre + direction * width).astype(int), round(0.42 * width), colour, -1, cv2.LINE_AA)


def ruler(rgb, centre, direction, width):
    top = round(centre[1] + 0.6 * width)
    rgb[top : top + round(0.5 * width)] = 240
    for number, x in enumerate(range(0, rgb.shape[1], max(3, round(width / 8)))):
        cv2.line(rgb, (x, top), (x, top + round(width * (0.15 if number % 5 else 0.3))), (20, 20, 20))


def pen_ring(rgb, centre, direction, width):
    cv2.circle(
        rgb, centre.astype(int), round(0.8 * width), (60, 50, 140), max(2, round(width / 25)), cv2.LINE_AA
    )


def within_a_face(mouth, random, share):
    """The whole photo as `share` of a wide frame's height."""
    frame = field(mouth._replace(mask=np.pad(mouth.mask[2:-2, 2:-2], 2)), random)
    return place(frame, mouth, np.divide(FRAME, 2), share * FRAME[1] * mouth.width / mouth.rgb.shape[0])


# Each takes the lesion, some harmless moles and a generator.
ANY_SITE = {
    "Diagonal shake of 18 crop pixels": lambda it, _, r: shaken(it, 18, r.choice([45, 135])),
    "Shake of 12 in any direction, noise of 4": lambda it, _, r: noisy(
        shaken(it, 12, r.uniform(0, 180)), r, 4
    ),
    "Defocus of 3, noise of 4": lambda it, _, r: noisy(defocused(it, 3), r, 4),
    "Defocus of 5, noise of 8": lambda it, _, r: noisy(defocused(it, 5), r, 8),
    "A dim room, noise of 5": lambda it, _, r: noisy((it.rgb * (0.5, 0.45, 0.38)).astype(np.uint8), r, 5),
}
SPOTS = {
    "Alone in a wide frame": lambda it, moles, r: among(it, moles, r, []),
    "A mole 1.5 times as wide, outside the circle": lambda it, moles, r: among(
        it, moles, r, [(2.6, 0.4, 1.5)]
    ),
    "A mole 3 times as wide": lambda it, moles, r: among(it, moles, r, [(3.4, 0, 3)], width=110),
    "Both inside the circle, of one size": lambda it, moles, r: among(
        it, moles, r, [(-0.7, 0, 1)], (0.75, 0)
    ),
    "A mole in the middle, 1.6 times as wide": lambda it, moles, r: among(
        it, moles, r, [(0, 0, 1.6)], (3, 1), 120
    ),
    "Among three moles": lambda it, moles, r: among(
        it, moles, r, [(0, 0, 1), (-2.5, 1, 1.2), (-1, -1.6, 0.8)], (2, -1), 120
    ),
    "Three quarters beyond the edge": lambda it, _, r: beyond_the_edge(it, r, 0.75),
    "Half beyond the edge": lambda it, _, r: beyond_the_edge(it, r, 0.5),
    "In a corner, a third beyond each edge": lambda it, _, r: beyond_the_edge(it, r, 0.33, corner=True),
    "Overfilling the frame": lambda it, _, r: overfilling(it),
    "20 pixels wide in a 960-pixel frame": lambda it, _, r: far(it, r, 20),
    "36 pixels wide": lambda it, _, r: far(it, r, 36),
    "60 pixels wide": lambda it, _, r: far(it, r, 60),
    "An orange sticker beside it": lambda it, _, r: beside(it, r, sticker),
    "A ruler beside it": lambda it, _, r: beside(it, r, ruler),
    "Ringed with a pen": lambda it, _, r: beside(it, r, pen_ring),
}
MOUTHS = {
    "The mouth as high as a wide frame": lambda it, _, r: within_a_face(it, r, 1),
    "The mouth half as high": lambda it, _, r: within_a_face(it, r, 0.5),
    "The mouth a fifth as high": lambda it, _, r: within_a_face(it, r, 0.2),
    "An orange sticker beside it": lambda it, _, r: beside(
        it._replace(mask=np.zeros_like(it.mask)),
        r,
        lambda rgb, *_: sticker(rgb, np.zeros(2), np.full(2, 0.5), len(rgb) / 3),
    ),
}
