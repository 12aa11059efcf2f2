"""Metres per pixel, for a camera that looks straight down on a flat seabed."""

import math
from collections.abc import Sequence


def length_px(line: Sequence[float]) -> float:
    """Of x, y, x, y."""
    return math.dist(line[:2], line[2:])


def by_lasers(dots: Sequence[float], spacing_m: float) -> float:
    return spacing_m / length_px(dots)


def by_footprint(area_m2: float, width: int, height: int) -> float:
    return math.sqrt(area_m2 / (width * height))


def by_height(altitude_m: float, field_of_view_deg: float, width: int) -> float:
    return 2 * altitude_m * math.tan(math.radians(field_of_view_deg) / 2) / width
