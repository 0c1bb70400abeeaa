import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from lesionscope.camera.drawings import draw
from lesionscope.errors import PhotoError
from lesionscope.imaging.photo import decode_photo, read_photo

RGB = draw("skin", 1, (200, 120), suspicious=True).rgb
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]
# How a camera must have stored the picture for each orientation tag to stand it up again.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def encode(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, quality=95, **options) if kind in ("JPEG", "WEBP") else image.save(
        file, kind, **options
    )
    return file.getvalue()


def mean_gap(found, expected=RGB):
    assert found.shape == expected.shape and found.dtype == np.uint8
    return np.abs(found.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_whatever_its_name(kind):
    assert mean_gap(decode_photo(encode(Image.fromarray(RGB), kind), "wrong.gif").pixels()) < 2.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_stood_upright(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = Image.fromarray(np.ascontiguousarray(STORED[orientation](RGB)))
    photo = decode_photo(encode(stored, kind, exif=exif), "photo")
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


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encode(Image.fromarray(RGB), "PNG"))
    data[16:24] = struct.pack(">II", 9000, 9000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoError, match="9000×9000 pixels is over the limit of 52 megapixels for PNG"):
        decode_photo(bytes(data), "huge.png")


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


def test_every_public_sample_is_read(shared_formats):
    paths = [path for path in shared_formats.glob("*/*") if path.suffix.lower() in (".jpg", ".png", ".heif")]
    assert len(paths) > 100
    assert all(read_photo(path).pixels().shape[2] == 3 for path in paths)
