import itertools

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photo():
    """Writes a picture unlike any other, or with `like`, the same picture as that number gave before."""
    numbers = itertools.count(1000)

    def write(path, like=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(next(numbers) if like is None else like).integers(256, size=(24, 32, 3))
        Image.fromarray(noise.astype(np.uint8)).resize((128, 96), Image.Resampling.BICUBIC).save(path)
        return path

    return write


@pytest.fixture
def mask():
    def write(path, size=(128, 96)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, 255).save(path)
        return path

    return write
