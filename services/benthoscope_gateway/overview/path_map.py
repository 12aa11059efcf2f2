"""Where a volume's images were taken, thinned out to what a small map can show."""

import math

from sqlalchemy.orm import Session

from benthoscope.api.overview import MAX_MAP_PLACES, PathMap, Place
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.places import lines_of
from benthoscope_gateway.overview.cards import annotations_on


def path_map(session: Session, volume: t.Volume) -> PathMap:
    lines = lines_of(session, volume)
    path = [(number, place) for number, line in enumerate(lines) for place in line.places]
    shown = path[:: math.ceil(len(path) / MAX_MAP_PLACES) or 1]
    counts = annotations_on(session, [place.image_id for _, place in shown])
    places = [
        Place(
            image_id=place.image_id,
            filename=place.filename,
            latitude=place.latitude,
            longitude=place.longitude,
            annotation_count=counts.get(place.image_id, 0),
            starts_line=index == 0 or line != shown[index - 1][0],
        )
        for index, (line, place) in enumerate(shown)
    ]
    return PathMap(places=places, positioned_images=len(path))
