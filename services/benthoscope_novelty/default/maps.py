"""Novelty maps: the background model's error over an image pyramid."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.geometry.tiles import tiles
from benthoscope.images.resample import pad_to_multiple, rescale
from benthoscope.images.surround import stretched

# Maps a tile and its pyramid level to the log error of each cell.
ErrorModel = Callable[[Pixels, int], Floats]

CELL = 4
# The radius that an octave responds to best, in that octave's own pixels.
OCTAVE_RADIUS = 20.0
# An octave's own level shows thin arms, but also most of the sensor's noise.
_FINE_SHARE = 0.4
_TILE_SIZE, _MARGIN, _ALIGN = 1536, 72, 8
_OVERLAY_SIDE = 1024
_FAINT, _GLARING = 0.4, 2.5


@dataclass(frozen=True)
class SizeRange:
    """The diameters of interest, in pixels. Each octave covers twice the size of the one before."""

    smallest_px: float
    largest_px: float

    @property
    def octave_scales(self) -> list[float]:
        first = max(-1, math.floor(math.log2(self.smallest_px / OCTAVE_RADIUS)))
        last = max(first, math.floor(math.log2(self.largest_px / (2 * OCTAVE_RADIUS))))
        return [0.5**octave for octave in range(first, last + 1)]


def pyramid(pixels: Pixels, sizes: SizeRange) -> Iterator[Pixels]:
    """Yield a level for each octave, and one more, since an octave also reads the next level."""
    level = rescale(pixels, sizes.octave_scales[0])
    yield level
    for _ in sizes.octave_scales:
        level = rescale(level, 0.5)
        yield level


def novelty_maps(
    pixels: Pixels, sizes: SizeRange, error: ErrorModel, surround: Bools | None = None
) -> list[Floats]:
    """Return a map for each octave, with a value for each CELL x CELL pixels. Plain seabed is 0."""
    levels = [
        _centred(_level_map(image, level, error), surround)
        for level, image in enumerate(pyramid(pixels, sizes))
    ]
    maps = []
    for fine, coarse in pairwise(levels):
        enlarged = cv2.resize(np.pad(coarse, ((0, 1), (0, 1)), "edge"), None, fx=2, fy=2)
        maps.append(
            _FINE_SHARE * fine + (1 - _FINE_SHARE) * enlarged[: fine.shape[0], : fine.shape[1]]
        )
    return maps


def overlay(maps: list[Floats]) -> Pixels:
    """Return the highest novelty of any octave as a grey picture, on one scale for all images."""
    finest = rescale(maps[0], min(1, _OVERLAY_SIDE / max(maps[0].shape)))
    highest = np.max([cv2.resize(novelty, finest.shape[::-1]) for novelty in maps], axis=0)
    brightness = (cv2.GaussianBlur(highest, (0, 0), 1) - _FAINT) / (_GLARING - _FAINT)
    grey: Pixels = (np.clip(brightness, 0, 1) * 255).astype(np.uint8)
    return grey


def _level_map(pixels: Pixels, level: int, error: ErrorModel) -> Floats:
    height, width = pixels.shape[:2]
    cells = np.empty((math.ceil(height / CELL), math.ceil(width / CELL)), np.float32)
    for rows, columns in tiles(height, width, _TILE_SIZE, _MARGIN, _ALIGN):
        tile = error(pad_to_multiple(pixels[rows.window, columns.window], _ALIGN), level)
        core = cells[
            rows.core_start // CELL : math.ceil(rows.core_stop / CELL),
            columns.core_start // CELL : math.ceil(columns.core_stop / CELL),
        ]
        top, left = ((span.core_start - span.start) // CELL for span in (rows, columns))
        core[:] = tile[top : top + core.shape[0], left : left + core.shape[1]]
    return cells


def _centred(cells: Floats, surround: Bools | None) -> Floats:
    if surround is None:
        cells -= np.median(cells[::2, ::2])
        return cells
    outside = stretched(surround, cells.shape)
    median = 0 if outside.all() else np.median(cells[~outside])
    return np.where(outside, 0, cells - median)
