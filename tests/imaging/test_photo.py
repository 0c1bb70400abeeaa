import os
import struct
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from lesionscope.camera.drawings import draw
from lesionscope.errors import PhotoError
from lesionscope.imaging import formats
from lesionscope.imaging.crop import WHOLE, Box, cut
from lesionscope.imaging.formats import SIGNATURE_BYTES, webp_size
from lesionscope.imaging.photo import decode_photo, read_photo
from oversized import claiming
from saved_photos import NEARLY_THE_SAME, STORED, encode, turned

RGB = draw("skin", 1, (200, 120), suspicious=True).rgb
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]


def mean_gap(found, expected=RGB):
    assert found.shape == expected.shape and found.dtype == np.uint8
    return np.abs(found.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_whatever_its_name(kind):
    assert mean_gap(decode_photo(encode(Image.fromarray(RGB), kind), "wrong.gif").pixels()) < 2.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_stood_upright(kind, orientation):
    photo = decode_photo(turned(RGB, kind, orientation), "photo")
    assert photo.size == (200, 120)
    assert mean_gap(photo.pixels()) < 2.5


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("RGBA", "PNG"), ("CMYK", "TIFF")])
def test_other_colour_modes_become_rgb(mode, kind):
    assert mean_gap(decode_photo(encode(Image.fromarray(RGB).convert(mode), kind), "photo").pixels()) < 2.5


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    data = encode(Image.fromarray(RGB[..., 1].astype(np.uint16) * 257), "PNG")
    assert np.array_equal(decode_photo(data, "photo").pixels()[..., 0], RGB[..., 1])


def test_a_large_jpeg_is_decoded_no_larger_than_needed_and_again_when_more_is():
    photo = decode_photo(encode(Image.fromarray(RGB).resize((4032, 3024)), "JPEG"), "photo")
    assert photo.size == (4032, 3024)
    assert photo.pixels(224).shape == (378, 504, 3)
    assert photo.pixels(1000).shape == (1512, 2016, 3)
    assert photo.pixels().shape == (3024, 4032, 3)


@pytest.mark.parametrize("kind", FORMATS)
@given(share=st.floats(0.01, 0.9))
def test_a_file_cut_short_is_refused_by_name(kind, share):
    data = encode(Image.fromarray(RGB), kind)
    with pytest.raises(PhotoError, match=r"^cut\.img: the image is cut short"):
        decode_photo(data[: int(len(data) * share)], "cut.img").pixels()


@pytest.mark.parametrize("kind", FORMATS)
@given(seed=st.integers(0, 2**32 - 1))
def test_damaged_bytes_give_pixels_or_a_one_line_error(kind, seed):
    random = np.random.default_rng(seed)
    data = bytearray(encode(Image.fromarray(RGB[:24, :24]), kind))
    for position in random.integers(0, min(len(data), 200), 3):
        data[position] = random.integers(256)
    try:
        assert decode_photo(bytes(data), "photo").pixels().shape[2] == 3
    except PhotoError as error:
        assert str(error).startswith("photo: ") and "\n" not in str(error)


def test_public_samples_in_all_orientations_look_alike(shared_formats):
    upright = read_photo(shared_formats / "exif_orientation/Landscape_1.jpg").pixels(100)
    for number in range(2, 9):
        turned = read_photo(shared_formats / f"exif_orientation/Landscape_{number}.jpg").pixels(100)
        assert mean_gap(turned, upright) < 6


def test_heic_is_read_and_refused_when_cut_short(shared_formats):
    path = shared_formats / "exif_samples/IMG_5195.HEIC"
    photo = read_photo(path)
    assert photo.pixels().shape == (*photo.size[::-1], 3) and photo.pixels().std() > 10
    with pytest.raises(PhotoError, match="cut short"):
        decode_photo(path.read_bytes()[:20_000], "photo")


@pytest.mark.parametrize("way", [way for way in NEARLY_THE_SAME if "P3" in way or "Adobe" in way])
def test_a_wide_colour_space_becomes_srgb_in_the_whole_and_in_a_crop(way):
    vivid = np.full((64, 64, 3), (215, 70, 60), np.uint8)  # read as if it were sRGB, it is 10 levels out
    photo = decode_photo(NEARLY_THE_SAME[way](vivid), "photo")
    assert mean_gap(photo.pixels(), vivid) < 2 and mean_gap(cut(photo, WHOLE, 64), vivid) < 2


@cache
def large_noisy_jpeg(orientation, options):
    noise = np.random.default_rng(0).integers(0, 256, (901, 1203, 3), np.uint8)
    return turned(noise, "JPEG", orientation, quality=30, **dict(options))


@settings(max_examples=40)
@given(
    orientation=st.sampled_from(list(STORED)),
    options=st.sampled_from([(), (("progressive", True),), (("restart_marker_rows", 1), ("subsampling", 0))]),
    corner=st.tuples(st.floats(0, 0.8), st.floats(0, 0.8)),
    short_side=st.sampled_from([200, 400, 900]),
)
def test_a_part_decoded_alone_equals_that_part_of_the_whole(orientation, options, corner, short_side):
    box = Box(*corner, corner[0] + 0.2, corner[1] + 0.2)
    in_parts, whole = (decode_photo(large_noisy_jpeg(orientation, options), "photo") for _ in range(2))
    in_parts.pixels(100)
    expected = whole.region(box, short_side)
    assert np.array_equal(in_parts.region(box, short_side), expected)
    assert np.array_equal(in_parts.pixels(short_side), whole.pixels(short_side))


def test_a_large_jpeg_cut_short_below_the_part_wanted_is_still_refused():
    photo = decode_photo(large_noisy_jpeg(1, ())[:-5000], "photo")
    with pytest.raises(PhotoError, match="cut short"):
        photo.region(Box(0, 0, 0.1, 0.1), 900)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("short_side", [100, None])
def test_a_jpeg_cut_short_and_closed_again_is_refused(orientation, short_side):
    data = large_noisy_jpeg(orientation, ())
    with pytest.raises(PhotoError, match="cut short"):
        decode_photo(data[: len(data) * 3 // 4] + data[-2:], "photo").pixels(short_side)


def test_a_jpeg_between_grey_bars_is_not_taken_for_one_cut_short():
    padded = np.pad(RGB, ((32, 40), (0, 0), (0, 0)), constant_values=128)
    assert mean_gap(decode_photo(encode(padded, "JPEG"), "photo").pixels(), padded) < 2.5


def test_a_photo_of_over_13_megapixels_in_another_format_is_kept_at_half_size():
    photo = decode_photo(turned(np.asarray(Image.fromarray(RGB).resize((4401, 3001), 0)), "TIFF", 6), "photo")
    assert photo.size == (4401, 3001) and photo.pixels().shape == (1501, 2201, 3)
    assert mean_gap(np.asarray(Image.fromarray(photo.pixels()).resize((200, 120), 0))) < 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
@pytest.mark.parametrize("tag", [ExifTags.Base.Orientation, ExifTags.Base.XResolution, ExifTags.IFD.Exif])
@pytest.mark.parametrize("value_type", [1, 3, 5, 7])
def test_a_tag_with_no_value_does_not_cost_the_photo(kind, tag, value_type):
    whole, empty = (struct.pack("<HHII", tag, *fields) for fields in ((3, 1, 1), (value_type, 0, 0)))
    data = encode(
        RGB[:16, :16],
        kind,
        exif=b"Exif\0\0II*\0\x08\0\0\0\x01\0" + (empty if kind == "PNG" else whole) + bytes(4),
    )
    assert decode_photo(data.replace(whole, empty), "photo").pixels().shape == (16, 16, 3)


@given(seed=st.integers(0, 2**32 - 1))
def test_damaged_metadata_does_not_cost_the_photo(seed):
    random, data = (
        np.random.default_rng(seed),
        bytearray(NEARLY_THE_SAME["JPEG that names Adobe RGB"](RGB[:16, :16])),
    )
    for position in random.integers(data.index(b"Exif") + 6, data.index(b"\xff\xdb"), 3):
        data[position] = random.integers(256)
    assert decode_photo(bytes(data), "photo").pixels().shape == (16, 16, 3)


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"icc_profile": b"any"}])
def test_each_kind_of_webp_tells_its_size_in_its_first_bytes(options):
    assert webp_size(encode(RGB, "WEBP", **options)[:SIGNATURE_BYTES]) == (200, 120)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("PNG", {}), ("HEIF", {}), ("WEBP", {}), ("BMP", {}), ("TIFF", {}), ("JPEG", {"progressive": True})],
)
def test_a_photo_that_the_free_memory_cannot_hold_is_refused_undecoded(tmp_path, monkeypatch, kind, options):
    (tmp_path / "meminfo").write_text("MemTotal:  427000 kB\nMemFree:  20000 kB\nMemAvailable:  60000 kB\n")
    monkeypatch.setattr(formats, "_MEMORY_REPORT", tmp_path / "meminfo")
    with pytest.raises(PhotoError, match="this machine has 61 MB free; save it smaller"):
        decode_photo(claiming(kind, 5600, 4200, **options), "photo")
    assert decode_photo(claiming("JPEG", 12000, 9000), "photo").size == (12000, 9000)


def test_a_photo_is_read_from_a_pipe():
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(encode(RGB, "JPEG"))
    assert mean_gap(read_photo(f"/dev/fd/{reading}").pixels()) < 2.5
    os.close(reading)


def test_a_part_is_decoded_a_third_time_only_for_many_more_pixels():
    photo = decode_photo(encode(Image.fromarray(RGB).resize((2000, 1200)), "JPEG"), "photo")
    photo.pixels(100)
    widths = [photo.region(Box(0, 0, 1, 0.5), short_side).shape[1] for short_side in (300, 390, 420)]
    assert widths == [500, 500, 1000]
