"""Proposes the frames that may show the same seabed, because the path has come back to them."""

from collections.abc import Sequence

import numpy as np
import scipy

from benthoscope.arrays import Floats
from benthoscope.navigation.distances import Waypoint, smoothed_path

MOST_COMPARISONS = 6  # for each frame
# It allows for the size of a frame, and for the error of acoustic positions.
REACH_M = 10
# Frames that are closer than this along the path, as in a halt, are stood for by the first.
_SPACING_M = 0.25
# The frame's own stretch of the path fills most of its surroundings.
_LOOKED_AT = round(2 * REACH_M / _SPACING_M) + MOST_COMPARISONS
# The path has come back if it is this many times as long as the straight line, and a bit more.
_DETOUR, _DETOUR_AT_LEAST_M = 1.8, 1.0
_FRAMES_AT_ONCE = 5000


def crossing_candidates(
    transects: Sequence[Sequence[Waypoint]], places: Sequence[int], neighbours: int
) -> dict[int, list[int]]:
    """Return, for the frames that have any, the earlier frames to compare with, nearest first.

    Frames go by their `places` on the whole path, which are given for all waypoints in turn. Those
    that are at most `neighbours` places apart have been compared already.
    """
    if len(places) < 2:
        return {}
    paths = [smoothed_path(waypoints) for waypoints in transects]
    steps_m = np.concatenate([steps for _, steps in paths])
    chosen = _spaced(steps_m)
    points = np.concatenate([points for points, _ in paths])[chosen]
    along_m, stretches = np.nancumsum(steps_m)[chosen], np.cumsum(np.isnan(steps_m))[chosen]
    own_places, tree = np.asarray(places)[chosen], scipy.spatial.KDTree(points)
    candidates = {}
    for start in range(0, len(points), _FRAMES_AT_ONCE):
        own = np.arange(start, min(start + _FRAMES_AT_ONCE, len(points)))
        apart_m, near = tree.query(points[own], _LOOKED_AT, distance_upper_bound=REACH_M)
        # A place without a neighbour gets the frame itself, which is no earlier frame.
        near = np.where(np.isfinite(apart_m), near, own[:, None])
        has_come_back = along_m[own, None] - along_m[near] > _DETOUR * apart_m + _DETOUR_AT_LEAST_M
        is_wanted = own_places[near] < own_places[own, None] - neighbours
        is_wanted &= has_come_back | (stretches[near] != stretches[own, None])
        for row in np.flatnonzero(is_wanted.any(axis=1)):
            nearest = near[row, is_wanted[row]][:MOST_COMPARISONS]
            candidates[int(own_places[own[row]])] = own_places[nearest].tolist()
    return candidates


def _spaced(steps_m: Floats) -> list[int]:
    chosen, since_m = [], 0.0
    for index, step_m in enumerate(steps_m.tolist()):
        since_m += step_m
        if not since_m < _SPACING_M:  # also after a gap, where the step is NaN
            chosen.append(index)
            since_m = 0
    return chosen
