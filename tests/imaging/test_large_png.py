"""A large PNG is decoded in strips, to the same pixels."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from lesionscope.errors import PhotoError
from lesionscope.imaging import photo, png


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(photo, "_HALVED_OVER", 100)
    monkeypatch.setattr(png, "_PIECE_BYTES", 500)


def saved(channels, orientation=1, size=(90, 120)):
    noise = np.random.default_rng(1).integers(0, 9, (*size, channels)).cumsum(0).cumsum(1) // 7
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(noise.astype(np.uint8)).save(file, "PNG", exif=exif if orientation > 1 else None)
    return file.getvalue()


def with_exif_last(data):
    start = data.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(data[start : start + 4])
    return data[:start] + data[end:-12] + data[start:end] + data[-12:]


@pytest.mark.parametrize(
    "data", [saved(3), saved(4), saved(3, size=(91, 37)), with_exif_last(saved(3, 6))], ids=range(4)
)
def test_it_gives_what_decoding_it_whole_gives(data):
    in_strips, whole = photo.decode_photo(data, "a"), photo.as_photo(Image.open(io.BytesIO(data)))
    assert type(in_strips) is not type(whole) and in_strips.size == whole.size
    assert np.array_equal(in_strips.pixels(), whole.pixels())


def test_pillow_never_holds_all_of_its_pixels(monkeypatch):
    loaded, load = [], PngImagePlugin.PngImageFile.load
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load", lambda png: loaded.append(png.size) or load(png))
    photo.decode_photo(saved(3), "a")
    assert set(loaded) == {(1, 1)}


@pytest.mark.parametrize("fault", ["cut", "noise"])
def test_a_damaged_one_is_refused(fault):
    data = saved(3)
    middle = len(data) // 2
    with pytest.raises(PhotoError, match="cut short or damaged"):
        photo.decode_photo(data[:middle] + (b"\xff" * middle if fault == "noise" else b""), "a")
