"""How far the work on volumes has come. A page of them takes the same few queries as one."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import SkipKind
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.overview import VolumeCard
from benthoscope.api.review import Status
from benthoscope_gateway.db import tables as t


def cards_of(session: Session, volumes: Sequence[t.Volume]) -> list[VolumeCard]:
    volume_ids = [volume.id for volume in volumes]

    def by_volume(query: Select[Any], volume_id: Any) -> dict[int, Any]:
        grouped = query.add_columns(volume_id).where(volume_id.in_(volume_ids)).group_by(volume_id)
        return {key: value for value, key in session.execute(grouped)}

    images = by_volume(select(func.count(t.Image.id)), t.Image.volume_id)
    unsent_files = select(func.count(t.SkippedFile.id)).filter_by(kind=SkipKind.UNSENT)
    unsent = by_volume(unsent_files, t.SkippedFile.volume_id)
    jobs = by_volume(select(func.count(t.Job.id)), t.Job.volume_id)
    titles = select(func.min(t.Task.title)).where(t.Task.state.in_(ACTIVE_STATES))
    activities = by_volume(titles, t.Task.volume_id)
    in_searches = select(func.count(t.TaskImage.image_id.distinct())).join_from(t.TaskImage, t.Task)
    in_searches = in_searches.where(t.Task.round > 0, t.TaskImage.was_searched)
    searched = by_volume(in_searches, t.Task.volume_id)
    reviewed = in_searches.where(t.TaskImage.reviewed_by_id.is_not(None))
    finished = by_volume(reviewed, t.Task.volume_id)
    annotations = _annotations_by_image(session, volume_ids)
    first_images = by_volume(
        select(func.min(t.Image.id)).filter_by(unusable=False), t.Image.volume_id
    )
    return [
        VolumeCard(
            id=volume.id,
            name=volume.name,
            created_at=volume.created_at,
            cover_image_id=_richest(annotations[volume.id]) or first_images.get(volume.id),
            image_count=images.get(volume.id, 0),
            unsent_count=unsent.get(volume.id, 0),
            annotation_count=sum(annotations[volume.id].values()),
            annotated_images=len(annotations[volume.id]),
            job_count=jobs.get(volume.id, 0),
            searched_images=searched.get(volume.id, 0),
            finished_images=finished.get(volume.id, 0),
            activity=activities.get(volume.id),
        )
        for volume in volumes
    ]


def annotations_on(session: Session, image_ids: Sequence[int]) -> dict[int, int]:
    """Return the number of annotations on each of these images that has any."""
    rows = session.execute(_annotation_counts().where(t.Region.image_id.in_(image_ids)))
    return {row.image_id: row.annotations for row in rows}


def _annotation_counts() -> Select[int, int]:
    """Select the id of each image that has annotations, and their number."""
    counts = select(t.Region.image_id, func.count().label("annotations"))
    return counts.where(t.Region.status == Status.ACCEPTED).group_by(t.Region.image_id)


def _annotations_by_image(session: Session, volume_ids: Sequence[int]) -> dict[int, dict[int, int]]:
    """Return the counts by volume id, and then by image id."""
    counts: dict[int, dict[int, int]] = {key: {} for key in volume_ids}
    own = _annotation_counts().join(t.Image).where(t.Image.volume_id.in_(volume_ids))
    query = own.add_columns(t.Image.volume_id).group_by(t.Image.volume_id)
    for image_id, count, volume_id in session.connection().execute(query):
        counts[volume_id][image_id] = count
    return counts


def _richest(counts: dict[int, int]) -> int | None:
    return max(counts, key=lambda image_id: (counts[image_id], -image_id), default=None)
