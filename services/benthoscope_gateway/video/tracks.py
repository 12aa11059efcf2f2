"""Video: the proposals that show one animal become a track, and one of them stands for it."""

from collections import defaultdict

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, contains_eager

from benthoscope.api.review import Status
from benthoscope.geometry.shapes import Box, Geometry
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.video import tracking
from benthoscope_gateway.volumes.zones import in_a_zone


def videos_of(session: Session, task: t.Task) -> list[list[int]]:
    """Return, for each video, the ids of the frames that the job has proposed on."""
    frames = select(t.Image.id, t.Image.filename).join(t.TaskImage).where(t.TaskImage.was_searched)
    frames = frames.join(t.Task, t.Task.id == t.TaskImage.task_id).filter_by(
        job_id=task.job_id, round=0
    )
    videos = defaultdict(list)
    for image_id, filename in session.execute(frames.where(t.Image.video_time_s.is_not(None))):
        videos[filename.rpartition("/")[0]].append(image_id)
    return [videos[name] for name in sorted(videos)]


def find_tracks(session: Session, task: t.Task, frame_ids: list[int]) -> list[list[int]]:
    """Return the ids of each track's regions, best first. A box that stays alone is no track."""
    query = select(t.Score).filter_by(job_id=task.job_id, round=0).join(t.Score.region)
    query = query.where(~in_a_zone()).options(contains_eager(t.Score.region))
    proposals: list[t.Score] = []
    for ids in in_chunks(frame_ids):
        proposals += session.scalars(query.where(t.Region.image_id.in_(ids)))
    proposals.sort(key=lambda proposal: (-proposal.value, proposal.region_id))
    track_numbers = tracking.link(
        seconds=np.array([each.region.image.video_time_s for each in proposals], float),
        boxes=np.array([_box_of(each.region) for each in proposals]).reshape(-1, 4),
        labels=np.array([each.label_id or 0 for each in proposals]),
        scores=np.array([each.value for each in proposals]),
    )
    tracks = defaultdict(list)
    for proposal, track in zip(proposals, track_numbers, strict=True):
        tracks[track].append(proposal.region_id)
    return [ids for ids in tracks.values() if len(ids) > 1]


def _box_of(region: t.Region) -> Box:
    geometry = region.geometry
    return geometry.box if geometry.has_outline else Geometry.of_circle(region).box


def fold_track(session: Session, task: t.Task, region_ids: list[int]) -> None:
    """Name the track, and take its surplus sightings off the queue.

    Sightings that have been answered stay among the proposals. So does the best unanswered one,
    unless the animal has an answer other than a reject already.
    """
    known = select(t.Region.id, t.Region.status, t.Region.track)
    chunks = in_chunks(region_ids)
    rows = [row for ids in chunks for row in session.execute(known.where(t.Region.id.in_(ids)))]
    # Another job may have followed the same animal.
    name = next((row.track for row in rows if row.track), unique_name())
    unreviewed = {row.id for row in rows if row.status == Status.UNREVIEWED}
    if all(row.status in (Status.UNREVIEWED, Status.REJECTED) for row in rows):
        unreviewed.discard(next((key for key in region_ids if key in unreviewed), 0))
    proposals = delete(t.Score).filter_by(job_id=task.job_id, round=0)
    for ids in chunks:
        untracked = update(t.Region).filter_by(track=None).where(t.Region.id.in_(ids))
        session.execute(untracked.values(track=name))
        session.execute(proposals.where(t.Score.region_id.in_(unreviewed.intersection(ids))))
