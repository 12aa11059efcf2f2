"""An image as square tiles at halving scales, so that a viewer loads only what it shows."""

from functools import cached_property

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.errors import NotFoundError
from benthoscope.images.contrast import boost, gain_for

TILE_PX = 512
_LIGHT_LEVEL = 3
_LIGHT_SIGMA = 8


class Pyramid:
    """Level 0 is the image. Each further level halves it, rounding up, until it fits one tile."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._levels = [pixels]
        while max(self._levels[-1].shape[:2]) > TILE_PX or len(self._levels) <= _LIGHT_LEVEL:
            self._levels.append(_halve(self._levels[-1]))

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def tile(self, level: int, column: int, row: int, boosted: bool) -> Pixels:
        """Tiles on the right and bottom edges are smaller than the others."""
        top, left = row * TILE_PX, column * TILE_PX
        pixels = self._levels[min(level, len(self._levels) - 1)]
        tile = pixels[top : top + TILE_PX, left : left + TILE_PX]
        if level >= len(self._levels) or not tile.size:
            raise NotFoundError("The image has no such tile")
        if not boosted:
            return tile
        # Lighting and gain come from the whole image, so that no seams show.
        light, gain = self._lighting
        step = 2.0 ** (level - _LIGHT_LEVEL)
        matrix = np.array(
            [[step, 0, (left + 0.5) * step - 0.5], [0, step, (top + 0.5) * step - 0.5]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        background = cv2.warpAffine(
            light, matrix, tile.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return boost(tile, background, gain)

    @cached_property
    def _lighting(self) -> tuple[Floats, float]:
        coarse = self._levels[_LIGHT_LEVEL].astype(np.float32)
        light = cv2.GaussianBlur(coarse, (0, 0), _LIGHT_SIGMA)
        sample = self.pixels[:: 2**_LIGHT_LEVEL, :: 2**_LIGHT_LEVEL]
        return light, gain_for(sample - light)


def _halve(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
