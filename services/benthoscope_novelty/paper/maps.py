"""From the reconstruction error of every patch to the novelty map and its regions."""

from collections.abc import Callable

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.images.resample import rescale

# A tile has this many patches a side. Each is held as floats, so a whole image would not fit.
_TILE_PATCHES = 32
_OVERLAY_SIDE, _THRESHOLD_GREY = 1024, 170


def patch_errors(
    pixels: Pixels, side: int, stride: int, error: Callable[[Pixels], Floats]
) -> Floats:
    """Return one value for each patch that lies within the image, at every `stride` pixels."""
    step = _TILE_PATCHES * stride
    reach = step - stride + side
    tops, lefts = (range(0, length - side + 1, step) for length in pixels.shape[:2])
    return np.block([[error(pixels[y : y + reach, x : x + reach]) for x in lefts] for y in tops])


def novelty_map(errors: Floats, size_hw: tuple[int, int], side: int, stride: int) -> Floats:
    """Put each error at its patch's centre, interpolate, and sum over a box of a patch's size."""
    rim, (height, width) = side // 2, size_hw
    at_centres = np.zeros(size_hw, np.float32)
    at_centres[rim : height - rim, rim : width - rim] = cv2.warpAffine(
        errors,
        stride * np.eye(2, 3),
        (width - 2 * rim, height - 2 * rim),
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.boxFilter(
        at_centres, -1, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT
    )


def regions(novelty: Floats, threshold: float, min_side: float) -> Floats:
    """Return rows of x, y, r and summed novelty, best first. A circle fills the bounding square."""
    above = novelty > threshold
    count, components, stats, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8))
    corners, sizes = stats[1:, :2], stats[1:, 2:4]
    scores = np.bincount(components[above], novelty[above], count)[1:]
    radii = np.maximum(sizes.max(axis=1), min_side) / 2
    found: Floats = np.column_stack([corners + sizes / 2, radii, scores])
    return found.take(np.argsort(-scores, kind="stable"), axis=0)


def overlay(novelty: Floats, threshold: float) -> Pixels:
    small = rescale(novelty, min(1, _OVERLAY_SIDE / max(novelty.shape)))
    grey: Pixels = np.clip(small * _THRESHOLD_GREY / max(threshold, 1e-9), 0, 255).astype(np.uint8)
    return grey
