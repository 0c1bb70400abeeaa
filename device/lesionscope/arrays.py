"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's type stubs do not keep dtypes, so these name the intent and the comments give the layout.
Rgb = NDArray[Any]  # uint8, (height, width, 3)
Grey = NDArray[Any]  # uint8, (height, width)
Mask = NDArray[Any]  # uint8, (height, width), 255 inside and 0 outside
Floats = NDArray[Any]
Integers = NDArray[Any]
