"""Which of a project's volumes a request is about, and how it wants them grouped."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Query
from sqlalchemy.orm import Session

from benthoscope.api.comparison import (
    BY_VOLUME,
    MAX_VOLUMES,
    BandWidth,
    ColumnKey,
    SegmentLength,
    Selection,
)
from benthoscope.api.fields import Id
from benthoscope.errors import NotFoundError, TooLargeError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.http.dependencies import QueryLevel

QueryVolumeIds = Annotated[
    tuple[Id, ...],
    Query(
        alias="volume_id",
        max_length=MAX_VOLUMES,
        description="Repeat it for each volume. Default: all of the project's.",
    ),
]


async def _selection(
    volume_ids: QueryVolumeIds = (),
    level: QueryLevel = None,
    by: Annotated[ColumnKey, Query()] = BY_VOLUME,
    band: Annotated[BandWidth | None, Query()] = None,
    segment_m: Annotated[SegmentLength | None, Query()] = None,
) -> Selection:
    return Selection(volume_ids=[*volume_ids], level=level, by=by, band=band, segment_m=segment_m)


Selected = Annotated[Selection, Depends(_selection)]


def chosen_volumes(session: Session, project_id: int, volume_ids: Sequence[int]) -> list[t.Volume]:
    """Return each volume once, in the given order. Without ids, return all, the oldest first."""
    query = visible(project_id, t.Volume).order_by(t.Volume.id)
    if not volume_ids:
        volumes = [*session.scalars(query.limit(MAX_VOLUMES + 1))]
        if len(volumes) > MAX_VOLUMES:
            raise TooLargeError(f"The project has more than {MAX_VOLUMES} volumes. Choose some")
        return volumes
    found = {each.id: each for each in session.scalars(query.where(t.Volume.id.in_(volume_ids)))}
    if missing := {*volume_ids} - found.keys():
        raise NotFoundError(f"There is no volume {min(missing)}")
    return [found[key] for key in dict.fromkeys(volume_ids)]
