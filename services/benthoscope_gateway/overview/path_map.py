"""Where a volume's images were taken, thinned out to what a small map can show."""

import math
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.api.overview import MAX_MAP_PLACES, PathMap, Place
from benthoscope.ordering import natural_order
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.overview.cards import annotations_on


def path_map(session: Session, volume_id: int) -> PathMap:
    image = t.Image
    positioned = (
        select(image.id, image.filename, image.transect, image.taken_at, image.video_time_s)
        .add_columns(image.latitude, image.longitude)
        .where(image.volume_id == volume_id)
        .where(image.latitude.is_not(None), image.longitude.is_not(None))
    )
    path = sorted(session.connection().execute(positioned), key=_along_the_path)
    shown = path[:: math.ceil(len(path) / MAX_MAP_PLACES) or 1]
    counts = annotations_on(session, [row.id for row in shown])
    places = [
        Place(
            image_id=row.id,
            filename=row.filename,
            latitude=row.latitude,
            longitude=row.longitude,
            annotation_count=counts.get(row.id, 0),
            starts_line=index == 0 or _transect(row) != _transect(shown[index - 1]),
        )
        for index, row in enumerate(shown)
    ]
    return PathMap(places=places, positioned_images=len(path))


def _transect(image: Row[*tuple[Any, ...]]) -> str:
    return str(image.transect or image.filename.rpartition("/")[0])


def _along_the_path(image: Row[*tuple[Any, ...]]) -> tuple[Any, ...]:
    """Sort as `frames.path` does, without loading all that it needs for scale and overlap."""
    time = image.taken_at is None, image.taken_at, image.video_time_s or 0
    return natural_order(_transect(image)), time, natural_order(image.filename)
