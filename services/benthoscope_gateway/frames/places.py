"""Where the images lie, and which of them a line joins. The map and GeoJSON both show these."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, Protocol

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.navigation.distances import unbroken_runs
from benthoscope.navigation.logs import seconds_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import frame_index


class Place(NamedTuple):
    """An image that has a position, in degrees of WGS 84."""

    image_id: int
    filename: str
    latitude: float
    longitude: float
    taken_at: datetime | None
    video_time_s: float | None


class Line(NamedTuple):
    """Images of one transect that were taken without a long pause. It may have only one."""

    transect: str | None
    places: list[Place]


class _Timed(Protocol):
    @property
    def taken_at(self) -> datetime | None: ...

    @property
    def video_time_s(self) -> float | None: ...


def lines_of(session: Session, volume: t.Volume) -> list[Line]:
    """Return each image that has a position once, along the path. Use a snapshot."""
    image = t.Image
    positioned = (
        select(image.id, *(getattr(image, name) for name in Place._fields[1:]))
        .where(image.volume_id == volume.id)
        .where(image.latitude.is_not(None), image.longitude.is_not(None))
    )
    places = {row[0]: Place._make(row) for row in session.connection().execute(positioned)}
    if not places:
        return []
    path = frame_index(session, volume).along_path()
    return [*_lines((f.transect, places[f.image_id]) for f in path if f.image_id in places)]


def _lines(path: Iterable[tuple[str | None, Place]]) -> Iterator[Line]:
    for transect, group in groupby(path, lambda entry: entry[0]):
        places = [place for _, place in group]
        for run in unbroken_runs(times_of(places)):
            yield Line(transect, places[run])


def times_of(frames: Sequence[_Timed]) -> list[float | None]:
    """Return the seconds of a transect's frames, by the clock or else by their video."""
    if any(frame.taken_at for frame in frames):
        return [seconds_of(frame.taken_at) if frame.taken_at else None for frame in frames]
    return [frame.video_time_s for frame in frames]
