"""How far the seabed moves between small pictures of a video that are a moment apart.

Each of nine cells of the picture is measured by itself. Open water, a dark corner or a part of the
vehicle then spoils only its own cells, and the near edge of an oblique view keeps its higher speed.
"""

from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Pixels

SIDE_PX = 320
CELLS = 9
_CELLS_A_SIDE, _POINTS_A_SIDE = 3, 4  # of the picture, and of a cell
# Where the points lie along a side, as shares of it, with a row for each cell.
_STEPS = np.linspace(0, 1, _CELLS_A_SIDE * _POINTS_A_SIDE + 2)[1:-1].reshape(_CELLS_A_SIDE, -1)
_WINDOW_PX, _LEVELS = 15, 3
_GREY, _CONTRAST = 128, 30
_NOISE = 0.3  # grey levels
# The mean difference between two windows that show the same. Unrelated ones have about 40.
_MOST_DIFFERENCE = 17
_FEWEST_POINTS = 5  # that move alike in a cell
_TOLERANCE_PX, _TOLERANCE_SHARE = 0.7, 0.25
# A few cells that stand still may show only the vehicle, lasers or text.
_FEWEST_CELLS_IF_STILL, _FEWEST_CELLS_IF_MOVING, _MOVING_PX = 5, 2, 0.5
# What has come or gone must be this much lighter or darker, and wider than marine snow.
_CHANGE_LEVELS, _CHANGE_PX = 14, 7


class Glimpse(NamedTuple):
    grey: Pixels  # at most `SIDE_PX` long
    texture: Pixels  # the same, evenly lit


def glimpse_of(grey: Pixels) -> Glimpse:
    levels = grey.astype(np.float32)
    detail = cv2.GaussianBlur(levels, (0, 0), 0.8) - cv2.blur(levels, (15, 15))
    even = detail / (cv2.blur(abs(detail), (15, 15)) + _NOISE)
    return Glimpse(grey, np.clip(_GREY + _CONTRAST * even, 0, 255).astype(np.uint8))


def shifts(earlier: Glimpse, later: Glimpse, expected: Floats) -> Floats | None:
    """Return each cell's shift, in shares of the width and height, or None if nothing tells.

    The search begins at the `expected` shifts, and then at rest.
    """
    size = np.array(later.grey.shape[::-1])
    for start in (expected, np.zeros_like(expected)):
        points, ends, is_found = _follow(earlier, later, start * size)
        cells = [_common(*each) for each in zip(ends - points, is_found, strict=True)]
        known = np.reshape([cell for cell in cells if cell is not None], (-1, 2))
        moving = (np.hypot(*known.T) > _MOVING_PX).sum()
        if len(known) >= _FEWEST_CELLS_IF_STILL or moving >= _FEWEST_CELLS_IF_MOVING:
            usual = np.median(known, axis=0)
            return np.asarray([usual if cell is None else cell for cell in cells] / size)
    return None


def matrix_of(cell_shifts: Floats) -> Floats | None:
    """Return the affine motion that most cells' shifts fit, in shares of the width and height."""
    middles = _STEPS.mean(axis=1)
    centres = np.stack(np.meshgrid(middles, middles), -1).reshape(CELLS, 2)
    fitted = cv2.estimateAffine2D(centres, centres + cell_shifts, method=cv2.LMEDS)[0]
    return None if fitted is None else np.vstack([fitted, [0, 0, 1]])


def has_changed(earlier: Glimpse, later: Glimpse) -> bool:
    """Return whether something has come, gone or moved in front of a camera that only drifts."""
    points, ends, is_found = _follow(earlier, later, np.zeros((CELLS, 2)))
    views = [earlier.grey]  # The vehicle's own parts stay where they were.
    if is_found.sum() >= _FEWEST_POINTS:
        drift = cv2.estimateAffine2D(points[is_found], ends[is_found], method=cv2.LMEDS)[0]
        if drift is not None:
            size = later.grey.shape[::-1]
            views.append(cv2.warpAffine(earlier.grey, drift, size, borderMode=cv2.BORDER_REPLICATE))
    differences = [later.grey.astype(np.float32) - view for view in views]
    # The median is what the exposure has changed by.
    least = np.min([abs(each - np.median(each)) for each in differences], axis=0)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_CHANGE_PX, _CHANGE_PX))
    return bool(cv2.erode(least, disc, borderValue=(0,)).max() > _CHANGE_LEVELS)


def _follow(earlier: Glimpse, later: Glimpse, start_px: Floats) -> tuple[Floats, Floats, Bools]:
    """Return a grid of points, where they have gone, and which were found, a row for each cell."""
    height, width = earlier.grey.shape
    xs, ys = np.broadcast_arrays(_STEPS[:, None, :], _STEPS[:, None, :, None])
    points = np.stack([xs * width, ys * height], -1).reshape(CELLS, -1, 2).astype(np.float32)
    ends, status, differences = cv2.calcOpticalFlowPyrLK(
        earlier.texture,
        later.texture,
        points.reshape(-1, 2),
        (points + start_px[:, None]).astype(np.float32).reshape(-1, 2),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=0.01,
    )
    is_found = (status > 0) & (differences < _MOST_DIFFERENCE)
    return points, ends.reshape(points.shape), is_found.reshape(CELLS, -1)


def _common(moves: Floats, is_found: Bools) -> Floats | None:
    """Return the shift that a cell's points agree on. Specks of snow each have their own."""
    if is_found.sum() < _FEWEST_POINTS:
        return None
    median = np.median(moves[is_found], axis=0)
    tolerance = _TOLERANCE_PX + _TOLERANCE_SHARE * np.hypot(*median)
    agree = np.hypot(*(moves[is_found] - median).T) < tolerance
    return median if agree.sum() >= _FEWEST_POINTS else None
