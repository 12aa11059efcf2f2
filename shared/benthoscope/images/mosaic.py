"""Images too large to decode whole. libvips cuts one into stored tiles, to be read by region."""

import math
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from cachetools import LRUCache, cachedmethod

from benthoscope.arrays import Pixels
from benthoscope.errors import NotFoundError, UnreadableImageError
from benthoscope.images.decoding import (
    MAX_SIDE,
    VIPS_OPTIONS,
    colours_of,
    decode,
    encode_jpeg,
    opened,
    stored_size,
    surplus_bits,
)
from benthoscope.images.pyramid import TILE_PX, Tiles, halve, level_count
from benthoscope.storage import ObjectStore

_QUALITY = 95
_CACHED_TILES = 64
_LOADERS = {"JPEG": "jpegload", "MPO": "jpegload", "PNG": "pngload", "TIFF": "tiffload"}


def cut_mosaic(path: Path, store: ObjectStore, key: str) -> Iterator[None]:
    """Store the tiles of every level, holding only a row of each. Yields after each row."""
    with opened(path) as header:
        width, height = stored_size(header)
    waiting: list[list[Pixels]] = [[] for _ in range(level_count(height, width))]
    rows_done = [0] * len(waiting)
    for top, read in zip(range(0, height, TILE_PX), _strips(path), strict=True):
        waiting[0].append(read)
        for level, strips in enumerate(waiting):
            if sum(map(len, strips)) == TILE_PX or (strips and top + TILE_PX >= height):
                strip = np.vstack(strips)
                strips.clear()
                _store_row(store, f"{key}/{level}", rows_done[level], strip)
                rows_done[level] += 1
                if level + 1 < len(waiting):
                    waiting[level + 1].append(halve(strip))
        yield


def _strips(path: Path) -> Iterator[Pixels]:
    with opened(path) as header:
        if header.format not in _LOADERS or max(header.size) > MAX_SIDE:
            raise UnreadableImageError(
                f"a mosaic must be a JPEG, PNG or TIFF, with sides of {MAX_SIDE:,} px at most"
            )
        image = _as_rgb(path, _LOADERS[header.format])
        reader = pyvips.Region.new(image)
        for top in range(0, image.height, TILE_PX):
            height = min(TILE_PX, image.height - top)
            data = reader.fetch(0, top, image.width, height)
            yield np.frombuffer(data, np.uint8).reshape(height, image.width, 3)


def _as_rgb(path: Path, loader: str) -> Any:
    def load() -> Any:
        return getattr(pyvips.Image, loader)(str(path), **VIPS_OPTIONS)

    loaded = load()
    image = colours_of(loaded)
    if image.format == "ushort":
        image = image >> surplus_bits(colours_of(load()).max())
    if loaded.interpretation != "cmyk" and loaded.bands in (2, 4):
        # Where a mosaic is transparent, there is no seabed.
        image = (loaded[loaded.bands - 1] == 0).ifthenelse(0, image)
    return image.cast("uchar")


def _store_row(store: ObjectStore, key: str, row: int, strip: Pixels) -> None:
    for column, left in enumerate(range(0, strip.shape[1], TILE_PX)):
        tile = strip[:, left : left + TILE_PX]
        store.put(f"{key}/{row}-{column}.jpg", encode_jpeg(tile, _QUALITY) if tile.any() else b"")


class Mosaic(Tiles):
    """A mosaic in the object store, which can be sliced like an array of pixels."""

    def __init__(self, store: ObjectStore, key: str, height: int, width: int) -> None:
        super().__init__(height, width)
        self._store, self._key = store, key
        self._decoded: LRUCache[Any, Pixels] = LRUCache(_CACHED_TILES)
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return _CACHED_TILES * TILE_PX**2 * 3

    def window(self, level: int, rows: slice, columns: slice) -> Pixels:
        height, width = self.size_at(level)
        (top, bottom, _), (left, right, _) = rows.indices(height), columns.indices(width)
        pixels = np.zeros((max(bottom - top, 0), max(right - left, 0), 3), np.uint8)
        for row in range(top // TILE_PX, math.ceil(bottom / TILE_PX)):
            for column in range(left // TILE_PX, math.ceil(right / TILE_PX)):
                y, x = row * TILE_PX - top, column * TILE_PX - left
                piece = self._tile(level, row, column)[
                    max(-y, 0) : pixels.shape[0] - y, max(-x, 0) : pixels.shape[1] - x
                ]
                pixels[max(y, 0) :, max(x, 0) :][: piece.shape[0], : piece.shape[1]] = piece
        return pixels

    @cachedmethod(lambda self: self._decoded, lock=lambda self: self._lock)
    def _tile(self, level: int, row: int, column: int) -> Pixels:
        """Return a decoded tile. A tile that is all black is stored, and returned, empty."""
        try:
            data = self._store.get(f"{self._key}/{level}/{row}-{column}.jpg")
        except NotFoundError as error:
            raise UnreadableImageError("its tiles are gone") from error
        return decode(data) if data else np.zeros((0, 0, 3), np.uint8)
