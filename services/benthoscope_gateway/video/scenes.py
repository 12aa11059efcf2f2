"""What a player draws: the shapes on a video's frames."""

from collections import defaultdict

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api import videos as api
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Status
from benthoscope_gateway.annotations.regions import DISTINCT, LISTED
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.video.videos import frames_around
from benthoscope_gateway.volumes.zones import in_a_zone

_ANIMALS = (
    t.Region.status.not_in([Status.REJECTED, Status.MERGED])
    & (LISTED | (t.Region.track.is_not(None) & ~in_a_zone()))
    & DISTINCT
)


def scene_of(
    session: Session, video: t.Video, stretch: api.Stretch, only: t.Region | None
) -> api.Scene:
    frames = frames_around(session, video, stretch.start_s, stretch.end_s)
    ids = [frame.image_id for frame in frames]
    regions = _regions_on(session, ids, _ANIMALS if only is None else _same_animal(only))
    return api.Scene(
        frames=[
            api.SceneFrame(**dict(frame), sightings=[*map(_shown, regions[frame.image_id])])
            for frame in frames
        ]
    )


def _shown(region: t.Region) -> api.Sighting:
    return api.Sighting(
        region_id=region.id,
        status=region.status,
        label_ids=region.label_ids,
        geometry=Geometry.of(region.geometry),
        circle=[region.x, region.y, region.r],
        track=region.track,
    )


def _same_animal(region: t.Region) -> ColumnElement[bool]:
    return t.Region.track == region.track if region.track else t.Region.id == region.id


def _regions_on(
    session: Session, image_ids: list[int], wanted: ColumnElement[bool]
) -> dict[int, list[t.Region]]:
    query = select(t.Region).join(t.Image).where(wanted).order_by(t.Region.id)
    regions = defaultdict(list)
    for region in session.scalars(query.where(among(t.Region.image_id, image_ids))):
        regions[region.image_id].append(region)
    return regions
