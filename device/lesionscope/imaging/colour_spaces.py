"""Turn the colours of any kind of image into 8-bit sRGB."""

import io
import re
from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.imaging.exif import exif_tag
from lesionscope.imaging.formats import UnsupportedKindError

ToSrgb = Callable[[Rgb], Rgb]

_LEVELS = np.arange(256) / 255
_SRGB_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
# Each level's linear light, and the matrix from those primaries to sRGB's.
_DISPLAY_P3 = _SRGB_LIGHT, np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]])
_ADOBE_RGB = _LEVELS ** (563 / 256), np.array([[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
_BT_2020 = (
    _SRGB_LIGHT,
    np.array([[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
)
# The code points of ITU-T H.273. Unstated ones, and those of standard video, are shown as sRGB.
_UNSTATED = (2, 2)
_WIDE_PRIMARIES, _PLAIN_PRIMARIES = {9: _BT_2020, 12: _DISPLAY_P3}, (0, 1, 2, 5, 6, 7, 22)
_HDR_CURVES, _PLAIN_CURVES = {16: "PQ", 18: "HLG"}, (0, 1, 2, 4, 6, 7, 13, 14, 15)
_CODE_POINTS_TAG = re.compile(rb"(cicp\0{4}|\0\0\0\x04cICP)..", re.DOTALL)  # in ICC; in PNG
_TEST_COLOURS = (60 + 60 * np.indices((4, 4, 4)).T.reshape(8, 8, 3)).astype(np.uint8)


def plain_rgb(image: Image.Image) -> Image.Image:
    """Three 8-bit channels. RGB stays in its own colour space, for `srgb_conversion`."""
    if image.mode == "CMYK" and (transform := _profile_transform(image.info.get("icc_profile"), "CMYK")):
        return transform.apply(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips 16-bit grey at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # What lies under transparent pixels is arbitrary; show white there, as a viewer would.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def srgb_conversion(image: Image.Image) -> ToSrgb | None:
    """What is left to do after `plain_rgb`. It is slow on a whole photo, so it is applied to crops.

    Call it before the image is loaded, while its file can still be read. HDR is refused: how it should look
    on an ordinary screen is a matter of taste, and a lesion's colours are evidence.
    """
    if image.mode in ("F", "I"):
        raise UnsupportedKindError("a floating-point image" if image.mode == "F" else "a 32-bit image")
    if image.mode == "CMYK":
        return None
    primaries, curve = _code_points(image)
    if curve in _HDR_CURVES:
        raise UnsupportedKindError(f"an HDR photo ({_HDR_CURVES[curve]})")
    if profile := image.info.get("icc_profile"):
        return _profile_conversion(profile)
    # Phones may name Display P3, and cameras Adobe RGB, in place of embedding its profile.
    if curve not in _PLAIN_CURVES or primaries not in (*_PLAIN_PRIMARIES, *_WIDE_PRIMARIES):
        raise UnsupportedKindError(
            f"a photo in H.273 colour primaries {primaries} and transfer curve {curve}"
        )
    if primaries in _WIDE_PRIMARIES:
        return partial(_change_primaries, *_WIDE_PRIMARIES[primaries])
    if exif_tag(image, ExifTags.Interop.InteropIndex, ExifTags.IFD.Interop) == "R03":
        return partial(_change_primaries, *_ADOBE_RGB)
    return None


def _code_points(image: Image.Image) -> tuple[int, int]:
    """The primaries and the transfer curve that the file names. Pillow passes over an AVIF's and a PNG's."""
    info, tagged = image.info, image.info.get("icc_profile") or b""
    if image.format in ("AVIF", "PNG") and (file := getattr(image, "fp", None)):
        place = file.tell()
        file.seek(0)
        if image.format == "AVIF":
            info = pillow_heif.open_heif(file.read()).info
        else:
            tagged = file.read(place) + tagged  # Pillow has read up to the pixels
        file.seek(place)
    if named := info.get("nclx_profile"):
        return named["color_primaries"], named["transfer_characteristics"]
    found = _CODE_POINTS_TAG.search(tagged)
    return (found[0][-2], found[0][-1]) if found else _UNSTATED


@lru_cache(maxsize=8)
def _profile_conversion(profile: bytes) -> ToSrgb | None:
    transform = _profile_transform(profile, "RGB")
    if transform is None:
        return None

    def convert(rgb: Rgb) -> Rgb:
        return np.asarray(transform.apply(Image.fromarray(rgb)))

    # sRGB goes by many names, and some profiles that are named after it differ from it.
    return convert if cv2.norm(convert(_TEST_COLOURS), _TEST_COLOURS, cv2.NORM_INF) > 2 else None


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where a viewer would also ignore the profile."""
    try:
        # Without its one-pixel cache a transform can be shared between threads.
        return ImageCms.buildTransform(
            ImageCms.getOpenProfile(io.BytesIO(profile or b"")),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:
        return None


def _change_primaries(light: Floats, matrix: Floats, rgb: Rgb) -> Rgb:
    linear: Integers = cv2.transform(cv2.LUT(rgb, np.rint(light * 65535).astype(np.uint16)), matrix)
    levels = np.rint(np.interp(np.arange(65536), _SRGB_LIGHT * 65535, np.arange(256))).astype(np.uint8)
    srgb: Rgb = levels[linear]
    return srgb
