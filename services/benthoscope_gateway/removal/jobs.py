"""Deleting a job. All that people have answered stays, and so do its detectors."""

from collections import defaultdict

from sqlalchemy import ColumnElement, Select, delete, exists, func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.removal import JobDeletion
from benthoscope.errors import ConflictError
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock, locking
from benthoscope_gateway.removal.obstacles import running_work
from benthoscope_gateway.volumes.deletion import free_later
from benthoscope_gateway.volumes.leftovers import Leftovers

_IMAGES_AT_ONCE = 50


def consequences(session: Session, job: t.Job) -> JobDeletion:
    tasks = select(t.Task.id).filter_by(job_id=job.id)
    reviewed = select(func.count(t.TaskImage.image_id.distinct())).where(
        t.TaskImage.task_id.in_(tasks), t.TaskImage.reviewed_by_id.is_not(None)
    )
    unanswered = _unanswered(job).with_only_columns(func.count(t.Region.id))
    triages = select(func.count(t.Triage.id)).filter_by(job_id=job.id)
    return JobDeletion(
        obstacle=_obstacle(session, job),
        unanswered_regions=session.scalars(unanswered).one(),
        triages=session.scalars(triages).one(),
        reviewed_images=session.scalars(reviewed).one(),
        is_working=bool(session.scalar(tasks.where(t.Task.state.in_(ACTIVE_STATES)).limit(1))),
    )


def delete_job(backends: Backends, job_id: int) -> None:
    """Delete the job at once, and then what only it has found.

    Its own task stops at its next transaction, since its row is gone.
    """
    by_image = defaultdict(list)
    with backends.db.writing() as session:
        job = lock(session, t.Job, job_id)
        tasks = session.scalars(locking(select(t.Task).filter_by(job_id=job.id), t.Task)).all()
        if obstacle := _obstacle(session, job):
            raise ConflictError(obstacle)
        for region_id, image_id in session.execute(_unanswered(job)):
            by_image[image_id].append(region_id)
        leftovers = Leftovers(
            collection=job.volume.collection,
            folders=[task.key for task in tasks],
            model_keys=[task.model_key for task in tasks if task.round],
        )
        session.execute(delete(t.Job).filter_by(id=job.id))
    # In small transactions, so that other writers get their turn.
    for image_ids in batched(sorted(by_image), _IMAGES_AT_ONCE):
        with backends.db.writing() as session:
            # Whoever gives a verdict holds the lock on its image.
            images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
            session.execute(locking(images, t.Image))
            region_ids = [key for image_id in image_ids for key in by_image[image_id]]
            orphans = delete(t.Region).where(among(t.Region.id, region_ids), *_is_only_of(job_id))
            session.execute(orphans, execution_options={"synchronize_session": False})
    free_later(backends, leftovers, may_be_written=True)


def _obstacle(session: Session, job: t.Job) -> str | None:
    return running_work(session, job.volume, t.Task.job_id.is_distinct_from(job.id))


def _unanswered(job: t.Job) -> Select[int, int]:
    """Select the ids of the regions that go with the job, and those of their images."""
    found = select(t.Detection.region_id).filter_by(job_id=job.id)
    regions = select(t.Region.id, t.Region.image_id)
    return regions.where(t.Region.id.in_(found), *_is_only_of(job.id))


def _is_only_of(job_id: int) -> tuple[ColumnElement[bool], ...]:
    """Return the conditions that nobody has touched a region, and no other job has found it."""
    region_id = t.Region.id
    return (
        ~exists().where(t.Verdict.region_id == region_id),
        ~exists().where(t.TagChoice.region_id == region_id),
        ~exists().where(t.Note.region_id == region_id),
        ~exists().where(t.Detection.region_id == region_id, t.Detection.job_id != job_id),
        ~exists().where(t.Score.region_id == region_id, t.Score.job_id != job_id),
    )
