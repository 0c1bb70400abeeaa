import itertools

import numpy as np
import pytest
from PIL import Image

from saved_photos import as_dicom


@pytest.fixture
def photo():
    """Writes a picture unlike any other, or with `like`, the same picture as that number gave before."""
    numbers = itertools.count(1000)

    def write(path, like=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(next(numbers) if like is None else like).integers(256, size=(24, 32, 3))
        picture = Image.fromarray(noise.astype(np.uint8)).resize((128, 96), Image.Resampling.BICUBIC)
        if path.suffix == ".dcm":
            path.write_bytes(as_dicom(np.asarray(picture)))
        else:
            picture.save(path, None if path.suffix else "JPEG")
        return path

    return write


@pytest.fixture
def mask():
    def write(path, size=(128, 96)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, 255).crop((-9, -9, size[0] - 9, size[1] - 9)).save(path)
        return path

    return write


@pytest.fixture
def data(tmp_path, photo):
    """Writes a folder of tables, each given as indented text, and of photos."""

    def write(tables, photos):
        for name in photos:
            photo(tmp_path / "data" / name)
        for name, text in tables.items():
            (tmp_path / "data" / name).write_text("\n".join(map(str.strip, text.strip().splitlines())))
        return tmp_path / "data"

    return write
