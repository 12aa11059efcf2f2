"""How much of an image is seabed, and not the black or transparent surround of it.

Stage I leaves a generous rim around the surround (`images.surround`). An area needs its true edge.
"""

import base64
import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.images.surround import BLACK

# A larger image is looked at in steps of several pixels.
_MOST_PIXELS = 4_000_000
# Video that was saved without stretching its range has this for black.
_VIDEO_BLACK = 16
# JPEG smears an edge over one block.
_SMEAR_PX = 8
# Surround runs along at least this share of the shorter side. An urchin at the edge does not.
_LEAST_CONTACT = 0.25
# As shares of the image: a hole in an image that has surround, and one in any other.
_SMALL_HOLE, _LARGE_HOLE = 0.0005, 0.05
# At a sharp edge the brightness rises by this many grey levels, and half of that rise is sudden.
_LEAST_RISE, _SUDDEN = 10, 0.5
# A shadow is not quite black. For each grey level in a patch, its edge must rise by so many more.
_RISE_PER_GREY = 8
# Of the largest piece of seabed. Anything smaller in the black is burnt-in text or noise.
_SPECK = 0.005
_LARGEST_ANIMAL_PX = 400
# Cells along each side of a stored map. Mosaics are few, and their seabed is a narrow strip.
_MAP_CELLS, _MOSAIC_MAP_CELLS = 64, 512
# A slanting edge is a flight of stairs on a map, which is straightened by this much.
_STAIRS_IN_CELLS = 0.75


def sampling_step(width: int, height: int) -> int:
    """Return how many pixels apart to sample. It is a power of two, as a mosaic's levels are."""
    return int(2 ** max(0, math.ceil(math.log2(width * height / _MOST_PIXELS) / 2)))


def find_seabed(pixels: Pixels, step: int = 1, transparent: Bools | None = None) -> Bools:
    """Return which pixels show seabed. The given ones are `step` pixels of the image apart.

    Black is surround if it ends at a sharp edge. Vignetting and unlit seabed fade instead.
    """
    if transparent is not None:
        pixels = np.where(transparent[..., None], np.uint8(0), pixels)
    seabed = ~_black_surround(np.ascontiguousarray(pixels), step)
    return seabed if transparent is None else seabed & ~transparent


def _black_surround(pixels: Pixels, step: int) -> Bools:
    surround = np.zeros(pixels.shape[:2], bool)
    for level in (0, _VIDEO_BLACK):
        black = cv2.inRange(pixels, (max(level - BLACK, 0),) * 3, (level + BLACK,) * 3)
        if black.all():
            return ~surround
        if cv2.countNonZero(black) > _SMALL_HOLE * black.size:
            brightness = cv2.subtract(
                cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.full_like(black, level)
            )
            surround |= _sharp_patches(black, brightness)
    return _without_specks(surround, step) if surround.any() else surround


def _sharp_patches(black: Pixels, brightness: Pixels) -> Bools:
    """Mark the patches of black that are placed like surround, and that end at a sharp edge."""
    solid = cv2.morphologyEx(black, cv2.MORPH_OPEN, _square(3))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    patches = np.asarray(labels, np.int32)
    border = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    at_border = np.bincount(border, minlength=count) >= _LEAST_CONTACT * min(black.shape)
    shares = stats[:, cv2.CC_STAT_AREA] / black.size
    at_border[0], shares[0] = False, 0
    is_large = at_border | (shares >= _LARGE_HOLE)
    if not is_large.any():
        return np.zeros(black.shape, bool)

    near = max(3, round(0.005 * math.sqrt(black.size))) | 1
    far = _square(2 * max(_SMEAR_PX + 2, 4 * near) + 1)
    smooth = cv2.medianBlur(brightness, 3)
    rise = cv2.dilate(smooth, far)
    sudden_rise = cv2.dilate(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _square(near)), far)
    rim = solid > cv2.erode(solid, _square(3))
    greys = np.bincount(patches.ravel(), brightness.ravel()) / stats[:, cv2.CC_STAT_AREA]
    least_rise = _LEAST_RISE + _RISE_PER_GREY * greys[patches[rim]]
    is_sharp = (rise[rim] >= least_rise) & (sudden_rise[rim] >= _SUDDEN * rise[rim])
    sharp_rim = np.bincount(patches[rim], is_sharp, minlength=count)
    has_edge = sharp_rim > np.bincount(patches[rim], minlength=count) / 2
    if not (is_large & has_edge).any():
        return np.zeros(black.shape, bool)

    surround = (has_edge & (is_large | (shares >= _SMALL_HOLE)))[patches]
    # What compression has smeared into the black is still far darker than the seabed beside it.
    is_dark = (brightness < rise / 3).astype(np.uint8) | surround
    grown = surround.astype(np.uint8)
    for _ in range(_SMEAR_PX):
        grown = cv2.dilate(grown, _square(3)) & is_dark
    with_smear: Bools = grown.astype(bool)
    return with_smear


def _without_specks(surround: Bools, step: int) -> Bools:
    count, pieces, stats, _ = cv2.connectedComponentsWithStats((~surround).astype(np.uint8))
    if count == 1:
        return surround
    longest = stats[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max()
    if longest < min(_LARGEST_ANIMAL_PX / step, max(surround.shape) / 4):
        # Black with only small things in it is dark water or unlit seabed, with animals.
        return np.zeros_like(surround)
    areas = stats[:, cv2.CC_STAT_AREA]
    is_speck = areas < _SPECK * areas[1:].max()
    with_specks: Bools = surround | is_speck[pieces]
    return with_specks


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def encode_map(seabed: Bools, is_mosaic: bool) -> str:
    """Return a coarse grid of each cell's share of seabed, as a PNG in Base64."""
    cells = _MOSAIC_MAP_CELLS if is_mosaic else _MAP_CELLS
    size = min(cells, seabed.shape[1]), min(cells, seabed.shape[0])
    shares = cv2.resize(seabed.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
    png = cv2.imencode(".png", shares, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1]
    return base64.b64encode(png.tobytes()).decode()


def _decode_map(encoded: str) -> Pixels:
    png = np.frombuffer(base64.b64decode(encoded), np.uint8)
    return np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE))


def shape_of_map(encoded: str) -> BaseGeometry:
    """Return the seabed of a stored map, in shares of the frame's width and height."""
    shares = _decode_map(encoded)
    return _shape_of_cells(shares.shape, (shares > np.iinfo(np.uint8).max // 2).tobytes())


@lru_cache(64)  # One camera's frames have much the same surround.
def _shape_of_cells(shape: tuple[int, int], is_seabed: bytes) -> BaseGeometry:
    height, width = shape
    cells = np.pad(np.frombuffer(is_seabed, np.int8).reshape(shape), ((0, 0), (1, 1)))
    rows, edges = np.nonzero(np.diff(cells))
    runs = shapely.box(edges[::2], rows[::2], edges[1::2], rows[::2] + 1)
    steps = shapely.union_all(runs).simplify(_STAIRS_IN_CELLS)
    return shapely.transform(steps, lambda points: points / (width, height))


class Zones:
    """Rectangles that are taken off every frame: left, top, right and bottom, in shares of it."""

    def __init__(self, boxes: Sequence[tuple[float, float, float, float]]) -> None:
        # The edges of all zones cut the frame into cells, each wholly in a zone or outside them.
        self._xs = np.unique([0, 1, *(edge for box in boxes for edge in box[::2])])
        self._ys = np.unique([0, 1, *(edge for box in boxes for edge in box[1::2])])
        self._is_outside = np.ones((len(self._ys) - 1, len(self._xs) - 1))
        for left, top, right, bottom in boxes:
            rows = slice(*np.searchsorted(self._ys, [top, bottom]))
            self._is_outside[rows, slice(*np.searchsorted(self._xs, [left, right]))] = 0
        self._weights: dict[tuple[int, ...], Floats] = {}
        self.share_outside = float(self._outside_by_cell((1, 1)).sum())

    def seabed_outside(self, encoded_map: str) -> float:
        """Return the share of the frame that is seabed and lies in no zone."""
        shares = _decode_map(encoded_map)
        return float((shares * self._outside_by_cell(shares.shape)).sum() / 255)

    def _outside_by_cell(self, shape: tuple[int, ...]) -> Floats:
        """Return, for an even grid over the frame, the area of each cell that no zone covers."""
        if shape not in self._weights:
            down, across = _shared_lengths(shape[0], self._ys), _shared_lengths(shape[1], self._xs)
            self._weights[shape] = down @ self._is_outside @ across.T
        return self._weights[shape]


def _shared_lengths(cells: int, edges: Floats) -> Floats:
    """Return the length that each even cell from 0 to 1 shares with each span between edges."""
    even = np.linspace(0, 1, cells + 1)[:, None]
    shared: Floats = np.minimum(even[1:], edges[1:]) - np.maximum(even[:-1], edges[:-1])
    return shared.clip(0)
