"""Masks as annotation tools save them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.pixels import load_mask

SPOT = cv2.circle(np.zeros((96, 128), np.uint8), (50, 40), 20, 1, -1)
RIM = cv2.dilate(SPOT, np.ones((5, 5), np.uint8)) - SPOT
FULL = np.ones_like(SPOT)


def picture(*channels, dtype=np.uint8):
    return Image.fromarray(np.dstack(channels).squeeze().astype(dtype))


def with_palette(numbers, colours, **info):
    image = picture(numbers).convert("P")
    image.putpalette([level for number in range(256) for level in colours.get(number, (0, 0, 0))])
    image.info.update(info)
    return image


VOC = {1: (128, 0, 0), 2: (0, 128, 0), 255: (224, 224, 192)}
DRAWN = {
    "black and white": picture(SPOT * 255),
    "one bit": picture(SPOT, dtype=bool),
    "0 and 1": picture(SPOT),
    "0 and 1 with a void border": picture(SPOT + 255 * RIM),
    "soft edges": picture(SPOT * 255 + RIM * 90),
    "16-bit 0 and 1": picture(SPOT, dtype=np.uint16),
    "16-bit white": picture(SPOT * 65535.0, dtype=np.uint16),
    "16-bit with a void border": picture(SPOT + RIM * 65535.0, dtype=np.uint16),
    "palette with a void border": with_palette(SPOT + 255 * RIM, VOC),
    "that palette as colours": with_palette(SPOT + 255 * RIM, VOC).convert("RGB"),
    "palette that starts with white": with_palette(1 - SPOT, {0: (255, 255, 255)}),
    "palette with a transparent background": with_palette(SPOT, {0: (9, 9, 9)}, transparency=0),
    "blue on black": picture(0 * SPOT, 0 * SPOT, 200 * SPOT),
    "black on transparent": picture(0 * SPOT, 255 * SPOT),
    "white on transparent white": picture(*[255 * FULL] * 3, 255 * SPOT),
    "a half-transparent overlay": picture(255 * SPOT, 0 * SPOT, 0 * SPOT, 100 * SPOT),
    "white on black with a transparent rim": picture(255 * (SPOT + RIM), 255 * (1 - RIM)),
    "opaque with an alpha channel": picture(255 * SPOT, 255 * FULL),
}


def loaded_with(data, image):
    folder = data({"labels.csv": "image,label,mask\na.png,nevus,m.png"}, ["a.png"])
    image.save(folder / "m.png")
    return load([folder], "skin")


@pytest.mark.parametrize("way", DRAWN)
def test_a_mask_is_read_as_it_was_drawn(data, way):
    loaded = loaded_with(data, DRAWN[way])
    assert (
        np.array_equal(load_mask(loaded.samples[0], (128, 96)), SPOT * 255) and "m.png" not in loaded.summary
    )


@pytest.mark.parametrize(
    ("image", "words", "is_kept"),
    [
        (picture(0 * SPOT), "the mask is empty", False),
        (picture(255 * SPOT, 0 * SPOT), "the mask is empty", False),
        (with_palette(SPOT + 2 * RIM, VOC), "the mask has several colours", False),
        (picture(255 * FULL, 255 - 255 * SPOT, 255 - 255 * SPOT), "the mask has several colours", False),
        (picture(np.indices(SPOT.shape).sum(axis=0) // 2 + 99), "the mask has several colours", False),
        (picture(255 * FULL), "full", True),
        (picture(255 - 255 * SPOT), "inverted?", True),
    ],
)
def test_a_mask_that_outlines_no_one_thing_is_named(data, image, words, is_kept):
    loaded = loaded_with(data, image)
    assert f"m.png: {words}" in loaded.summary and bool(loaded.samples[0].mask) == is_kept
