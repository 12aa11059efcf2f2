"""Metres per pixel, for a camera that looks straight down on a flat seabed.

`planes` has the geometry of one that does not.
"""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# A scale is unusual beyond this factor, at which the area is four times the usual one or a quarter.
_UNUSUAL = 2
# Two sources disagree if they mostly differ by more than this factor.
_DISAGREEMENT = 1.25
# Dots are refused under this share of the longer side, but within these bounds in pixels.
_SLIP, _SLIP_PX = 0.005, (10, 30)


def length_px(line: Sequence[float], ground_steps: Sequence[float] | None = None) -> float:
    """Return the length of a line that is given as x, y, x, y.

    A map's pixels may not be square. With its steps, the unit is a square of the same area.
    """
    if not ground_steps:
        return math.dist(line[:2], line[2:])
    on_the_ground = np.subtract(line[2:], line[:2]) @ np.reshape(ground_steps, (2, 2))
    return math.hypot(*on_the_ground) / by_ground_steps(ground_steps)


def by_ground_steps(steps: Sequence[float]) -> float:
    """Return the side of a square with the area of a map's pixel.

    The steps are the metres east and north to the next column, and then those to the next row.
    """
    return math.sqrt(abs(steps[0] * steps[3] - steps[1] * steps[2]))


def by_lasers(dots: Sequence[float], spacing_m: float) -> float:
    return spacing_m / length_px(dots)


def by_footprint(area_m2: float, width: int, height: int) -> float:
    return math.sqrt(area_m2 / (width * height))


def by_height(altitude_m: float, field_of_view_deg: float, width: int) -> float:
    return 2 * altitude_m * math.tan(math.radians(field_of_view_deg) / 2) / width


def closest_dots_px(width: int, height: int) -> int:
    """Return the distance under which two clicks are taken for a slip of the hand on one dot."""
    return min(max(round(_SLIP * max(width, height)), _SLIP_PX[0]), _SLIP_PX[1])


class UsualScale(NamedTuple):
    """The two middle values of a survey's scales, which are the same for an odd number of them.

    A usual scale is near both. So of two frames that disagree, neither is trusted.
    """

    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "UsualScale | None":
        if not values:
            return None
        return cls(statistics.median_low(values), statistics.median_high(values))

    @property
    def value(self) -> float | None:
        """The usual scale, or None if the survey is split between two scales."""
        return math.sqrt(self.low * self.high) if self.includes(self.low) else None

    def includes(self, value: float) -> bool:
        return self.high / _UNUSUAL <= value <= self.low * _UNUSUAL


def disagree(ratios: Sequence[float]) -> bool:
    """Return whether two sources disagree, from the ratios of their scales on the same frames."""
    return statistics.median(max(ratio, 1 / ratio) for ratio in ratios) > _DISAGREEMENT
