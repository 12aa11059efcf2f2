"""Counts and densities of transects and their segments, by the rules of the Counts page."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import navigation as api
from benthoscope.errors import TooLargeError
from benthoscope.labels.taxonomy import listed
from benthoscope.navigation.advice import time_text
from benthoscope.navigation.logs import seconds_of
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, found_on
from benthoscope_gateway.ecology.groups import NO_TRANSECT, FrameGroup, density_hold, is_seen
from benthoscope_gateway.ecology.label_rows import ALL, Key
from benthoscope_gateway.navigation.transects import Span, TransectPath

# On a shorter path, such as a halt's, a count per metre says nothing.
_SHORTEST_M = 0.5
_STALLED = (
    "The frames show much new seabed where the positions hardly advance, as when the camera "
    "circles within their noise"
)


def paths_of(
    session: Session, volume: t.Volume, counts: VolumeCounts
) -> dict[str, tuple[list[CountedFrame], TransectPath]]:
    """Return each transect's frames and its path, by its name."""
    records = select(t.Image.id, t.Image.logged_position).filter_by(volume_id=volume.id)
    logged = {key: record for key, record in session.execute(records) if record}
    frames: dict[str, list[CountedFrame]] = defaultdict(list)
    for frame in counts.frames:
        frames[frame.transect or NO_TRANSECT].append(frame)
    return {name: (own, TransectPath(own, logged)) for name, own in frames.items()}


class PathCounter:
    """A volume's counts along its path. Once it is made, it needs no session."""

    def __init__(
        self,
        session: Session,
        volume: t.Volume,
        counts: VolumeCounts,
        size: api.SegmentSize | None = None,
    ) -> None:
        stored = volume.segment_size or {"length_m": api.DEFAULT_SEGMENT_M}
        self.size = size or api.SegmentSize.model_validate(stored)
        self._counts, self.hold = counts, density_hold(session, volume, counts)
        paths = paths_of(session, volume, counts)
        self._frames = {name: frames for name, (frames, _) in paths.items()}
        self._paths = {name: path for name, (_, path) in paths.items()}
        self._shares_m = {k: m for path in self._paths.values() for k, m in path.shares_m().items()}
        found = found_on(filter(is_seen, counts.frames))
        labels = [key for key in found_on(counts.frames) if key != "all"]
        labels.sort(key=lambda key: (-found[key], counts.name(key)))
        self._keys: list[Key] = [ALL, *labels]
        self.labels = [
            api.PathLabel(label_id=None, name="All animals"),
            *(api.PathLabel(label_id=key, name=counts.name(key)) for key in labels),
        ]

    def transects(self) -> Iterator[api.PathStretch]:
        return (self._stretch(name, path.whole()) for name, path in self._paths.items())

    def segments(self) -> Iterator[api.PathStretch]:
        return (self._stretch(name, span) for name, span in self._spans())

    def shown(self) -> api.PathCounts:
        if len(self._keys) * sum(1 for _ in self._spans()) > api.MAX_SEGMENT_COUNTS:
            raise TooLargeError(
                "These segments are too many to show. Choose longer ones, or download the table"
            )
        return api.PathCounts(
            size=self.size,
            level=self._counts.level,
            labels=self.labels,
            transects=[*self.transects()],
            segments=[*self.segments()],
            unmeasured=sum(not (f.is_measured or f.unusable) for f in self._counts.frames),
            no_density=self.hold,
            notes=[*self.notes()],
        )

    def _spans(self) -> Iterator[tuple[str, Span]]:
        for name, path in self._paths.items():
            for span in path.segments(self.size):
                yield name, span

    def _stretch(self, transect: str, span: Span) -> api.PathStretch:
        frames = [self._frames[transect][index] for index in span.indices]
        first, placed = frames[0], [frame for frame in frames if frame.latitude is not None]
        middle = placed[len(placed) // 2] if placed else first
        depths = [frame.depth_m for frame in frames if frame.depth_m is not None]
        seen = [*filter(is_seen, frames)]
        has_stalled = self._paths[transect].has_stalled(span)
        return api.PathStretch(
            transect=transect,
            segment=span.number,
            start=span.start,
            end=span.end,
            length_m=None if has_stalled else span.length_m,
            no_length=_STALLED if has_stalled else None,
            duration_s=span.duration_s,
            taken_at=first.taken_at and time_text(seconds_of(first.taken_at), bool(first.utc_time)),
            latitude=middle.latitude,
            longitude=middle.longitude,
            depth_m=statistics.fmean(depths) if depths else None,
            first_image_id=first.id,
            frames=len(frames),
            reviewed_frames=sum(frame.is_reviewed for frame in seen),
            counts=[*self._counts_on(seen, has_stalled)],
        )

    def _counts_on(
        self, frames: Sequence[CountedFrame], has_stalled: bool
    ) -> Iterator[api.PathCount]:
        counts, is_held = self._counts, bool(self.hold)
        by_area = FrameGroup(frames, counts, is_held)
        by_length = FrameGroup(
            frames, counts, is_held or has_stalled, lambda frame: self._shares_m.get(frame.id)
        )
        searched = FrameGroup(frames, counts, False, lambda _: 1)
        for key in self._keys:
            on_area, on_path = by_area.density(key), by_length.density(key)
            on_area = on_area if on_area and on_area.extent else None
            on_path = on_path if on_path and on_path.extent >= _SHORTEST_M else None
            yield api.PathCount(
                found=by_area.found[key] or (0 if searched.density(key) else None),
                per_m2=on_area.value if on_area else None,
                per_m2_found=on_area.found if on_area else None,
                area_m2=on_area.extent if on_area else None,
                per_m=on_path.value if on_path else None,
                per_m_found=on_path.found if on_path else None,
                length_m=on_path.extent if on_path else None,
            )

    def notes(self) -> Iterator[str]:
        unplaced = sum(path.unplaced for path in self._paths.values())
        if unplaced == len(self._counts.frames):
            yield "No image has a position, so there are no lengths. Add a navigation log"
        elif unplaced:
            yield (
                f"There is no position for {counted(unplaced, 'image')}. Their animals are "
                "counted, but enter no count per metre"
            )
        if gaps := sum(path.gaps for path in self._paths.values()):
            yield f"The positions have {counted(gaps, 'long gap')}. No length is added across a gap"
        if names := [name for name, path in self._paths.items() if path.has_stalled(path.whole())]:
            yield (
                f"{_STALLED}. Lengths and counts per metre are held back there, in "
                f"{listed(names, 3)}. Use the densities per square metre"
            )
