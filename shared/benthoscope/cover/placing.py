"""Where an image's sample points lie, and where they come in the survey's random order."""

import hashlib
import math
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from benthoscope.api.cover import PointDesign
from benthoscope.arrays import Floats

RANKS = 2**53
# Seabed that fills less of its own bounding box is a sliver, on which few draws would land.
_LEAST_SHARE = 0.001
# An even grid is preferred as long as its cells are at most this much longer than wide.
_LONGEST_CELL = 2.01
_MOSTLY_OWNED, _A_WHOLE_FRAME = 0.5, 0.99


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest())


def rank_of(seed: int, image_name: str, number: int) -> int:
    """Return a point's random rank. It depends on no other point, so more can come later."""
    return _digest("rank", seed, image_name, number) % RANKS


def open_area(
    size_wh: tuple[int, int],
    margin: float,
    zones: Iterable[tuple[float, float, float, float]] = (),
    within: Iterable[BaseGeometry] = (),
) -> BaseGeometry:
    """Return the part of an image that may get points, in pixels.

    `margin` and the `zones` (left, top, right, bottom) are in shares of the image. The shapes that
    it must lie `within` are in pixels.
    """
    width, height = size_wh
    left, top = round(margin * width), round(margin * height)
    area: BaseGeometry = shapely.box(left, top, width - left, height - top)
    for zone in zones:
        # A pixel more, since a point is stored by its pixel's corner.
        area -= shapely.box(*np.add(np.multiply(zone, size_wh * 2), (-1, -1, 1, 1)))
    for shape in within:
        area &= shape
    return area.buffer(0)


def place_points(
    area: BaseGeometry, count: int, design: PointDesign, seed: int, image_name: str
) -> Floats:
    """Return `count` whole pixels in the area, as rows of x and y in reading order.

    Every part of the area gets its share of them. An area that has no room for them gets none.
    """
    if area.area < count:
        return np.empty((0, 2))
    corner, far = np.floor(area.bounds[:2]), np.ceil(area.bounds[2:])
    size = far - corner
    share = area.area / size.prod()
    if share < _LEAST_SHARE:
        return np.empty((0, 2))
    random = np.random.default_rng(_digest("places", seed, image_name))
    shapely.prepare(area)
    tried = round(count / share)
    while tried <= 4 * count / share + 100:
        pixels = np.floor(corner + _in_unit_square(tried, size, design, random) * size)
        inside = pixels[shapely.contains_xy(area, *(pixels + 0.5).T)]
        if len(inside) >= count:
            kept: Floats = inside[np.sort(random.choice(len(inside), count, replace=False))]
            return kept
        tried += max(1, tried // 20)
    return np.empty((0, 2))


def _in_unit_square(
    count: int, size_wh: Floats, design: PointDesign, random: np.random.Generator
) -> Floats:
    in_row = _cells_in_rows(count, *size_wh)
    if design == PointDesign.RANDOM:
        points = random.random((count, 2))
        return points[np.lexsort((points[:, 0], np.floor(points[:, 1] * len(in_row))))]
    offsets = np.full((count, 2), 0.5) if design == PointDesign.GRID else random.random((count, 2))
    # A row with more cells is higher, so that all cells have the same area.
    cells, before = np.repeat(in_row, in_row), np.repeat(np.cumsum(in_row) - in_row, in_row)
    across = (np.arange(count) - before + offsets[:, 0]) / cells
    return np.column_stack([across, (before + offsets[:, 1] * cells) / count])


def _cells_in_rows(count: int, width: float, height: float) -> list[int]:
    """Share out the cells among rows, so that each cell is about square."""
    ideal = math.sqrt(count * height / width)

    def elongation(rows: int) -> float:
        return max(rows / ideal, ideal / rows) ** 2

    near = range(1, min(count, math.ceil(2 * ideal)) + 1)
    rows = min((each for each in near if count % each == 0), key=elongation)
    if elongation(rows) > _LONGEST_CELL:
        rows = min(near, key=elongation)
    return [count * (row + 1) // rows - count * row // rows for row in range(rows)]


def spaced_frames(owned_shares: Sequence[float]) -> list[bool]:
    """Choose frames along a path, so that each piece of seabed is in about one of them.

    Each frame owns a share of its seabed, and leaves the rest to those that overlap it. One that
    owns most is chosen, and of the others one whenever a whole frame's worth has gone by. So a
    place where the camera hovered weighs no more than any other.
    """
    chosen, passed = [], 0.0
    for share in owned_shares:
        passed += share
        chosen.append(share >= _MOSTLY_OWNED or passed >= _A_WHOLE_FRAME)
        if chosen[-1]:
            passed = 0.0 if share >= _MOSTLY_OWNED else max(passed - 1, 0.0)
    return chosen
