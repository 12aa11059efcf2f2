"""The cells of a substrate map: an even grid over an image, numbered row by row."""

import math
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from benthoscope.arrays import Bools, Floats
from benthoscope.geometry.homographies import carry_points

# Each cell costs as much to describe as a sample point. Stored maps depend on these numbers.
_USUAL_CELLS = 64
# A mosaic gets more cells than that, until they are this wide or this many.
_WIDEST_PX, _MOST_CELLS = 1024, 256


class CellGrid:
    """Nearly square cells that fill an image."""

    def __init__(self, width: int, height: int) -> None:
        cells = min(max(width * height / _WIDEST_PX**2, _USUAL_CELLS), _MOST_CELLS)
        side = max(math.sqrt(width * height / cells), max(width, height) / cells)
        self.columns, self.rows = (max(round(length / side), 1) for length in (width, height))
        self._cell_wh = np.array([width / self.columns, height / self.rows])

    def __len__(self) -> int:
        return self.columns * self.rows

    @cached_property
    def centres(self) -> Floats:
        """Shaped (cells, 2), in pixels."""
        rows, columns = np.divmod(np.arange(len(self)), self.columns)
        return np.asarray((np.column_stack([columns, rows]) + 0.5) * self._cell_wh)

    def cell_at(self, x: float, y: float) -> int:
        """A place beyond the image's edge gets the nearest cell."""
        width, height = self._cell_wh.tolist()
        column = min(max(int(x / width), 0), self.columns - 1)
        return min(max(int(y / height), 0), self.rows - 1) * self.columns + column

    def nearest_cell(self, x: float, y: float, allowed: Bools) -> int:
        """Return the cell at this place if it is allowed, and otherwise the nearest that is."""
        if allowed[cell := self.cell_at(x, y)]:
            return cell
        return int(np.where(allowed, np.hypot(*(self.centres - (x, y)).T), np.inf).argmin())

    def shares_of(self, shape: BaseGeometry, to_metres: Floats | None = None) -> Floats:
        """Return the share of a shape's area that lies in each cell. They add up to 1.

        The shape is in pixels. With `to_metres`, areas are those on the seabed.
        """
        boxes = self._boxes
        shapely.prepare(shape)
        # Cutting is slow, and only the cells on the shape's edge need it.
        is_inside = shapely.covers(shape, boxes)
        is_cut = shapely.intersects(shape, boxes) & ~is_inside
        pieces = boxes.copy()
        pieces[~is_inside] = shapely.Polygon()
        pieces[is_cut] = shapely.intersection(boxes[is_cut], shape)
        if to_metres is not None:
            pieces = shapely.transform(pieces, lambda points: carry_points(to_metres, points))
        areas = shapely.area(pieces)
        # A frame may count as a sliver that is too thin for its stored outline.
        return np.asarray(areas / areas.sum() if areas.any() else np.full(len(self), 1 / len(self)))

    @cached_property
    def _boxes(self) -> NDArray[np.object_]:
        half = self._cell_wh / 2
        return np.asarray(shapely.box(*(self.centres - half).T, *(self.centres + half).T))


@lru_cache(64)
def grid_of(width: int, height: int) -> CellGrid:
    return CellGrid(width, height)
