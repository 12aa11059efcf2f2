"""Names for the array types used throughout, and arrays as stored bytes."""

import io
import threading
from collections.abc import Sequence
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# OpenCV's stubs erase dtypes, so these names document more than they check.
Pixels: TypeAlias = NDArray[Any]  # uint8, height x width x RGB
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]

# NumPy reads a header with Python's parser, which fails at random in 3.11.5 to 3.11.7 if two
# threads use it at once. The image in hand would be skipped for that.
_reading = threading.Lock()


def to_npz(*arrays: ArrayLike, **named: Any) -> bytes:
    data = io.BytesIO()
    np.savez(data, *arrays, **named)
    return data.getvalue()


def from_npz(data: bytes) -> dict[str, Floats]:
    """Return the arrays of an npz file by name, in the order in which they were saved."""
    with _reading:
        return dict(np.load(io.BytesIO(data)))


def read_npy(file: IO[bytes]) -> NDArray[Any]:
    """Return the array that begins at the file's position."""
    with _reading:
        array: NDArray[Any] = np.load(file)
    return array


def to_halves(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def from_halves(vectors: Sequence[bytes | None]) -> Floats:
    """A row for each. One that is missing is a row of zeros."""
    blank = bytes(max((len(row) for row in vectors if row), default=0))
    rows = np.frombuffer(b"".join(row or blank for row in vectors), "<f2")
    return rows.reshape(len(vectors), len(blank) // 2).astype(np.float32)
