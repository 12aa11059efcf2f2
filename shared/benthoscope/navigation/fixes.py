"""A log's values at any time. Nothing is interpolated across a long gap."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.errors import InvalidInputError
from benthoscope.formats.times import read_clock
from benthoscope.navigation.logs import Log, moment_of, seconds_of
from benthoscope.navigation.smoothing import FEWEST_FIXES, are_wild, points_of, runs_of, smoothed

# Frames' times are rounded to this.
_SAME_TIME_S = 0.002
# Zones change their offsets only at multiples of this.
_QUARTER_HOUR_S = 900


class Series(NamedTuple):
    """Values at rising times."""

    seconds: Floats
    values: Floats  # a row for each time

    @classmethod
    def of(cls, seconds: Floats, values: Floats) -> "Series":
        """Sort the rows. Those of one time are averaged."""
        times, groups, sizes = np.unique(seconds, return_inverse=True, return_counts=True)
        means = [np.bincount(groups, column, len(times)) / sizes for column in values.T]
        return cls(times, np.column_stack(means))

    def covers(self, seconds: Floats, max_gap_s: float) -> Bools:
        if not len(self.seconds):
            return np.zeros(len(seconds), bool)
        after = np.searchsorted(self.seconds, seconds)
        earlier = np.where(after > 0, self.seconds.take(after - 1), -np.inf)
        later = np.where(after < len(self.seconds), self.seconds.take(after, mode="clip"), np.inf)
        is_on_a_row = np.minimum(seconds - earlier, later - seconds) <= _SAME_TIME_S
        return np.asarray(np.isfinite(seconds) & (is_on_a_row | (later - earlier <= max_gap_s)))

    def at(self, seconds: Floats, max_gap_s: float) -> Floats:
        """Return the interpolated values, which are NaN where the series does not cover a time."""
        values = np.full((len(seconds), self.values.shape[1]), np.nan)
        if (covered := self.covers(seconds, max_gap_s)).any():
            wanted = seconds[covered]
            # One frame must not cost the whole of a long log.
            first, last = np.searchsorted(self.seconds, [wanted.min(), wanted.max()])
            near = slice(max(0, first - 1), last + 1)
            for index, column in enumerate(self.values[near].T):
                values[covered, index] = np.interp(wanted, self.seconds[near], column)
        return values


class Fixes:
    """A log's positions, depths and heights, each with the times at which it has one."""

    def __init__(self, log: Log, zone: tzinfo | None, max_gap_s: float) -> None:
        """`zone` is that of the times which state none."""
        self.log, self.max_gap_s = log, max_gap_s
        seconds, self.is_utc = _on_one_clock(log, zone)
        self.unclear_times = int(np.isfinite(log.seconds).sum() - np.isfinite(seconds).sum())
        self.depths = _series(seconds, log.values[:, 2:3])
        self.heights = _series(seconds, log.values[:, 3:])
        # The columns are the latitude, the longitude without a jump at 180°, and the path's length.
        self.positions, self.wild = _path(seconds, log.values[:, :2], max_gap_s)
        # The number of each position's stretch between two long gaps.
        self.runs: Ints = np.cumsum(np.diff(self.positions.seconds, prepend=-np.inf) > max_gap_s)

    @property
    def leading(self) -> Series:
        """The series that says what the log covers: its positions, if it has any."""
        series = self.positions, self.depths, self.heights
        return next((each for each in series if len(each.seconds)), self.positions)

    @property
    def length_m(self) -> float | None:
        return float(self.positions.values[-1, 2]) if len(self.positions.seconds) else None

    def at(self, seconds: Floats) -> Floats:
        """Return the latitude, longitude, depth, height, length so far, and stretch's number."""
        positions, depths, heights = (
            series.at(seconds, self.max_gap_s)
            for series in (self.positions, self.depths, self.heights)
        )
        latest = np.searchsorted(self.positions.seconds, seconds + _SAME_TIME_S)
        columns = positions[:, 0], wrapped(positions[:, 1]), depths, heights, positions[:, 2]
        runs = self.runs.take(latest - 1) if len(self.runs) else latest
        return np.column_stack([*columns, runs])


def wrapped(longitudes: Floats) -> Floats:
    return np.where(abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)


def in_utc(readings: Floats, zone: tzinfo) -> Floats:
    """Convert a clock's readings. Those that it showed twice or never become NaN."""
    known = np.isfinite(readings)
    starts, groups = np.unique(readings[known] // _QUARTER_HOUR_S, return_inverse=True)
    shifts = []
    for start in (starts * _QUARTER_HOUR_S).tolist():
        moment = read_clock(moment_of(start), zone)
        shifts.append(seconds_of(moment) - start if moment else np.nan)
    converted = readings.copy()
    converted[known] += np.array(shifts)[groups]
    return converted


def _on_one_clock(log: Log, zone: tzinfo | None) -> tuple[Floats, bool]:
    """Return the rows' times, and whether they are in UTC."""
    lacks_zone = np.isfinite(log.seconds) & ~log.has_zone
    if zone:
        seconds = log.seconds.copy()
        seconds[lacks_zone] = in_utc(seconds[lacks_zone], zone)
        return seconds, True
    if lacks_zone.any() and log.has_zone.any():
        raise InvalidInputError("only some of its times state their zone. Give that of the others")
    return log.seconds, not lacks_zone.any()


def _series(seconds: Floats, values: Floats) -> Series:
    known = np.isfinite(seconds) & np.isfinite(values).all(axis=1)
    return Series.of(seconds[known], values[known])


def _path(seconds: Floats, degrees: Floats, max_gap_s: float) -> tuple[Series, int]:
    """Return the positions with the length up to each, and how many wild ones were left out."""
    known = np.flatnonzero(np.isfinite(seconds) & np.isfinite(degrees).all(axis=1))
    known = known[np.argsort(seconds[known], kind="stable")]
    unwrapped = np.column_stack([degrees[known, 0], np.unwrap(degrees[known, 1], period=360)])
    times, places = Series.of(seconds[known], unwrapped)
    points, is_wild = points_of(*places.T), np.zeros(len(times), bool)
    for run in _long_runs(times, max_gap_s):
        is_wild[run] = are_wild(times[run], points[run])
    times, places, points = times[~is_wild], places[~is_wild], points[~is_wild]
    # A wild fix on the other side of the Earth may have added a whole turn.
    places[:, 1] = np.unwrap(places[:, 1], period=360)
    steps_m = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    steps_m[np.diff(times, prepend=-np.inf) > max_gap_s] = 0
    for run in _long_runs(times, max_gap_s):
        steps_m[run][1:] = np.diff(smoothed(times[run], points[run]).along_m)
    return Series(times, np.column_stack([places, np.cumsum(steps_m)])), int(is_wild.sum())


def _long_runs(seconds: Floats, max_gap_s: float) -> list[slice]:
    return [run for run in runs_of(seconds, max_gap_s) if run.stop - run.start >= FEWEST_FIXES]
