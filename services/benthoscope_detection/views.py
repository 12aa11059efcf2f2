"""What a classifier's embedder is shown of a region, of a sample point, or of a whole image."""

import math

import cv2
import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.cover.context import context_px
from benthoscope.images.parts import Picture
from benthoscope.images.patches import cut_patch
from benthoscope.images.pyramid import Tiles, level_count
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import Crop

_MIN_SIDE_PX = 20
_BOX_MARGIN, _WIDER = 1.1, 1.6
_THINNEST = 1 / 3


def views_of(picture: Picture, crop: Crop, embedder: Embedder) -> Pixels:
    """Return the crop's views, as (views, side, side, 3).

    The first is its box, squeezed into a square. DINOv2 is also shown a wider square.
    """
    side = embedder.spec.side_px
    if embedder == Embedder.IMAGES:
        return whole_view(picture, side)
    if embedder == Embedder.POINTS:
        return _point_view(picture, crop.circle.x, crop.circle.y, side)
    circle, box = crop.circle, crop.box
    extent = np.array([box.width, box.height] if crop.HasField("box") else [2 * circle.r] * 2)
    longest = max(float(extent.max()), _MIN_SIDE_PX)
    square = cut_patch(picture, circle.x, circle.y, longest * _BOX_MARGIN, 2 * side)
    across, down = np.rint(side * (1 - np.maximum(extent / longest, _THINNEST))).astype(int)
    views = [_squeezed(square[down : 2 * side - down, across : 2 * side - across], side)]
    if embedder == Embedder.REGIONS:
        views.append(cut_patch(picture, circle.x, circle.y, longest * _WIDER, side))
    return np.stack(views)


def whole_view(picture: Picture, side: int) -> Pixels:
    """Return the whole image as one square view. A mosaic is read from a smaller level."""
    if isinstance(picture, Tiles):
        height, width = picture.shape[:2]
        level = min(int(math.log2(max(height, width) / (4 * side))), level_count(height, width) - 1)
        rows, columns = picture.size_at(level)
        picture = picture.window(level, slice(0, rows), slice(0, columns))
    return _squeezed(picture[:, :], side)[None]


def _point_view(picture: Picture, x: float, y: float, side: int) -> Pixels:
    """Return the square around a point. It is mirrored at the image's edge, to keep its texture."""
    height, width = picture.shape[:2]
    size = context_px(width, height)
    top, left = int(min(y, height - 1)) - size // 2, int(min(x, width - 1)) - size // 2
    window = picture[max(top, 0) : top + size, max(left, 0) : left + size]
    above, before = max(-top, 0), max(-left, 0)
    below, after = size - above - window.shape[0], size - before - window.shape[1]
    square = cv2.copyMakeBorder(window, above, below, before, after, cv2.BORDER_REFLECT)
    return _squeezed(square, side)[None]


def _squeezed(pixels: Pixels, side: int) -> Pixels:
    method = cv2.INTER_AREA if min(pixels.shape[:2]) >= side else cv2.INTER_LINEAR
    return cv2.resize(pixels, (side, side), interpolation=method)
