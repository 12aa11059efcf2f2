"""Gives images the values that a log has for their times, or for their names."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benthoscope.api.navigation import LogOptions
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.formats.times import parse_zone
from benthoscope.navigation.fixes import Fixes, in_utc
from benthoscope.navigation.logs import Log, seconds_of


class Shot(NamedTuple):
    """An image, by what it is joined."""

    filename: str
    utc: datetime | None
    reading: datetime | None  # what the camera's clock showed, if its time came without a zone


class Outcome(IntEnum):
    COVERED = 0
    IN_A_GAP = 1
    OUTSIDE = 2
    NO_TIME = 3
    NO_ZONE = 4  # Only one of the two clocks has a known zone.


class Joined(NamedTuple):
    seconds: Floats  # on the log's clock
    values: Floats  # as `Fixes.at` gives them
    outcomes: Ints

    @property
    def is_placed(self) -> Bools:
        return np.asarray(np.isfinite(self.values[:, 0]))


def is_within(filename: str, within: str | None) -> bool:
    folder = (within or "").replace("\\", "/").strip("/")
    if folder == ".":
        return "/" not in filename
    return not folder or filename.startswith(f"{folder}/")


def fixes_of(log: Log, options: LogOptions) -> Fixes:
    zone = parse_zone(options.time_zone) if options.time_zone else None
    return Fixes(log, zone, options.max_gap_s)


class Joiner:
    def __init__(self, fixes: Fixes, options: LogOptions) -> None:
        self.fixes, self.options = fixes, options
        zone = options.camera_time_zone
        self._camera_zone = parse_zone(zone) if zone else None

    def join(self, shots: Sequence[Shot]) -> Joined:
        if self.fixes.log.names:
            return self._by_name(shots)
        seconds = self._on_the_logs_clock(shots)
        values, times = self.fixes.at(seconds), self.fixes.leading.seconds
        first, last = times[[0, -1]] if len(times) else (np.inf, np.inf)
        conditions = {
            Outcome.NO_TIME: np.array([not (shot.utc or shot.reading) for shot in shots], bool),
            Outcome.NO_ZONE: np.isnan(seconds),
            Outcome.COVERED: self.fixes.leading.covers(seconds, self.fixes.max_gap_s),
            Outcome.IN_A_GAP: (seconds > first) & (seconds < last),
        }
        outcomes = np.select([*conditions.values()], [*conditions], Outcome.OUTSIDE)
        return Joined(seconds, values, outcomes)

    def row_named(self, filename: str) -> int | None:
        """Return the row for an image. A log may leave out the folders that it lies in."""
        parts = filename.casefold().split("/")
        rows = (self._rows_by_name.get("/".join(parts[start:])) for start in range(len(parts)))
        return next((row for row in rows if row is not None), None)

    def _on_the_logs_clock(self, shots: Sequence[Shot]) -> Floats:
        """Two clocks without zones are compared as they are. One zone alone is never guessed."""
        seconds = _seconds([shot.reading for shot in shots])
        if self.fixes.is_utc:
            utc = _seconds([shot.utc for shot in shots])
            if self._camera_zone:
                utc = np.where(np.isfinite(seconds), in_utc(seconds, self._camera_zone), utc)
            seconds = utc
        return seconds + self.options.offset_s

    @cached_property
    def _rows_by_name(self) -> dict[str, int]:
        names = [name.casefold() for name in self.fixes.log.names]
        counts = Counter(names)
        return {name: row for row, name in enumerate(names) if counts[name] == 1}

    def _by_name(self, shots: Sequence[Shot]) -> Joined:
        values = np.full((len(shots), 6), np.nan)
        for index, shot in enumerate(shots):
            if (row := self.row_named(shot.filename)) is not None:
                values[index, :4] = self.fixes.log.values[row]
        outcomes = np.where(np.isfinite(values).any(axis=1), Outcome.COVERED, Outcome.OUTSIDE)
        return Joined(np.full(len(shots), np.nan), values, outcomes)


def _seconds(moments: Sequence[datetime | None]) -> Floats:
    return np.array([seconds_of(moment) if moment else np.nan for moment in moments], float)
