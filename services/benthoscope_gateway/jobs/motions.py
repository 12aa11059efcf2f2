"""Measures the camera's motion between the images that a job has searched, for linking tracks.

It is a part of the job's own task. Beside it, what is linked when would depend on the clock.
"""

from collections.abc import Sequence, Set

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.ecology.path import NEIGHBOURS
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import PathEntry, path_of, rules_of
from benthoscope_gateway.frames.tasks import finish_measuring, measured, store_measured
from benthoscope_gateway.frames.unlinked import may_share_animals
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.tasks.attempt import Attempt

# Stills are tried at so many places along the path, each with so many pairs. Most surveys of stills
# have no overlap, and measuring them all would take as long as searching them.
_TRIED_PLACES, _TRIED_PAIRS = 4, 2
_BATCH = 1000


def has_motion(session: Session, volume_id: int) -> bool:
    """Return whether a volume has a video, or images that are known to overlap."""
    images = select(t.Image.id).filter_by(volume_id=volume_id).where(may_share_animals())
    return session.scalar(images.limit(1)) is not None


def measure_next(attempt: Attempt, task: t.Task) -> bool:
    """Measure a batch of the images that the task's round needs. Return whether there was one."""
    with attempt.backends.db.reading() as session:
        job = session.get_one(t.Job, task.job_id)
        if not rules_of(job.volume).checks_overlap:
            return False
        path, is_known = path_of(session, job.volume_id), has_motion(session, job.volume_id)
        searched = {*session.scalars(portions.done_images(job, task.round))}
    waiting = _needed(path, searched) if is_known else _first_overlap(attempt, path)
    if not waiting:
        # Nobody is asked to measure a volume whose images all are, so the rest of that is done too.
        if task.done and all(entry.is_measured for entry in path):
            finish_measuring(attempt, job.volume_id)
        return False
    total = task.done + len(waiting)
    for done, each in enumerate(measured(attempt, path, waiting[:_BATCH]), start=task.done + 1):
        with attempt.transaction() as (session, task):
            store_measured(session, *each)
            attempt.report(task, done, total)
    return True


def _needed(path: Sequence[PathEntry], searched: Set[int]) -> list[int]:
    """Return the unmeasured places on the path at which two searched images may overlap."""
    is_searched = [entry.image.id in searched for entry in path]
    return [
        index
        for index, entry in enumerate(path)
        if is_searched[index] and not entry.is_measured
        if not index or any(is_searched[max(index - NEIGHBOURS, 0) : index])
    ]


def _first_overlap(attempt: Attempt, path: Sequence[PathEntry]) -> list[int]:
    """Try a few images without storing anything. Return the place of one that overlaps, if any."""
    middles = (len(path) * (2 * n + 1) // (2 * _TRIED_PLACES) for n in range(_TRIED_PLACES))
    for start in sorted({max(middle - 1, 0) for middle in middles}):
        run = path[start : start + 1 + _TRIED_PAIRS]
        later = [index for index in range(1, len(run)) if not run[index].is_measured]
        for index, (*_, motions) in zip(later, [*measured(attempt, run, later)], strict=True):
            if motions:
                return [start + index]
    return []
