"""Names for the array types used throughout."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's stubs erase dtypes, so these names document more than they check.
Pixels: TypeAlias = NDArray[Any]  # uint8, height x width x RGB
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
