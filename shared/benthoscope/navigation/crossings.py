"""Where positions show that the path has come back to seabed that earlier frames may show."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import scipy

from benthoscope.arrays import Bools, Floats
from benthoscope.navigation.distances import Waypoint, smoothed_path

# It allows for the size of a frame, and for the error of acoustic positions.
REACH_M = 10
# Frames that are closer than this along the path, as in a halt, are stood for by the first.
_SPACING_M = 0.25
MOST_CANDIDATES = 96  # for each frame, which is more than one pass can have within reach
# The frame's own stretch of the path fills much of its surroundings.
_LOOKED_AT = round(2 * REACH_M / _SPACING_M) + MOST_CANDIDATES
# The path has come back if it is this many times as long as the straight line, and a bit more.
_DETOUR, _DETOUR_AT_LEAST_M = 1.8, 1.0
# A gap or a new transect counts as so much path, which puts its two sides out of reach.
_GAP_M = 10 * REACH_M
# Frames whose centres are closer than this share of their side overlap widely enough to match.
_PLAINLY_ON = 0.75
_FRAMES_AT_ONCE = 5000

Pair = tuple[int, int]  # the places of a frame and of an earlier one


class Crossings:
    """Frames go by their `places` on the whole path, which are given for all waypoints in turn."""

    def __init__(
        self, transects: Sequence[Sequence[Waypoint]], places: Sequence[int], neighbours: int
    ) -> None:
        """Frames that are at most `neighbours` places apart have been compared already."""
        self._places, self._neighbours = [*places], neighbours
        self._indices = {place: index for index, place in enumerate(places)}
        # For the frames that have any, the earlier frames to compare with, nearest first.
        self.candidates: dict[int, list[int]] = {}
        if len(places) < 2:
            return
        paths = [smoothed_path(waypoints) for waypoints in transects]
        steps_m = np.concatenate([steps for _, steps in paths])
        self._points = np.concatenate([points for points, _ in paths])
        self._along_m = np.cumsum(np.nan_to_num(steps_m, nan=_GAP_M))
        self._chosen = _spaced(steps_m)
        self.candidates.update(self._candidates())

    def unmatched(
        self, sides_m: Mapping[int, float], links: Iterable[Pair], rulings: Iterable[Pair]
    ) -> dict[int, int]:
        """Return the frames that lie on an earlier pass without a match, each with a frame of it.

        `sides_m` has the frames that are part of an unbroken swath, since other passes can cross in
        their gaps. A link nearby shows where the passes truly meet. A person's ruling that two
        frames show different seabed settles their whole encounter.
        """
        if not (pairs := [*self._on_earlier_passes(sides_m)]):
            return {}
        between_passes = (pair for pair in links if self._are_of_two_passes(*pair))
        is_linked = self._are_near(pairs, between_passes)
        # Of a frame's pairs, the nearest comes first and is kept.
        doubts = dict(
            pair for pair, found in zip(pairs[::-1], is_linked[::-1], strict=True) if not found
        )
        if not (pairs := sorted(doubts.items())):
            return {}
        encounters = np.cumsum(np.diff(self._alongs(pairs)[:, 0], prepend=0) > REACH_M)
        is_ruled = np.isin(encounters, encounters[self._are_near(pairs, rulings)])
        return dict(pair for pair, ruled in zip(pairs, is_ruled, strict=True) if not ruled)

    def _candidates(self) -> Iterator[tuple[int, list[int]]]:
        points, along_m = self._points[self._chosen], self._along_m[self._chosen]
        places, tree = np.asarray(self._places)[self._chosen], scipy.spatial.KDTree(points)
        for start in range(0, len(points), _FRAMES_AT_ONCE):
            own = np.arange(start, min(start + _FRAMES_AT_ONCE, len(points)))
            apart_m, near = tree.query(points[own], _LOOKED_AT, distance_upper_bound=REACH_M)
            # A place without a neighbour gets the frame itself, which is no earlier frame.
            near = np.where(np.isfinite(apart_m), near, own[:, None])
            is_wanted = along_m[own, None] - along_m[near] > _DETOUR * apart_m + _DETOUR_AT_LEAST_M
            is_wanted &= places[near] < places[own, None] - self._neighbours
            for row in np.flatnonzero(is_wanted.any(axis=1)):
                nearest = near[row, is_wanted[row]][:MOST_CANDIDATES]
                yield int(places[own[row]]), places[nearest].tolist()

    def _on_earlier_passes(self, sides_m: Mapping[int, float]) -> Iterator[Pair]:
        if not self.candidates:
            return
        points = dict(zip(self._places, self._points.tolist(), strict=True))
        for first, end in zip(self._chosen, [*self._chosen[1:], None], strict=True):
            place = self._places[first]
            stood_for = [each for each in self._places[first:end] if each in sides_m]
            for earlier in self.candidates.get(place, ()) if stood_for else ():
                if math.dist(points[place], points[earlier]) > _PLAINLY_ON * sides_m[stood_for[0]]:
                    break
                if earlier in sides_m and self._are_of_two_passes(place, earlier):
                    yield from ((each, earlier) for each in stood_for)

    def _are_of_two_passes(self, place: int, earlier: int) -> bool:
        """A shorter loop may be no more than the error of the positions."""
        if place not in self._indices or earlier not in self._indices:
            return False
        one, other = self._along_m[self._indices[place]], self._along_m[self._indices[earlier]]
        return bool(one - other > REACH_M)

    def _are_near(self, pairs: Sequence[Pair], others: Iterable[Pair]) -> Bools:
        """Return which pairs have one of the others within reach, along both of their passes."""
        placed = [pair for pair in others if all(place in self._indices for place in pair)]
        apart_m = scipy.spatial.KDTree(self._alongs(placed)).query(self._alongs(pairs), p=np.inf)[0]
        return np.asarray(apart_m <= REACH_M)

    def _alongs(self, pairs: Sequence[Pair]) -> Floats:
        indices = [self._indices[place] for pair in pairs for place in pair]
        return self._along_m[indices].reshape(-1, 2)


def _spaced(steps_m: Floats) -> list[int]:
    chosen, since_m = [], 0.0
    for index, step_m in enumerate(steps_m.tolist()):
        since_m += step_m
        if not since_m < _SPACING_M:  # also after a gap, where the step is NaN
            chosen.append(index)
            since_m = 0
    return chosen
