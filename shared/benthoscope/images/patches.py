"""The small pictures that a reviewer judges."""

import cv2
import numpy as np

from benthoscope.arrays import Pixels

PATCH_PX = 160
# Embedding models see a patch at this size. A larger one ranks little better, at a higher cost.
EMBEDDED_PX = 64
_SIDE_IN_RADII = 3.0
_MIN_SIDE_PX = 48.0
OUTSIDE = (24, 24, 24)


def patch_side(r: float) -> float:
    """The side, in image pixels, of the square that shows a circle with its surroundings."""
    return max(_SIDE_IN_RADII * r, _MIN_SIDE_PX)


def cut_patch(pixels: Pixels, x: float, y: float, side: float, size: int = PATCH_PX) -> Pixels:
    """The square centred on (x, y), dark where it leaves the image."""
    height, width = pixels.shape[:2]
    left, top = (
        min(max(int(x - side / 2) - 2, 0), width - 1),
        min(max(int(y - side / 2) - 2, 0), height - 1),
    )
    window = pixels[top : int(y + side / 2) + 3, left : int(x + side / 2) + 3]
    zoom = size / side
    # Resizing keeps thin arms from falling between the samples, and the warp only aligns.
    shape = np.array(window.shape[1::-1])
    resized = np.maximum(np.rint(shape * zoom), 1).astype(int)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    window = cv2.resize(window, resized.tolist(), interpolation=method)
    step = zoom * shape / resized
    shift = (np.array([left - x, top - y]) * zoom + size / 2) + step / 2 - 0.5
    matrix = np.column_stack([np.diag(step), shift])
    return cv2.warpAffine(window, matrix, (size, size), borderValue=OUTSIDE)
