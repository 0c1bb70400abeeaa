"""Read EXIF tags, so that damage to them costs the tag and never the photo."""

import warnings

from PIL import ExifTags, Image

# Pillow reads EXIF with its TIFF code, which warns about every odd tag.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


def exif_tag(image: Image.Image, tag: int, directory: ExifTags.IFD | None = None) -> object:
    """The tag's value, or None if it is absent or damaged."""
    try:
        exif = image.getexif()
        return (exif if directory is None else exif.get_ifd(directory)).get(tag)
    except Exception:  # what Pillow raises here changes from release to release
        return None
