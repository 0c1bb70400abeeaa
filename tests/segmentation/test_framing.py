import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import Photo
from lesionscope.segmentation.framing import frame_subject
from lesionscope.sites import SITES
from lesionscope_host.recipes.mobile.settings import settings_for

PIPELINES = {site: settings_for(site).pipeline for site in SITES}
points = st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=3, max_size=6).map(np.array)
sizes = st.tuples(st.integers(1, 900), st.integers(1, 900))


@pytest.mark.parametrize("site", PIPELINES)
@given(outline=points, size=sizes)
def test_the_crop_holds_the_whole_subject_and_stays_in_the_photo(site, outline, size):
    box = frame_subject(outline, size, PIPELINES[site].framing)
    assert (
        -1e-9 <= box.left <= outline[:, 0].min() + 1e-9
        and outline[:, 0].max() - 1e-9 <= box.right <= 1 + 1e-9
    )
    assert (
        -1e-9 <= box.top <= outline[:, 1].min() + 1e-9
        and outline[:, 1].max() - 1e-9 <= box.bottom <= 1 + 1e-9
    )
    assert cut(Photo(np.zeros((*size[::-1], 3), np.uint8)), box, 224).shape == (224, 224, 3)


def test_a_poor_tongue_outline_crops_nothing_away():
    speck = np.array([[0.1, 0.1], [0.12, 0.1], [0.1, 0.12]])
    assert frame_subject(speck, (2304, 1296), PIPELINES["tongue"].framing) == WHOLE
