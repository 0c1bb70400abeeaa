"""Turn the colours of any kind of image into 8-bit sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.imaging.exif import exif_tag

ToSrgb = Callable[[Rgb], Rgb]

_LEVELS = np.arange(256) / 255
_SRGB_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
# Each level's linear light, and the matrix from those primaries to sRGB's.
_DISPLAY_P3 = _SRGB_LIGHT, np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]])
_ADOBE_RGB = _LEVELS ** (563 / 256), np.array([[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
_P3_PRIMARIES = 12  # in ITU-T H.273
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
    """What is left to do after `plain_rgb`. It is slow on a whole photo, so it is applied to crops."""
    if image.mode == "CMYK":
        return None
    if profile := image.info.get("icc_profile"):
        return _profile_conversion(profile)
    # Phones may name Display P3, and cameras Adobe RGB, in place of embedding its profile.
    if image.info.get("nclx_profile", {}).get("color_primaries") == _P3_PRIMARIES:
        return partial(_change_primaries, *_DISPLAY_P3)
    if exif_tag(image, ExifTags.Interop.InteropIndex, ExifTags.IFD.Interop) == "R03":
        return partial(_change_primaries, *_ADOBE_RGB)
    return None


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
