"""The lines and images of the map."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope.errors import ConflictError, TooLargeError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.datums import in_wgs_84
from benthoscope_gateway.frames.places import Line, lines_of
from benthoscope_gateway.maps.cover import cover_survey_of
from benthoscope_gateway.volumes.names import distinct_names


def survey_map(session: Session, volumes: Sequence[t.Volume]) -> api.SurveyMap:
    sizes, names = _image_counts(session, volumes), distinct_names(volumes)
    shown = [_show_volume(session, each, names[each.id], sizes.get(each.id, 0)) for each in volumes]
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
    return dict(session.execute(counts.group_by(volume_id)).all())


def _show_volume(session: Session, volume: t.Volume, name: str, images: int) -> api.MapVolume:
    lines = lines_of(session, volume)
    unplaced = images - sum(len(line.places) for line in lines)
    try:
        shown, no_lines = [*_show_lines(volume, lines)], None
    except ConflictError as error:
        # One volume in an unknown coordinate system must not take the others off the map.
        shown, no_lines = [], str(error)
    return api.MapVolume(id=volume.id, name=name, lines=shown, unplaced=unplaced, no_lines=no_lines)


def _show_lines(volume: t.Volume, lines: Sequence[Line]) -> Iterator[api.MapLine]:
    if not lines:
        return
    stored = np.array([(each.longitude, each.latitude) for line in lines for each in line.places])
    ends = np.cumsum([len(line.places) for line in lines])
    for line, positions in zip(lines, np.split(in_wgs_84(volume, stored), ends[:-1]), strict=True):
        yield api.MapLine(
            transect=line.transect,
            image_ids=[place.image_id for place in line.places],
            latitudes=positions[:, 1].tolist(),
            longitudes=positions[:, 0].tolist(),
        )
