"""Names for the array types used throughout, and arrays as stored bytes."""

import io
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# OpenCV's stubs erase dtypes, so these names document more than they check.
Pixels: TypeAlias = NDArray[Any]  # uint8, height x width x RGB
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]


def to_npz(*arrays: ArrayLike, **named: Any) -> bytes:
    data = io.BytesIO()
    np.savez(data, *arrays, **named)
    return data.getvalue()


def from_npz(data: bytes) -> dict[str, Floats]:
    """In the order in which they were given."""
    return dict(np.load(io.BytesIO(data)))
