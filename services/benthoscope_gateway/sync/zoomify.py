"""An image from its Zoomify tiles, for one whose original a server does not hand out."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyvips

from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import MAX_PIXELS, MAX_SIDE, decode, opened

_TILE, _TILES_IN_A_GROUP = 256, 256


def join_tiles(fetch: Callable[[str], bytes], width: int, height: int, path: Path) -> None:
    """Write a TIFF. `fetch` takes a tile's path within the image's folder."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise UnreadableImageError(f"{width} x {height} is over the limit for a mosaic")
    grids = [(math.ceil(width / _TILE), math.ceil(height / _TILE))]
    while max(grids[-1]) > 1:
        grids.append((math.ceil(grids[-1][0] / 2), math.ceil(grids[-1][1] / 2)))
    columns, rows = grids[0]
    # Tiles are numbered through all levels, starting with the coarsest.
    coarser_tiles = sum(across * down for across, down in grids[1:])
    raw = path.with_suffix(".raw")
    with raw.open("wb") as file:
        for row in range(rows):
            strip = np.empty((min(_TILE, height - row * _TILE), width, 3), np.uint8)
            for column in range(columns):
                group = (coarser_tiles + row * columns + column) // _TILES_IN_A_GROUP
                data = fetch(f"TileGroup{group}/{len(grids) - 1}-{column}-{row}.jpg")
                window = strip[:, column * _TILE : (column + 1) * _TILE]
                with opened(data) as tile:
                    if tile.size != (window.shape[1], window.shape[0]):
                        raise UnreadableImageError("its tiles do not fit together")
                window[:] = decode(data)
            file.write(strip.data)
    joined = pyvips.Image.rawload(str(raw), width, height, 3).copy(interpretation="srgb")
    joined.tiffsave(str(path), tile=True, compression="deflate", bigtiff=True)
