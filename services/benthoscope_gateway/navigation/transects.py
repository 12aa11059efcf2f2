"""How far along its transect each frame lies, and the segments that this gives."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.api.navigation import SegmentSize
from benthoscope.arrays import Floats
from benthoscope.navigation.distances import Waypoint, steps_m
from benthoscope_gateway.frames.places import times_of
from benthoscope_gateway.frames.records import FrameRecord
from benthoscope_gateway.navigation.stalls import are_stalled
from benthoscope_gateway.volumes.metadata.positions import Logged

# Frames without new seabed for longer than this have gone over known ground, and are not just slow.
_LONGEST_CREEP_M = 2
# A last segment that is shorter than this share of the others is only a rounding error.
_SLIVER = 1e-3


class Span(NamedTuple):
    """Some of a transect's frames, by their indices, with the limits and size of their stretch."""

    indices: Sequence[int]
    number: int | None = None
    start: float | None = None
    end: float | None = None
    length_m: float | None = None
    duration_s: float | None = None


class TransectPath:
    """The metres and seconds from a transect's start to each frame. Unknown ones are NaN."""

    def __init__(self, frames: Sequence[FrameRecord], logged: Mapping[int, Logged]) -> None:
        self._frames = frames
        times = times_of(frames)
        self._seconds = np.array(times, float) - min((t for t in times if t is not None), default=0)
        waypoints = {
            index: waypoint
            for index, frame in enumerate(frames)
            if (waypoint := _waypoint(frame, times[index], logged.get(frame.id)))
        }
        self._placed, self._steps_m = [*waypoints], steps_m([*waypoints.values()])
        self._along_m = np.full(len(frames), np.nan)
        if np.isfinite(self._steps_m).any():
            self._along_m[self._placed] = np.nancumsum(self._steps_m)
        self.unplaced = len(frames) - len(waypoints)
        self.gaps = int(np.isnan(self._steps_m[1:]).sum())
        self._is_stalled = np.zeros(len(frames), bool)
        self._is_stalled[self._placed] = are_stalled(
            [frames[i] for i in self._placed], self._steps_m
        )

    def has_stalled(self, span: Span) -> bool:
        """Return whether the span's frames show that it is much longer than its positions say."""
        return bool(self._is_stalled[span.indices].any())

    def whole(self) -> Span:
        length_m, duration_s = _last(self._along_m), _last(self._seconds)
        return Span(range(len(self._frames)), length_m=length_m, duration_s=duration_s)

    def segments(self, size: SegmentSize) -> Iterator[Span]:
        """Yield the segments that have frames, and then the frames that belong to none."""
        by_length = size.length_m is not None
        measure, other = (self._along_m, self._seconds)[:: 1 if by_length else -1]
        step, total = size.length_m or size.duration_s or 1, _last(measure)
        if total is None:
            return
        last = max(0, math.ceil(total / step - _SLIVER) - 1)
        members: dict[int, list[int]] = defaultdict(list)
        for index in np.flatnonzero(np.isfinite(measure)).tolist():
            members[min(int(measure[index] / step), last)].append(index)
        both = np.isfinite(measure) & np.isfinite(other)
        known = measure[both], other[both]
        for number in sorted(members):
            start, end = number * step, total if number == last else (number + 1) * step
            extent = None
            if both[members[number]].any():
                ends = [np.interp(start, *known) if number else known[1][0], np.interp(end, *known)]
                extent = float(ends[1] - ends[0])
            sizes = (end - start, extent) if by_length else (extent, end - start)
            yield Span(members[number], number + 1, start, end, *sizes)
        if rest := np.flatnonzero(np.isnan(measure)).tolist():
            yield Span(rest)

    def shares_m(self) -> dict[int, float]:
        """Return the length of path that each counted frame stands for, by its id.

        Two counted frames share the path between them. The path along unusable frames, across a
        gap, and over seabed that has been seen before is nobody's.
        """
        shares: dict[int, float] = defaultdict(float)
        before, since_m = None, 0.0
        for index, step_m in zip(self._placed, self._steps_m.tolist(), strict=True):
            frame = self._frames[index]
            if math.isnan(step_m) or frame.unusable or since_m > _LONGEST_CREEP_M:
                before, since_m = None, 0.0
            if not frame.is_counted:
                since_m += step_m if before else 0
                continue
            if not math.isnan(step_m):
                for each in filter(None, (before, frame)):
                    shares[each.id] += (since_m + step_m) / 2
            before, since_m = frame, 0.0
        return dict(shares)


def _waypoint(frame: FrameRecord, seconds: float | None, logged: Logged | None) -> Waypoint | None:
    if frame.latitude is None or frame.longitude is None:
        return None
    waypoint = Waypoint(seconds, frame.latitude, frame.longitude)
    if logged and "run" in logged and logged["given"] == [frame.latitude, frame.longitude]:
        return waypoint._replace(run=logged["run"], along_m=logged["along_m"])
    return waypoint


def _last(values: Floats) -> float | None:
    return float(np.nanmax(values)) if np.isfinite(values).any() else None
