"""How the seabed has moved between two frames, from features that both show.

Matching features suggest motions. Lasers, text and parts of the vehicle match in every pair of
frames, so a motion counts only if tiles all over the overlap that it claims look alike.
"""

from collections import deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.ecology.track import NEIGHBOURS, Motion

_SIDE_PX = 480
_GREY = 128
_FEATURES, _PATCH_PX = 1200, 31
_RATIO, _FEWEST_MATCHES, _TRIES = 0.9, 5, 4
_TOLERANCE_PX = 6
_MOST_ZOOM = 1.6
_TILE_PX, _SLACK_PX, _MOST_TILES = 28, 8, 10  # along a side
_LEAST_LIKENESS, _FEWEST_TILES, _LEAST_COVER = 0.4, 6, 0.3


class Features(NamedTuple):
    texture: Pixels  # reduced, grey and evenly lit
    places: Floats
    descriptors: Pixels


def reduced(pixels: Pixels, side_px: int) -> Pixels:
    """At most so long on its longer side."""
    height, width = pixels.shape[:2]
    if (zoom := side_px / max(height, width)) >= 1:
        return pixels
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def features_of(pixels: Pixels) -> Features:
    grey = reduced(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), _SIDE_PX).astype(np.float32)
    # Even contrast everywhere, or the dark corners would have no features and the text most.
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (15, 15))
    contrast = cv2.blur(abs(detail), (31, 31)) + 0.2
    even = np.clip(_GREY + 30 * detail / contrast, 0, 255).astype(np.uint8)
    # A narrow overlap lies at the edge, where ORB does not look.
    margin = _PATCH_PX // 2
    padded = np.pad(even, margin, constant_values=_GREY)
    orb = cv2.ORB.create(_FEATURES, nlevels=3, edgeThreshold=margin + 6, patchSize=_PATCH_PX)
    points = orb.detect(padded)
    # Mud has no direction to go by, and neighbours are turned little.
    for point in points:
        point.angle = 0
    points, descriptors = orb.compute(padded, points)
    places = np.array([point.pt for point in points], np.float32) - margin
    return Features(even, places, descriptors)


def register(earlier: Features, later: Features) -> Motion | None:
    """None unless the two show the same seabed."""
    best, most_tiles = None, _FEWEST_TILES - 1
    for guess in _guesses(earlier, later):
        before, after, tiles = _compare_tiles(earlier.texture, later.texture, guess)
        fit, agree = _fit(before, after)
        if fit is not None and agree.sum() > max(most_tiles, _LEAST_COVER * tiles):
            best, most_tiles = fit, agree.sum()
            if most_tiles > tiles / 2:
                break
    if best is None:
        return None
    turn, shift = complex(*best[:, 0]), complex(*best[:, 2])
    start, end = (complex(*np.subtract(f.texture.shape[::-1], 1)) / 2 for f in (earlier, later))
    earlier_width, width = earlier.texture.shape[1], later.texture.shape[1]
    return Motion(turn * earlier_width / width, (turn * start + shift - end) / width)


def _guesses(earlier: Features, later: Features) -> Iterator[Floats]:
    """Several, since the motion with the most matches may be that of the vehicle or a fish."""
    if min(len(earlier.places), len(later.places)) < _FEWEST_MATCHES:
        return
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(later.descriptors, earlier.descriptors, 2)
    matches = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    before = earlier.places[[match.trainIdx for match in matches]]
    after = later.places[[match.queryIdx for match in matches]]
    for _ in range(_TRIES):
        guess, agree = _fit(before, after)
        if agree.sum() < _FEWEST_MATCHES:
            return
        if guess is not None:
            yield guess
        before, after = before[~agree], after[~agree]


def _fit(before: Floats, after: Floats) -> tuple[Floats | None, Bools]:
    """A shift, turn and zoom as a matrix, if it is plausible, and the places that agree with it."""
    if len(before) < 2:
        return None, np.zeros(len(before), bool)
    matrix, agree = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=_TOLERANCE_PX)
    is_plausible = matrix is not None and 1 / _MOST_ZOOM < np.hypot(*matrix[:, 0]) < _MOST_ZOOM
    return matrix if is_plausible else None, agree.ravel() > 0


def _compare_tiles(earlier: Pixels, later: Pixels, guess: Floats) -> tuple[Floats, Floats, int]:
    """Where in each image lie the tiles that look alike, and how many the overlap has in all."""
    size, side, slack = later.shape[::-1], _TILE_PX, _SLACK_PX
    moved = cv2.warpAffine(earlier, guess, size)
    covered = cv2.warpAffine(np.ones_like(earlier), guess, size, flags=cv2.INTER_NEAREST)
    left, top, width, height = cv2.boundingRect(covered)
    padded = np.pad(later, slack, constant_values=_GREY)
    starts, ends, tiles = [], [], 0
    for y, x in product(_tile_starts(top, height), _tile_starts(left, width)):
        if covered[y : y + side, x : x + side].mean() < 0.9:
            continue
        tiles += 1
        around = padded[y : y + side + 2 * slack, x : x + side + 2 * slack]
        tile = moved[y : y + side, x : x + side]
        _, likeness, _, (dx, dy) = cv2.minMaxLoc(
            cv2.matchTemplate(around, tile, cv2.TM_CCOEFF_NORMED)
        )
        if likeness > _LEAST_LIKENESS and tile.std() > 1:
            starts.append((x, y, 1))
            ends.append((x + dx - slack, y + dy - slack))
    centres = np.reshape(starts, (-1, 3)) + np.array([side / 2, side / 2, 0])
    before = centres @ cv2.invertAffineTransform(guess).T
    return before, np.reshape(ends, (-1, 2)) + side / 2, tiles


def _tile_starts(start: int, length: int) -> list[int]:
    starts = np.linspace(start, start + length - _TILE_PX, min(length // _TILE_PX, _MOST_TILES))
    return [int(each) for each in starts]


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
