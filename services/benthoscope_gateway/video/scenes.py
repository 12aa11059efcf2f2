"""What a player draws: the shapes on a video's frames, and where they move between them."""

from collections import defaultdict

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api import videos as api
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Status
from benthoscope.arrays import Floats
from benthoscope.geometry.homographies import carry_circles
from benthoscope_gateway.annotations.regions import DISTINCT, LISTED
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.frames.motions import pixel_links
from benthoscope_gateway.video.videos import frame_rows
from benthoscope_gateway.volumes.zones import in_a_zone

_ANIMALS = (
    t.Region.status.not_in([Status.REJECTED, Status.MERGED])
    & (LISTED | (t.Region.track.is_not(None) & ~in_a_zone()))
    & DISTINCT
)


def scene_of(
    session: Session, video: t.Video, stretch: api.Stretch, only: t.Region | None
) -> api.Scene:
    start_s, end_s = stretch.start_s, stretch.end_s
    rows, time = frame_rows(video), t.Image.video_time_s
    queries = (
        rows.where(time < start_s).order_by(time.desc()).limit(1),
        rows.where(time.between(start_s, end_s)).order_by(time),
        rows.where(time > end_s).order_by(time).limit(1),
    )
    frames = [api.VideoFrame.model_validate(row) for q in queries for row in session.execute(q)]
    ids = [frame.image_id for frame in frames]
    regions = _regions_on(session, ids, _ANIMALS if only is None else _same_animal(only))
    links = pixel_links(session, session.get_one(t.Volume, video.volume_id), ids)

    def motion(earlier_id: int, later_id: int) -> Floats | None:
        own = (link.matrix for link in links.get(later_id, ()) if link.earlier_id == earlier_id)
        return next(own, None)

    shown = []
    for frame, before_id, after_id in zip(frames, [0, *ids], [*ids[1:], 0], strict=False):
        own, onto = regions[frame.image_id], motion(before_id, frame.image_id)
        next_ids = {region.track: region.id for region in regions[after_id] if region.track}
        sightings = [
            api.Sighting(
                region_id=region.id,
                status=region.status,
                label_ids=region.label_ids,
                geometry=Geometry.of(region.geometry),
                circle=[region.x, region.y, region.r],
                next_region_id=next_ids.get(region.track or ""),
                circle_before=before,
                circle_after=after,
            )
            for region, before, after in zip(
                own,
                _carried(own, None if onto is None else np.linalg.pinv(onto)),
                _carried(own, motion(frame.image_id, after_id)),
                strict=True,
            )
        ]
        shown.append(api.SceneFrame(**dict(frame), sightings=sightings))
    return api.Scene(frames=shown)


def _same_animal(region: t.Region) -> ColumnElement[bool]:
    return t.Region.track == region.track if region.track else t.Region.id == region.id


def _regions_on(
    session: Session, image_ids: list[int], wanted: ColumnElement[bool]
) -> dict[int, list[t.Region]]:
    query = select(t.Region).join(t.Image).where(wanted).order_by(t.Region.id)
    regions = defaultdict(list)
    for ids in in_chunks(image_ids):
        for region in session.scalars(query.where(t.Region.image_id.in_(ids))):
            regions[region.image_id].append(region)
    return regions


def _carried(regions: list[t.Region], matrix: Floats | None) -> list[list[float] | None]:
    if matrix is None or not regions:
        return [None] * len(regions)
    circles = carry_circles(matrix, np.array([(each.x, each.y, each.r) for each in regions]))
    return [circle.round(1).tolist() if np.isfinite(circle).all() else None for circle in circles]
