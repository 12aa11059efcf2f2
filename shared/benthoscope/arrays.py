"""Names for the array types used throughout, and arrays as stored bytes."""

import io
from collections.abc import Sequence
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
    """Return the arrays of an npz file by name, in the order in which they were saved."""
    return dict(np.load(io.BytesIO(data)))


def to_halves(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def from_halves(vectors: Sequence[bytes | None]) -> Floats:
    """A row for each. One that is missing is a row of zeros."""
    blank = bytes(max((len(row) for row in vectors if row), default=0))
    rows = np.frombuffer(b"".join(row or blank for row in vectors), "<f2")
    return rows.reshape(len(vectors), len(blank) // 2).astype(np.float32)
