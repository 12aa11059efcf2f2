"""How the seabed has moved between two frames, from features that both show.

Lasers, text and parts of the vehicle match in every pair of frames. What tells the seabed from them
is that its matches are spread over the whole of the overlap that they claim.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.ecology.track import NEIGHBOURS, Motion

_SIDE_PX = 480
_FEATURES, _PATCH_PX = 1200, 31
_CELL_PX = 40
_RATIO = 0.85
_TOLERANCE_PX = 4
_MOST_ZOOM = 1.6
_FEWEST_MATCHES, _FEWEST_CELLS, _LEAST_COVER = 10, 5, 0.2
_TRIES = 3


class Features(NamedTuple):
    places: Floats  # complex, in pixels from the centre of the reduced image
    descriptors: Pixels
    size_wh: tuple[int, int]


def reduced(pixels: Pixels, side_px: int) -> Pixels:
    """At most so long on its longer side."""
    height, width = pixels.shape[:2]
    if (zoom := side_px / max(height, width)) >= 1:
        return pixels
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def features_of(pixels: Pixels) -> Features:
    grey = reduced(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), _SIDE_PX).astype(np.float32)
    height, width = grey.shape
    # Even contrast everywhere, or the dark corners would have no features and the text most.
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (15, 15))
    contrast = cv2.blur(abs(detail), (31, 31)) + 0.2
    even = np.clip(128 + 30 * detail / contrast, 0, 255).astype(np.uint8)
    # A narrow overlap lies at the edge, where ORB does not look.
    margin = _PATCH_PX // 2
    padded = cv2.copyMakeBorder(even, *4 * [margin], cv2.BORDER_CONSTANT, value=(128,))
    orb = cv2.ORB.create(_FEATURES, nlevels=3, edgeThreshold=margin + 6, patchSize=_PATCH_PX)
    points = orb.detect(padded)
    # Mud has no direction to go by, and neighbours are turned little.
    for point in points:
        point.angle = 0
    points, descriptors = orb.compute(padded, points)
    centre = complex(width - 1, height - 1) / 2 + margin * (1 + 1j)
    places = np.array([complex(*point.pt) - centre for point in points], np.complex64)
    return Features(places, descriptors, (width, height))


def register(earlier: Features, later: Features) -> Motion | None:
    """None unless the two show the same seabed."""
    if min(len(earlier.places), len(later.places)) < _FEWEST_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(later.descriptors, earlier.descriptors, 2)
    matches = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    before = earlier.places[[match.trainIdx for match in matches]]
    after = later.places[[match.queryIdx for match in matches]]
    # The motion with the most matches may be that of the vehicle, a fish or a cloud.
    best, most_cells = None, _FEWEST_CELLS - 1
    for _ in range(_TRIES):
        if len(before) < _FEWEST_MATCHES:
            break
        matrix, agreeing = cv2.estimateAffinePartial2D(
            _xy(before), _xy(after), ransacReprojThreshold=_TOLERANCE_PX
        )
        if matrix is None or agreeing.sum() < _FEWEST_MATCHES:
            break
        agree = agreeing.ravel() > 0
        motion = Motion(complex(*matrix[:, 0]), complex(*matrix[:, 2]))
        if 1 / _MOST_ZOOM < abs(motion.turn) < _MOST_ZOOM:
            cells = min(_cells(before[agree]), _cells(after[agree]))
            if cells > most_cells and cells >= _LEAST_COVER * _shared_cells(motion, earlier, later):
                best, most_cells = motion, cells
        before, after = before[~agree], after[~agree]
    if best is None:
        return None
    width = later.size_wh[0]
    return Motion(best.turn * earlier.size_wh[0] / width, best.shift / width)


def _xy(places: Floats) -> Floats:
    return np.column_stack([places.real, places.imag])


def _cells(places: Floats) -> int:
    return len(np.unique(np.round(places / _CELL_PX)))


def _shared_cells(motion: Motion, earlier: Features, later: Features) -> int:
    moved = motion.turn * earlier.places + motion.shift
    return _cells(moved[(2 * abs(_xy(moved)) < later.size_wh).all(1)])


class Follower:
    """Takes frames in the order of the track, and keeps the features of the last few."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, Features | None, set[int]]] = deque(maxlen=NEIGHBOURS)

    def remember(self, frame_id: int, features: Features | None) -> None:
        self._recent.append((frame_id, features, set()))

    def follow(self, frame_id: int, features: Features | None) -> dict[int, Motion]:
        """The motions from earlier frames, without those that follow from the others."""
        motions, reached = {}, set()
        for earlier_id, earlier, linked in reversed(self._recent):
            is_open = earlier_id not in reached
            if is_open and features and earlier and (motion := register(earlier, features)):
                motions[earlier_id] = motion
                reached.add(earlier_id)
            if earlier_id in reached:
                reached |= linked
        self._recent.append((frame_id, features, set(motions)))
        return motions
