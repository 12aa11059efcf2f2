"""The path through the frames of one transect."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from benthoscope.api.navigation import DEFAULT_GAP_S
from benthoscope.arrays import Floats
from benthoscope.navigation.smoothing import are_wild, points_of, runs_of, smoothed

_GAP_IN_USUAL_STEPS = 10
_STEP_WITHOUT_TIMES_S = 10


class Waypoint(NamedTuple):
    """A frame that has a position."""

    seconds: float | None
    latitude: float
    longitude: float
    # If the position is from a log: its stretch without a gap, and the length of its path so far.
    run: str | None = None
    along_m: float = 0


def steps_m(waypoints: Sequence[Waypoint]) -> Floats:
    """Return the length of the path from the frame before, which is NaN at first and after a gap.

    A log knows the way between two frames, and has more fixes to smooth, so its length is used.
    """
    parts: list[Floats] = [np.zeros(0)]
    for run, group in groupby(waypoints, lambda waypoint: waypoint.run):
        own = list(group)
        logged = abs(np.diff([waypoint.along_m for waypoint in own], prepend=np.nan))
        parts.append(logged if run else smoothed_path(own)[1])
    return np.concatenate(parts)


def smoothed_path(waypoints: Sequence[Waypoint]) -> tuple[Floats, Floats]:
    """Return the frames' smoothed points and their steps, from their own positions alone."""
    seconds = _rising_times([waypoint.seconds for waypoint in waypoints])
    points = points_of(*np.array([(each.latitude, each.longitude) for each in waypoints]).T)
    steps = np.full(len(points), np.nan)
    for run in _runs(seconds):
        times = seconds[run]
        tame = ~are_wild(times, points[run])
        smooth = smoothed(times[tame], points[run][tame])
        points[run] = np.column_stack([np.interp(times, times[tame], x) for x in smooth.points.T])
        steps[run][1:] = np.diff(np.interp(times, times[tame], smooth.along_m))
    return points, steps


def unbroken_runs(times: Sequence[float | None]) -> list[slice]:
    """Split frames with these times wherever the camera has paused for long."""
    return _runs(_rising_times(times))


def _runs(seconds: Floats) -> list[slice]:
    usual_s = float(np.median(np.diff(seconds))) if len(seconds) > 1 else 0
    return runs_of(seconds, max(DEFAULT_GAP_S, _GAP_IN_USUAL_STEPS * usual_s))


def _rising_times(given: Sequence[float | None]) -> Floats:
    """Return the frames' times. Those of one second are spread out, and missing ones made up."""
    seconds = np.array(given, float)
    order = np.arange(len(seconds))
    if np.isnan(seconds).any() or (np.diff(seconds) < 0).any() or seconds[0] == seconds[-1]:
        return order * float(_STEP_WITHOUT_TIMES_S)
    times, firsts, sizes = np.unique(seconds, return_index=True, return_counts=True)
    share = (order - np.repeat(firsts, sizes)) / np.repeat(sizes, sizes)
    return np.asarray(seconds + share * np.diff(times).min())
