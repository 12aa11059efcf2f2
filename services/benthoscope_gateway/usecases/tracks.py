"""Video: the proposals that show one animal become a track, and one of them stands for it."""

from collections import defaultdict

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.geometry.shapes import Shape, box_of
from benthoscope_gateway import tracking
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.usecases.regions import current_shape


def videos_of(session: Session, task: t.Task) -> list[list[int]]:
    """The ids of the task's frames, for each video."""
    frames = select(t.Image.id, t.Image.filename).join(t.TaskImage).filter_by(task_id=task.id)
    videos = defaultdict(list)
    for image_id, filename in session.execute(frames.where(t.Image.video_time_s.is_not(None))):
        videos[filename.rpartition("/")[0]].append(image_id)
    return [videos[name] for name in sorted(videos)]


def find_tracks(session: Session, task: t.Task, frame_ids: list[int]) -> list[list[int]]:
    """The ids of each track's regions, best first. A box that stays alone is no track."""
    scores = select(t.Score, t.Region).filter_by(job_id=task.job_id, round=0).join(t.Region)
    rows = []
    for ids in in_chunks(frame_ids):
        for score, region in session.execute(scores.where(t.Region.image_id.in_(ids))):
            shape, outline = current_shape(region)
            is_round = shape in (Shape.CIRCLE, Shape.POINT) or not outline
            box = box_of(
                *(
                    (Shape.CIRCLE, (region.x, region.y, region.r))
                    if is_round
                    else (shape, outline or ())
                )
            )
            rows.append(
                (region.id, score.value, score.label_id or 0, region.image.video_time_s, *box)
            )
    table = np.array(sorted(rows, key=lambda row: (-row[1], row[0]))).reshape(-1, 8)
    tracks = defaultdict(list)
    for row, track in zip(
        table, tracking.link(table[:, 3], table[:, 4:], table[:, 2]), strict=True
    ):
        tracks[track].append(int(row[0]))
    return [ids for ids in tracks.values() if len(ids) > 1]


def fold_track(session: Session, task: t.Task, region_ids: list[int]) -> None:
    """Only its best region stays a proposal, or else those that somebody has answered already."""
    name, answered = unique_name(), set[int]()
    for ids in in_chunks(region_ids):
        session.execute(update(t.Region).where(t.Region.id.in_(ids)).values(track=name))
        judged = select(t.Region.id).where(
            t.Region.id.in_(ids), t.Region.status != Status.UNREVIEWED
        )
        answered.update(session.scalars(judged))
    proposals = delete(t.Score).filter_by(job_id=task.job_id, round=0)
    for ids in in_chunks(set(region_ids) - (answered or {region_ids[0]})):
        session.execute(proposals.where(t.Score.region_id.in_(ids)))
