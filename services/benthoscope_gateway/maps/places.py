"""The lines and images of the map."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope.errors import TooLargeError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.places import Line, lines_of
from benthoscope_gateway.maps.cover import cover_survey_of
from benthoscope_gateway.volumes.names import distinct_names


def survey_map(session: Session, volumes: Sequence[t.Volume]) -> api.SurveyMap:
    sizes, names = _image_counts(session, volumes), distinct_names(volumes)
    shown = []
    for volume in volumes:
        lines = [*map(_show_line, lines_of(session, volume))]
        unplaced = sizes.get(volume.id, 0) - sum(len(line.image_ids) for line in lines)
        shown.append(
            api.MapVolume(id=volume.id, name=names[volume.id], lines=lines, unplaced=unplaced)
        )
    has_cover = any(cover_survey_of(session, volume) for volume in volumes)
    return api.SurveyMap(volumes=shown, has_cover=has_cover)


def require_mappable(session: Session, volumes: Sequence[t.Volume]) -> None:
    if (images := sum(_image_counts(session, volumes).values())) > api.MAX_MAP_IMAGES:
        raise TooLargeError(
            f"These volumes have {images:,} images, and a map shows at most "
            f"{api.MAX_MAP_IMAGES:,}. Choose fewer volumes"
        )


def _image_counts(session: Session, volumes: Sequence[t.Volume]) -> dict[int, int]:
    volume_id = t.Image.volume_id
    counts = select(volume_id, func.count()).where(volume_id.in_([each.id for each in volumes]))
    return dict(session.execute(counts.group_by(volume_id)).tuples().all())


def _show_line(line: Line) -> api.MapLine:
    return api.MapLine(
        transect=line.transect,
        image_ids=[place.image_id for place in line.places],
        latitudes=[place.latitude for place in line.places],
        longitudes=[place.longitude for place in line.places],
    )
