"""Whatever is wrong with a bundle, it is refused in one line or it screens properly."""

import copy
import json
import math
import zipfile
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.errors import BundleError
from lesionscope.models.bundle import MANIFEST, find_bundle, read_bundle
from oversized import rewritten

RGB = draw("skin", 1, (320, 240), suspicious=True).rgb
SKIN = find_bundle("skin", None)
with zipfile.ZipFile(SKIN) as archive:
    FIELDS = json.loads(archive.read(MANIFEST))
REMOVED = object()

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
extremes = st.sampled_from([REMOVED, 0, -1, 1, 1e-320, 1e308, -1e308, 10**400, math.nan, [], [[]], "a\nb"])


def places(node, path=()):
    """The path to every field but the card's, and to the first item of every list."""
    children = (
        node.items() if isinstance(node, dict) else enumerate(node[:1]) if isinstance(node, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        if key not in ("card", "measurement_levels"):
            yield from places(child, (*path, key))


def changed(place, value):
    fields = copy.deepcopy(FIELDS)
    parent = reduce(getitem, place[:-1], fields)
    if value is REMOVED:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return json.dumps(fields)


def check_refused_or_sound(path):
    try:
        screener = Screener.load("skin", model=path)
    except BundleError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        return
    result = screener.screen(RGB)
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.outcome == "retake" or 0 <= result.risk <= 1


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles") / "bundle.zip"


@settings(max_examples=80)
@given(place=st.sampled_from(list(places(FIELDS))), value=extremes | values)
def test_any_value_in_any_field(path, place, value):
    check_refused_or_sound(rewritten(path, **{MANIFEST: changed(place, value)}))


@given(text=st.binary(max_size=30) | values.map(json.dumps))
def test_any_text_for_a_manifest(path, text):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(MANIFEST, text)
    with pytest.raises(BundleError, match="manifest is not valid"):
        read_bundle(path)


@settings(max_examples=150)
@given(damage=st.lists(st.tuples(st.integers(-250, 120), st.integers(0, 255)), min_size=1, max_size=3))
def test_damage_to_the_zips_own_records_is_refused_or_harmless(path, damage):
    small = find_bundle("skin", "abcd")
    data = bytearray(small.read_bytes())
    for position, value in damage:
        data[position] = value
    path.write_bytes(data)
    try:
        found = read_bundle(path)
    except BundleError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error) and "none" not in str(error)
    else:
        assert found == read_bundle(small)
