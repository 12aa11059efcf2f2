"""Video: the proposals that show one animal become a track, and one of them stands for it."""

from collections import defaultdict

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.video import tracking
from benthoscope_gateway.volumes.zones import in_a_zone


def videos_of(session: Session, task: t.Task) -> list[list[int]]:
    """The ids of the frames that the job has proposed on, for each video."""
    frames = select(t.Image.id, t.Image.filename).join(t.TaskImage).where(t.TaskImage.was_searched)
    frames = frames.join(t.Task, t.Task.id == t.TaskImage.task_id).filter_by(
        job_id=task.job_id, round=0
    )
    videos = defaultdict(list)
    for image_id, filename in session.execute(frames.where(t.Image.video_time_s.is_not(None))):
        videos[filename.rpartition("/")[0]].append(image_id)
    return [videos[name] for name in sorted(videos)]


def find_tracks(session: Session, task: t.Task, frame_ids: list[int]) -> list[list[int]]:
    """The ids of each track's regions, best first. A box that stays alone is no track."""
    scores = select(t.Score, t.Region).filter_by(job_id=task.job_id, round=0).join(t.Region)
    scores = scores.where(~in_a_zone())
    rows = []
    for ids in in_chunks(frame_ids):
        for score, region in session.execute(scores.where(t.Region.image_id.in_(ids))):
            geometry = region.geometry
            box = (geometry if geometry.has_outline else Geometry.of_circle(region)).box
            rows.append(
                (region.id, score.value, score.label_id or 0, region.image.video_time_s, *box)
            )
    table = np.array(sorted(rows, key=lambda row: (-row[1], row[0]))).reshape(-1, 8)
    tracks = defaultdict(list)
    for row, track in zip(
        table, tracking.link(table[:, 3], table[:, 4:], table[:, 2], table[:, 1]), strict=True
    ):
        tracks[track].append(int(row[0]))
    return [ids for ids in tracks.values() if len(ids) > 1]


def fold_track(session: Session, task: t.Task, region_ids: list[int]) -> None:
    """What has been answered stays a proposal. So does the best, unless one of those stands."""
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
