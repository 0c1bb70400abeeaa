"""The changes that training makes to photos."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lesionscope.camera.drawings import draw
from lesionscope_host.recipes.mobile.data.grafts import draw_lesion, transplant
from lesionscope_host.training.augmentation import darken_skin

TONGUE, DONOR = draw("tongue", 1, (320, 240)), draw("skin", 2, (320, 240), suspicious=True)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans())
def test_a_grafted_lesion_shows_and_stays_on_the_tongue(seed, drawn):
    random, rgb, mask = np.random.default_rng(seed), TONGUE.rgb, TONGUE.mask
    grafted = draw_lesion(random, rgb, mask) if drawn else transplant(random, rgb, mask, DONOR.rgb)
    change = cv2.absdiff(grafted, rgb).max(axis=2)
    assert np.count_nonzero(change > 20) > 0.004 * np.count_nonzero(mask)
    assert change[cv2.dilate(mask, np.ones((5, 5))) == 0].max() <= 1


def test_darker_skin_leaves_the_lesion_as_it_was():
    darker = darken_skin(DONOR.rgb, DONOR.mask, skin_gain=0.5, lesion_gain=1)
    inside = cv2.erode(DONOR.mask, np.ones((17, 17))) > 0
    assert inside.any() and np.array_equal(darker[inside], DONOR.rgb[inside])
    red, green, blue = darker[0].mean(axis=0) / DONOR.rgb[0].mean(axis=0)
    assert 0.6 > red > green > blue > 0.4
