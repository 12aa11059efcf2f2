"""How the seabed has moved between two frames, from features that both show.

Matching features suggest motions. Lasers, text, parts of the vehicle and a quadrat's frame match in
every pair of frames. Such gear is straight or lies near the edges, and it hardly moves. So straight
edges are blanked out, and a motion counts only if tiles in the middle of the overlap that it claims
look alike. The smaller the motion, the more of them must. The tiles then give the motion, to a
fraction of a pixel.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.ecology.path import NEIGHBOURS
from benthoscope.ecology.registration import Registration, fit_registration, is_plausible
from benthoscope.geometry.homographies import carry_points

_SIDE_PX = 480
_GREY = 128
_STRAIGHT_PX, _AROUND_LINES_PX = 24, 15
_FEATURES, _PATCH_PX = 1200, 31
_RATIO, _FEWEST_MATCHES, _TRIES = 0.9, 5, 4
_TOLERANCE_PX = 6
_MOST_ZOOM = 1.6
# Perspective is sought among the matches that roughly fit without it.
_ROUGHLY_PX, _CLOSE_PX = 30, 3
_FEWEST_FOR_PERSPECTIVE, _MORE_WITH_PERSPECTIVE = 15, 1.25
# Refining ends when no tile would move further than this, or if it keeps too few of the tiles.
_REFINEMENTS, _SETTLED_PX, _KEPT = 2, 1, 0.8
_TILE_PX, _SLACK_PX, _MOST_TILES = 28, 8, 10  # along a side
_LEAST_CORRELATION, _LEAST_COVERED, _MOST_BLANK, _FEWEST_TILES = 0.4, 0.9, 0.5, 6
# A small frame has only a handful of tiles, so each must look more alike. These are longer sides.
_SMALL_PX, _LARGE_PX, _LEAST_CORRELATION_IF_SMALL = 128, 280, 0.6
_MIDDLE = 0.6  # of the overlap's width and height
# The share of the middle's tiles that must look alike. Seabed that has moved looks different under
# the lamps and from the new angle. Seabed that has not moved has no such excuse.
_COVER_IF_STILL, _COVER_IF_MOVED = 0.55, 0.3
_CLEARLY_MOVED = 0.2  # of the frame's width
# A handful of tiles can agree by chance, so they must fill a narrow overlap, at about one size.
_HANDFUL, _COVER_IF_FEW, _MOST_ZOOM_IF_FEW = 16, 0.42, 1.3
# Of the frame's longer side. Alike tiles that lie closer together may show two similar animals.
_LEAST_SPREAD = 0.3
# A vehicle turns further than this between two frames only on the spot. A camera that was turned
# and moved has been set down anew, as for the next quadrat, which is a sample of its own.
_MOST_TURN_UNDER_WAY = np.radians(45)
# A quick look at two frames takes one feature in so many, and tries so many motions.
_GLANCE_STEP, _GLANCE_TRIES = 4, 500


class Features(NamedTuple):
    texture: Pixels  # reduced, grey, evenly lit and without straight edges
    keypoints: Floats
    # Descriptors of the keypoints. Mud has no direction to go by, so upright ones match best, but
    # only turned ones still match after the camera has swung round.
    upright: Pixels
    turned: Pixels
    aspect: float  # the image's height over its width, which reducing it has rounded

    @property
    def to_widths(self) -> Floats:
        """The matrix from the texture's pixels to widths of the frame from its centre."""
        height, width = self.texture.shape
        across, down = 1 / width, self.aspect / height
        left, top = across * (1 - width) / 2, down * (1 - height) / 2
        return np.array([[across, 0, left], [0, down, top], [0, 0, 1]])


def reduced(pixels: Pixels, side_px: int) -> Pixels:
    """Return the image, scaled down if its longer side is over `side_px`."""
    height, width = pixels.shape[:2]
    zoom = side_px / max(height, width)
    if zoom >= 1:
        return pixels
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def features_of(pixels: Pixels) -> Features:
    small = reduced(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), _SIDE_PX)
    grey = small.astype(np.float32)
    # Even contrast everywhere, or the dark corners would have no features and the text most.
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (15, 15))
    contrast = cv2.blur(abs(detail), (31, 31)) + 0.2
    even = np.clip(_GREY + 30 * detail / contrast, 0, 255).round().astype(np.uint8)
    even[_straight_edges(small)] = _GREY
    # A narrow overlap lies at the edge, where ORB does not look.
    margin = _PATCH_PX // 2
    padded = np.pad(even, margin, constant_values=_GREY)
    orb = cv2.ORB.create(_FEATURES, nlevels=3, edgeThreshold=margin + 6, patchSize=_PATCH_PX)
    points = orb.detect(padded)
    points, turned = orb.compute(padded, points)
    for point in points:
        point.angle = 0
    upright = orb.compute(padded, points)[1]
    keypoints = np.array([point.pt for point in points], np.float32) - margin
    return Features(even, keypoints, upright, turned, pixels.shape[0] / pixels.shape[1])


def _straight_edges(grey: Pixels) -> Bools:
    """Mark the surroundings of long straight edges. Strings, tapes and bars have them."""
    mask = np.zeros_like(grey)
    segments = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
    if segments is not None:
        ends = segments.reshape(-1, 2, 2)
        long = ends[np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) > _STRAIGHT_PX]
        cv2.polylines(mask, list(long.round().astype(np.int32)), False, (1,), _AROUND_LINES_PX)
    return mask > 0


class _Tiles(NamedTuple):
    """The tiles of a claimed overlap that look alike in both frames."""

    before: Floats  # their centres in the earlier frame
    expected: Floats  # where the claim puts them
    after: Floats  # where they are
    is_in_middle: Bools
    in_middle: int  # how many tiles the overlap's middle has, alike or not

    def agreeing(self) -> Bools:
        """Return which tiles lie off their expected places in the same way."""
        correction, agree = _fit(self.expected, self.after)
        return agree & (correction is not None)


def register(earlier: Features, later: Features, any_heading: bool = False) -> Registration | None:
    """Return how the seabed has moved, or None unless the two frames show the same seabed.

    `any_heading` is for frames that are far apart on a path that crosses itself. Those may be
    turned in any way, and must share more than a handful of tiles.
    """
    best, most_tiles = None, (_HANDFUL if any_heading else _FEWEST_TILES) - 1
    for guess in _guesses(earlier, later):
        tiles = _compare_tiles(earlier.texture, later.texture, guess, may_be_wrong=True)
        agree = tiles.agreeing()
        are_few = agree.sum() < _HANDFUL
        if agree.sum() <= most_tiles or (are_few and guess[2, :2].any()):
            continue
        if np.ptp(tiles.after[agree], axis=0).max() < _LEAST_SPREAD * max(later.texture.shape):
            continue
        found = _fit_tiles(earlier, later, tiles)
        if found is None:
            continue
        turn, shift = found.motion
        has_swung = abs(np.angle(turn)) > _MOST_TURN_UNDER_WAY and not any_heading
        if has_swung and abs(shift) > _CLEARLY_MOVED:
            continue
        if are_few and not 1 / _MOST_ZOOM_IF_FEW < abs(turn) < _MOST_ZOOM_IF_FEW:
            continue
        cover = (agree & tiles.is_in_middle).sum() / max(1, tiles.in_middle)
        moved = abs(shift) + abs(turn - 1) / 2
        cover_if_moved = _COVER_IF_FEW if are_few else _COVER_IF_MOVED
        if cover > np.interp(moved, [0, _CLEARLY_MOVED], [_COVER_IF_STILL, cover_if_moved]):
            best, most_tiles = (found, tiles), agree.sum()
            if cover > _COVER_IF_STILL:
                break
    return _refined(earlier, later, *best) if best else None


def likeness(earlier: Features, later: Features) -> int:
    """Return how many of a sample of features agree on one motion, at any heading.

    It proves nothing, but ranks frames for `register` in a small part of the time.
    """
    if min(len(earlier.keypoints), len(later.keypoints)) < _FEWEST_MATCHES:
        return 0
    sample = np.s_[::_GLANCE_STEP]
    in_earlier, in_sample = _matches(earlier.turned, later.turned[sample])
    before, after = earlier.keypoints[in_earlier], later.keypoints[sample][in_sample]
    motion, agree = _fit(before, after, _GLANCE_TRIES)
    return 0 if motion is None else int(agree.sum())


def _matches(earlier: Pixels, later: Pixels) -> tuple[list[int], list[int]]:
    """Return the indices of the descriptors that clearly match, in each of the two frames."""
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(later, earlier, 2)
    matches = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    return [match.trainIdx for match in matches], [match.queryIdx for match in matches]


def _refined(
    earlier: Features, later: Features, found: Registration, tiles: _Tiles
) -> Registration:
    """Compare again by the fitted motion. Tiles match best, and most exactly, where they lie."""
    for _ in range(_REFINEMENTS):
        matrix = np.linalg.inv(later.to_widths) @ found.matrix @ earlier.to_widths
        if np.hypot(*(carry_points(matrix, tiles.before) - tiles.expected).T).max() < _SETTLED_PX:
            break
        closer = _compare_tiles(earlier.texture, later.texture, matrix)
        is_sound = closer.agreeing().sum() >= max(_FEWEST_TILES, _KEPT * tiles.agreeing().sum())
        better = _fit_tiles(earlier, later, closer) if is_sound else None
        if better is None:
            break
        found, tiles = better, closer
    return found


def _fit_tiles(earlier: Features, later: Features, tiles: _Tiles) -> Registration | None:
    agree = tiles.agreeing()
    before = carry_points(earlier.to_widths, tiles.before[agree])
    after = carry_points(later.to_widths, tiles.after[agree])
    return fit_registration(before, after, earlier.aspect)


def _guesses(earlier: Features, later: Features) -> Iterator[Floats]:
    """Yield several, since the motion with the most matches may be the vehicle's or a fish's."""
    if min(len(earlier.keypoints), len(later.keypoints)) < _FEWEST_MATCHES:
        return
    for descriptors in ((earlier.upright, later.upright), (earlier.turned, later.turned)):
        in_earlier, in_later = _matches(*descriptors)
        before, after = earlier.keypoints[in_earlier], later.keypoints[in_later]
        for _ in range(_TRIES):
            guess, agree = _fit(before, after)
            if agree.sum() < _FEWEST_MATCHES:
                break
            if guess is not None:
                yield from _with_perspective(earlier, later, before, after, guess)
                yield guess
            before, after = before[~agree], after[~agree]


def _with_perspective(
    earlier: Features, later: Features, before: Floats, after: Floats, guess: Floats
) -> Iterator[Floats]:
    """Yield a guess that grows from this one, if it explains clearly more of the matches.

    Under an oblique camera, a shift, turn and zoom holds only for a small part of the frame.
    """
    errors = np.hypot(*(carry_points(guess, before) - after).T)
    fewest = max(_FEWEST_FOR_PERSPECTIVE, _MORE_WITH_PERSPECTIVE * (errors < _CLOSE_PX).sum())
    for _ in range(2):
        near = errors < _ROUGHLY_PX
        if near.sum() < fewest:
            return
        grown = cv2.findHomography(before[near], after[near], cv2.RANSAC, _CLOSE_PX, maxIters=200)[
            0
        ]
        if grown is None:
            return
        errors = np.hypot(*(carry_points(grown, before) - after).T)
    explained = before[errors < _CLOSE_PX]
    if len(explained) >= fewest:
        in_widths = later.to_widths @ grown @ np.linalg.inv(earlier.to_widths)
        shared = carry_points(earlier.to_widths, explained).mean(axis=0)
        if is_plausible(in_widths, shared, earlier.aspect):
            yield grown


def _fit(before: Floats, after: Floats, tries: int = 2000) -> tuple[Floats | None, Bools]:
    """Fit a shift, turn and zoom. Return its matrix, if plausible, and which points agree."""
    if len(before) < 2:
        return None, np.zeros(len(before), bool)
    matrix, agree = cv2.estimateAffinePartial2D(
        before, after, ransacReprojThreshold=_TOLERANCE_PX, maxIters=tries
    )
    is_likely = matrix is not None and 1 / _MOST_ZOOM < np.hypot(*matrix[:, 0]) < _MOST_ZOOM
    return np.vstack([matrix, [0, 0, 1]]) if is_likely else None, agree.ravel() > 0


def _compare_tiles(
    earlier: Pixels, later: Pixels, guess: Floats, may_be_wrong: bool = False
) -> _Tiles:
    """Look for each tile of the earlier frame near where the guess puts it.

    A guess that `may_be_wrong` is followed beyond the middle only if it could still count.
    """
    size, side, slack = later.shape[::-1], _TILE_PX, _SLACK_PX
    moved = cv2.warpPerspective(earlier, guess, size)
    covered = cv2.warpPerspective(np.ones_like(earlier), guess, size, flags=cv2.INTER_NEAREST)
    left, top, width, height = cv2.boundingRect(covered)
    blank = (moved == _GREY).view(np.uint8)
    padded = np.pad(later, slack, constant_values=_GREY)
    least = np.interp(
        max(size), [_SMALL_PX, _LARGE_PX], [_LEAST_CORRELATION_IF_SMALL, _LEAST_CORRELATION]
    )
    rows, columns = _tile_starts(top, height), _tile_starts(left, width)
    is_central = {
        (x, y): is_central_row and is_central_column
        for (y, is_central_row), (x, is_central_column) in product(rows, columns)
    }
    offsets: dict[tuple[int, int], tuple[float, float]] = {}

    def look_for(places: Iterable[tuple[int, int]]) -> int:
        """Note the offsets of the tiles that look alike. Return how many tiles were compared."""
        compared = 0
        for x, y in places:
            tile = np.s_[y : y + side, x : x + side]
            # A tile that is mostly blank says nothing either way.
            if _share(covered[tile]) < _LEAST_COVERED or _share(blank[tile]) > _MOST_BLANK:
                continue
            compared += 1
            around = padded[y : y + side + 2 * slack, x : x + side + 2 * slack]
            correlations = cv2.matchTemplate(around, moved[tile], cv2.TM_CCOEFF_NORMED)
            _, correlation, _, (dx, dy) = cv2.minMaxLoc(correlations)
            if correlation > least:
                offsets[x, y] = _summit(correlations[dy], dx), _summit(correlations[:, dx], dy)
        return compared

    in_middle = look_for(place for place in is_central if is_central[place])
    if not may_be_wrong or len(offsets) / max(1, in_middle) > _COVER_IF_MOVED:
        look_for(place for place in is_central if not is_central[place])
    starts = [place for place in is_central if place in offsets]
    expected = np.reshape(starts, (-1, 2)) + (side - 1) / 2
    before = carry_points(np.linalg.inv(guess), expected)
    after = expected + np.reshape([offsets[place] for place in starts], (-1, 2)) - slack
    is_in_middle = np.array([is_central[place] for place in starts], bool)
    return _Tiles(before, expected, after, is_in_middle, in_middle)


def _summit(values: Floats, highest: int) -> float:
    """Return where a parabola through the highest value and its neighbours has its top."""
    if not 0 < highest < len(values) - 1:
        return highest
    left, middle, right = values[highest - 1 : highest + 2].tolist()
    return float(highest + (right - left) / (2 * (2 * middle - left - right) or 1))


def _share(mask: Pixels) -> float:
    return cv2.countNonZero(mask) / mask.size


def _tile_starts(start: int, length: int) -> list[tuple[int, bool]]:
    """Return where each tile starts along one side, and whether it lies in the middle."""
    count = min(length // _TILE_PX, _MOST_TILES)
    starts = np.linspace(start, start + length - _TILE_PX, count).astype(int)
    is_central = abs(starts - start + (_TILE_PX - length) / 2) < length * _MIDDLE / 2
    if not is_central.any():  # a strip of two rows has no others
        is_central[:] = True
    return list(zip(starts.tolist(), is_central.tolist(), strict=True))


class MotionFinder:
    """Compares each frame of a path with the last few before it, whose features it keeps."""

    def __init__(self) -> None:
        # Each frame's id and features, and the earlier frames that it turns out to overlap.
        self._recent: deque[tuple[int, Features | None, Future[set[int]]]] = deque(
            maxlen=NEIGHBOURS
        )

    def remember(self, frame_id: int, features: Features | None) -> None:
        linked: Future[set[int]] = Future()
        linked.set_result(set())
        self._recent.append((frame_id, features, linked))

    def motions_to(self, frame_id: int, features: Features | None) -> dict[int, Registration]:
        """Return the motions from earlier frames, without those that follow from the others."""
        return self.comparison(frame_id, features)()

    def comparison(
        self, frame_id: int, features: Features | None
    ) -> Callable[[], dict[int, Registration]]:
        """Return `motions_to` as work for a thread. Start the frames' work in the path's order."""
        recent = [*reversed(self._recent)]
        own: Future[set[int]] = Future()
        self._recent.append((frame_id, features, own))

        def compare() -> dict[int, Registration]:
            motions: dict[int, Registration] = {}
            reached = set()
            try:
                for earlier_id, earlier, linked in recent:
                    is_open = earlier_id not in reached
                    if is_open and features and earlier and (motion := register(earlier, features)):
                        motions[earlier_id] = motion
                        reached.add(earlier_id)
                    if earlier_id in reached:
                        reached |= linked.result()
                return motions
            finally:
                own.set_result(set(motions))

        return compare
