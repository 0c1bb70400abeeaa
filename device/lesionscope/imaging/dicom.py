"""Take the photograph out of a DICOM file. It needs pydicom, which is the `dicom` extra."""

import io
import warnings

from PIL import Image

from lesionscope.errors import PhotoError
from lesionscope.imaging.formats import UnsupportedKindError, check_pixels

# Dermoscopy, a camera, an endoscope, and "other", which programs that wrap a JPEG often write.
_PHOTOGRAPHS = ("DMS", "XC", "ES", "OT", "SC", "")
_DEFLATED = b"1.2.840.10008.1.2.1.99"
_META_BYTES = 4096
# Adobe's segment for "these are R, G and B". A JPEG's own segments, if it has any, overrule it.
_NOT_YCBCR = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0"

warnings.filterwarnings("ignore", module="pydicom")  # about tags that break the standard, as most files have


def dicom_picture(data: bytes, name: str) -> tuple[bytes | Image.Image, bytes | None]:
    """The JPEG that the file wraps or else its decoded pixels, and its ICC profile. No other tag is kept."""
    try:
        import pydicom
    except ImportError as error:
        raise PhotoError(f"{name}: a DICOM file needs the dicom extra: pip install pydicom") from error
    if _DEFLATED in data[:_META_BYTES]:  # pydicom would inflate it whole, to any size
        raise UnsupportedKindError("a deflated DICOM file")
    try:
        dicom = pydicom.dcmread(io.BytesIO(data))
    except (pydicom.errors.InvalidDicomError, pydicom.errors.BytesLengthException) as error:
        raise EOFError from error
    if (modality := dicom.get("Modality") or "") not in _PHOTOGRAPHS:
        raise UnsupportedKindError(f"a DICOM file of modality {modality!r} and no photograph")
    if "PixelData" not in dicom:
        raise PhotoError(f"{name}: this DICOM file holds no picture, or is cut short")
    if dicom.SamplesPerPixel != 3 or dicom.BitsAllocated != 8:
        raise UnsupportedKindError("a DICOM image that is not in 24-bit colour")
    if (frames := dicom.get("NumberOfFrames") or 1) > 1:
        raise UnsupportedKindError(f"a DICOM file of {frames} frames")
    syntax, profile = dicom.file_meta.TransferSyntaxUID, dicom.get("ICCProfile")
    if syntax in pydicom.uid.JPEGTransferSyntaxes:
        jpeg = pydicom.encaps.get_frame(dicom.PixelData, 0, number_of_frames=1)
        return jpeg[:2] + _NOT_YCBCR + jpeg[2:] if dicom.PhotometricInterpretation == "RGB" else jpeg, profile
    if syntax not in (*pydicom.uid.UncompressedTransferSyntaxes, pydicom.uid.RLELossless):
        raise UnsupportedKindError(f"a DICOM file in the coding {syntax.name!r}")
    check_pixels((dicom.Columns, dicom.Rows), "DICOM", name)
    # Raw, since pydicom changes YCbCr to RGB in floating point, which takes three times the memory.
    dicom.pixel_array_options(raw=True)
    mode = "YCbCr" if dicom.PhotometricInterpretation.startswith("YBR") else "RGB"
    return Image.frombytes(mode, (dicom.Columns, dicom.Rows), dicom.pixel_array.tobytes()), profile
