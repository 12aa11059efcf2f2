"""Where the images lie, and which of them a line joins. The map and GeoJSON both show these."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.navigation.distances import unbroken_runs
from benthoscope.navigation.logs import seconds_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import Timed, by_transect


class Place(NamedTuple):
    """An image that has a position, as it is stored. `datums.in_wgs_84` converts it."""

    image_id: int
    filename: str
    latitude: float
    longitude: float
    taken_at: datetime | None
    video_time_s: float | None
    transect: str | None  # as it was given. Its line's falls back on the folder or video.


class Line(NamedTuple):
    """Images of one transect that were taken without a long pause. It may have only one."""

    transect: str | None
    places: list[Place]


def lines_of(session: Session, volume: t.Volume) -> list[Line]:
    """Return each image that has a position once, along the path."""
    image = t.Image
    positioned = (
        select(image.id, *(getattr(image, name) for name in Place._fields[1:]))
        .where(image.volume_id == volume.id)
        .where(image.latitude.is_not(None), image.longitude.is_not(None))
    )
    rows = session.connection().execute(positioned)
    return [
        Line(transect, places[run])
        for transect, places in by_transect(map(Place._make, rows))
        for run in unbroken_runs(times_of(places))
    ]


def times_of(frames: Sequence[Timed]) -> list[float | None]:
    """Return the seconds of a transect's frames, by the clock or else by their video."""
    if any(frame.taken_at for frame in frames):
        return [seconds_of(frame.taken_at) if frame.taken_at else None for frame in frames]
    return [frame.video_time_s for frame in frames]
