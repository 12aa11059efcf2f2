"""How the camera moves from frame to frame along the vehicle's path, as a shift, turn and zoom.

A point is a complex number, x + iy from a frame's centre, in widths of that frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats

# A frame is compared with so many before it, which bridges frames that show only a cloud.
NEIGHBOURS = 3


class Motion(NamedTuple):
    """It takes a point z of one frame to the point `turn * z + shift` of another."""

    turn: complex  # its length is the zoom
    shift: complex

    def then(self, other: "Motion") -> "Motion":
        """Return this motion followed by the other."""
        return Motion(other.turn * self.turn, other.turn * self.shift + other.shift)

    def inverse(self) -> "Motion":
        return Motion(1 / self.turn, -self.shift / self.turn)

    def in_pixels(self, from_wh: tuple[int, int], to_wh: tuple[int, int]) -> Floats:
        """Return the matrix that carries pixels between frames of these widths and heights."""
        turn = self.turn * to_wh[0] / from_wh[0]
        shift = self.shift * to_wh[0] + complex(*to_wh) / 2 - turn * complex(*from_wh) / 2
        return np.array(
            [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
        )

    def parts(self) -> list[float]:
        """Return the real and imaginary parts of the turn and the shift."""
        return [self.turn.real, self.turn.imag, self.shift.real, self.shift.imag]

    def numbers(self) -> list[float]:
        """Return the parts, rounded to what a measurement is worth."""
        return [round(part, 6) for part in self.parts()]

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Motion":
        return cls(complex(*numbers[:2]), complex(*numbers[2:]))


class Step(NamedTuple):
    """A frame on the path, with what is known of its overlap."""

    id: int
    aspect: float  # height over width
    is_usable: bool
    links: Sequence[tuple[int, Motion]]  # from earlier frames to this one
