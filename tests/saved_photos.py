"""One picture, saved in the many ways that cameras and programs save it."""

import io
import struct
from functools import partial

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image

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
# The x and y of each space's red, green and blue. All have the white of D65.
PRIMARIES = {
    "sRGB": ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    "Display P3": ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
    "Adobe RGB": ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)),
    "BT.2020": ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
}
D65, D50 = np.array([0.95046, 1, 1.08906]), np.array([0.9642, 1, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
RAMP = np.linspace(0, 1, 1024)


def encode(picture, kind, **options):
    image, file = picture if isinstance(picture, Image.Image) else Image.fromarray(picture), io.BytesIO()
    if kind == "HEIF":
        heif = pillow_heif.from_pillow(image)
        heif.save(file, **{"quality": 90, "enc_params": {"preset": "ultrafast"}} | options)
    else:
        image.save(file, kind, **({"quality": 95} if kind in ("JPEG", "WEBP") else {}) | options)
    return file.getvalue()


def turned(rgb, kind, orientation, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encode(np.ascontiguousarray(STORED[orientation](rgb)), kind, exif=exif.tobytes(), **options)


def light_of(space):
    if space == "Adobe RGB":
        return RAMP ** (563 / 256)
    return np.where(RAMP <= 0.04045, RAMP / 12.92, ((RAMP + 0.055) / 1.055) ** 2.4)


def to_xyz(space):
    corners = np.array([(x, y, 1 - x - y) for x, y in PRIMARIES[space]]).T
    return corners * np.linalg.solve(corners, D65)


def in_space(rgb, space):
    """The numbers that stand for the same colours in another space."""
    light = np.interp(rgb / 255, RAMP, light_of("sRGB")) @ np.linalg.solve(to_xyz(space), to_xyz("sRGB")).T
    return np.rint(255 * np.interp(light, light_of(space), RAMP)).astype(np.uint8)


def icc_profile(space):
    def xyz(values):
        return b"XYZ \0\0\0\0" + np.rint(values * 65536).astype(">i4").tobytes()

    adapted = np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ D50 / (BRADFORD @ D65)) @ BRADFORD @ to_xyz(space)
    curve = (
        b"curv\0\0\0\0"
        + struct.pack(">I", len(RAMP))
        + np.rint(light_of(space) * 65535).astype(">u2").tobytes()
    )
    tags = {b"wtpt": xyz(D50), **dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve)}
    tags |= zip((b"rXYZ", b"gXYZ", b"bXYZ"), map(xyz, adapted.T), strict=True)
    table, at = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, data in tags.items():
        table, at = table + struct.pack(">4sII", name, at, len(data)), at + len(data)
    header = struct.pack(">I4xI12s12x4s28x12s48x", at, 0x02100000, b"mntrRGB XYZ ", b"acsp", xyz(D50)[8:])
    return header + table + b"".join(tags.values())


def with_profile(rgb, kind, space):
    return encode(in_space(rgb, space), kind, icc_profile=icc_profile(space))


def as_a_cameras_adobe_rgb(rgb):
    """Cameras embed no profile, and say so in the EXIF."""
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.ColorSpace: 0xFFFF,
        ExifTags.IFD.Interop: {ExifTags.Interop.InteropIndex: "R03"},
    }
    return encode(in_space(rgb, "Adobe RGB"), "JPEG", exif=exif)


def naming(rgb, kind, primaries, curve=13):
    """A HEIF or an AVIF that names its colours by the code points of ITU-T H.273."""
    plain = {
        "color_primaries": 1,
        "transfer_characteristics": 13,
        "matrix_coefficients": 6,
        "full_range_flag": 1,
    }
    data = encode(rgb, kind, **plain if kind == "HEIF" else {"quality": 95, "speed": 10})
    assert b"nclx\0\1\0\x0d" in data
    return data.replace(b"nclx\0\1\0\x0d", b"nclx" + struct.pack(">HH", primaries, curve))


def in_named_space(rgb, kind, space):
    return naming(in_space(rgb, space), kind, {"Display P3": 12, "BT.2020": 9}[space])


def as_dicom(rgb, jpeg=None, syntax=None, **tags):
    """A dermoscopic photograph: its pixels as they are, or wrapping `jpeg`."""
    import pydicom

    dicom = pydicom.Dataset()
    dicom.SOPClassUID, dicom.Modality = pydicom.uid.DermoscopicPhotographyImageStorage, "DMS"
    dicom.set_pixel_data(rgb, "RGB" if rgb.ndim == 3 else "MONOCHROME2", 8)
    if jpeg:
        dicom.PixelData, dicom.PhotometricInterpretation = pydicom.encaps.encapsulate([jpeg]), "YBR_FULL_422"
        dicom.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    if syntax == "RLELossless":
        dicom.compress(pydicom.uid.RLELossless)
    elif syntax:
        dicom.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
    dicom.update(tags)
    dicom.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def with_sixteen_bits(rgb, suffix):
    return cv2.imencode(suffix, rgb[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


def in_mode(rgb, kind, mode):
    return encode(Image.fromarray(rgb).convert(mode), kind)


SAME_PIXELS = {
    **{kind: partial(encode, kind=kind) for kind in ("PNG", "BMP", "TIFF")},
    "lossless WebP": partial(encode, kind="WEBP", lossless=True, quality=0, method=0),
    "LZW TIFF": partial(encode, kind="TIFF", compression="tiff_lzw"),
    "CMYK TIFF": partial(in_mode, kind="TIFF", mode="CMYK"),
    "PNG with alpha": partial(in_mode, kind="PNG", mode="RGBA"),
    "16-bit PNG": partial(with_sixteen_bits, suffix=".png"),
    "16-bit TIFF": partial(with_sixteen_bits, suffix=".tiff"),
    "PNG with an sRGB profile": partial(encode, kind="PNG", icc_profile=icc_profile("sRGB")),
    **{
        f"{kind} in orientation {number}": partial(turned, kind=kind, orientation=number)
        for kind in ("PNG", "TIFF")
        for number in STORED
    },
}
# Compression, or rounding in another colour space, changes these by a level or so.
NEARLY_THE_SAME = {
    **{f"JPEG in orientation {n}": partial(turned, kind="JPEG", orientation=n) for n in STORED},
    "progressive JPEG": partial(encode, kind="JPEG", progressive=True),
    "CMYK JPEG": partial(in_mode, kind="JPEG", mode="CMYK"),
    "WebP": partial(encode, kind="WEBP", method=0),
    "HEIC": partial(encode, kind="HEIF"),
    "HEIC in orientation 6": partial(turned, kind="HEIF", orientation=6),
    "HEIC that names Display P3": partial(in_named_space, kind="HEIF", space="Display P3"),
    "AVIF": partial(encode, kind="AVIF", quality=95, speed=10),
    "JPEG that names Adobe RGB": as_a_cameras_adobe_rgb,
    **{
        f"{kind} in {space}": partial(with_profile, kind=kind, space=space)
        for kind in ("PNG", "JPEG")
        for space in ("Display P3", "Adobe RGB")
    },
}
