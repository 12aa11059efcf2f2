"""An image as square tiles at halving scales, so that a viewer loads only what it shows."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.errors import NotFoundError
from benthoscope.images.contrast import boost, gain_for
from benthoscope.images.surround import BLACK

TILE_PX = 512
_LIGHT_LEVEL = 3
_LIGHT_SIGMA = 8
_GAIN_SAMPLES, _GAIN_WINDOW = 6, 128


def level_count(height: int, width: int) -> int:
    return 1 + max(_LIGHT_LEVEL, math.ceil(math.log2(max(height, width) / TILE_PX)))


class Tiles(ABC):
    """Level 0 is the image. Each further level halves it, rounding up, until it fits one tile."""

    def __init__(self, height: int, width: int) -> None:
        self.shape = height, width, 3

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    @abstractmethod
    def window(self, level: int, rows: slice, columns: slice) -> Pixels: ...

    def __getitem__(self, slices: tuple[slice, slice]) -> Pixels:
        return self.window(0, *slices)

    def size_at(self, level: int) -> tuple[int, int]:
        """Return the height and width at a level."""
        return math.ceil(self.shape[0] / 2**level), math.ceil(self.shape[1] / 2**level)

    def tile(self, level: int, column: int, row: int, boosted: bool) -> Pixels:
        """Return one tile. Those on the right and bottom edges are smaller than the others."""
        top, left = row * TILE_PX, column * TILE_PX
        height, width = self.size_at(level) if level < level_count(*self.shape[:2]) else (0, 0)
        if top >= height or left >= width:
            raise NotFoundError("The image has no such tile")
        tile = self.window(level, slice(top, top + TILE_PX), slice(left, left + TILE_PX))
        return boost(tile, self._light(level, top, left, tile), self._gain) if boosted else tile

    def _light(self, level: int, top: int, left: int, tile: Pixels) -> Floats:
        """Return the lighting under a tile, blurred from well beyond it so that no seams show."""
        source = max(level, _LIGHT_LEVEL)
        step, sigma = 2.0 ** (level - source), max(_LIGHT_SIGMA >> (source - _LIGHT_LEVEL), 2)
        y, x = (max(int(start * step) - 4 * sigma, 0) for start in (top, left))
        side = int(TILE_PX * step) + 8 * sigma + 2
        coarse = self.window(source, slice(y, y + side), slice(x, x + side))
        light = cv2.GaussianBlur(coarse.astype(np.float32), (0, 0), sigma)
        across, down = (left + 0.5) * step - 0.5 - x, (top + 0.5) * step - 0.5 - y
        return cv2.warpAffine(
            light,
            np.array([[step, 0, across], [0, step, down]]),
            tile.shape[1::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    @cached_property
    def _gain(self) -> float:
        """The contrast gain for the whole image, estimated from windows spread over it."""
        tops, lefts = (
            np.linspace(0, max(side - _GAIN_WINDOW, 0), _GAIN_SAMPLES, dtype=int).tolist()
            for side in self.shape[:2]
        )
        deviations = []
        for top in set(tops):
            for left in set(lefts):
                window = self[top : top + _GAIN_WINDOW, left : left + _GAIN_WINDOW]
                lit = window.max(axis=2) > BLACK
                deviations.append((window - self._light(0, top, left, window))[lit])
        return gain_for(np.concatenate([*deviations, np.zeros((1, 3))]))


class Pyramid(Tiles):
    """The levels of an image that is held in memory."""

    def __init__(self, pixels: Pixels) -> None:
        super().__init__(*pixels.shape[:2])
        self._levels = [pixels]
        for _ in range(level_count(*pixels.shape[:2]) - 1):
            self._levels.append(halve(self._levels[-1]))

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def window(self, level: int, rows: slice, columns: slice) -> Pixels:
        return self._levels[level][rows, columns]


def halve(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
