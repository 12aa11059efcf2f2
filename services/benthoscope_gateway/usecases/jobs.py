"""Jobs: which task may start when. The workflows pick up the tasks that are queued here."""

import random
from collections.abc import Sequence

from sqlalchemy import Select, func, insert, select
from sqlalchemy.orm import Session

from benthoscope.api import jobs as api
from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.access import Caller, get
from benthoscope_gateway.usecases.volumes import image_count, ingest_task


def settings_of(job: t.Job) -> api.JobSettings:
    return api.JobSettings.model_validate(job.settings)


def latest_task(session: Session, job_id: int) -> t.Task:
    return session.scalars(
        select(t.Task).filter_by(job_id=job_id).order_by(t.Task.id.desc()).limit(1)
    ).one()


def show_job(session: Session, job: t.Job) -> api.Job:
    task = latest_task(session, job.id)
    models = select(t.Task.model_id).where(t.Task.job_id == job.id, t.Task.model_id.is_not(None))
    proposed = select(func.count()).select_from(_proposed_images(job).subquery())
    return api.Job(
        id=job.id,
        volume_id=job.volume_id,
        created_at=job.created_at,
        settings=settings_of(job),
        stage=(3 if task.round else 1) + (task.state == TaskState.SUCCEEDED),
        round=job.round,
        model_id=session.scalar(models.order_by(t.Task.id.desc()).limit(1)),
        proposed_images=session.scalar(proposed) or 0,
        task=api.Task.model_validate(task),
    )


def create_job(session: Session, caller: Caller, new: api.NewJob) -> t.Job:
    volume = get(session, caller, t.Volume, new.volume_id)
    ingest = ingest_task(session, volume.id)
    if ingest and ingest.state in ACTIVE_STATES:
        raise ConflictError(
            "The volume's folder is still being read. Start the job when that is done"
        )
    if not image_count(session, volume.id):
        raise ConflictError("The volume has no readable images")
    job = t.Job(volume=volume, settings=new.settings.model_dump())
    session.add(job)
    session.flush()
    if new.model_id is not None:
        model = get(session, caller, t.Model, new.model_id)
        _start_round(session, job, [Phase.SEARCH]).model_id = model.id
    elif new.start == "annotations":
        _start_training(session, job, new.search)
    else:
        _start_proposing(session, job, new.settings.subset_size)
    return job


def extend(session: Session, job: t.Job, images: int) -> None:
    _require_idle(session, job)
    _start_proposing(session, job, images)


def train(session: Session, job: t.Job) -> None:
    _require_idle(session, job)
    _start_training(session, job, search=True)


def cancel(session: Session, task: t.Task) -> None:
    session.refresh(task, with_for_update=True)
    if task.state not in (*ACTIVE_STATES, TaskState.CANCELLED):
        raise ConflictError(f"The task has already {task.state}")
    task.state, task.seconds_left = TaskState.CANCELLED, None


def retry(session: Session, task: t.Task) -> None:
    """Go on from where a failed or cancelled task stopped."""
    if task.job_id is not None:
        session.get_one(t.Job, task.job_id, with_for_update=True)
        if latest_task(session, task.job_id).id != task.id:
            raise ConflictError("The job has gone on to another task since")
    session.refresh(task, with_for_update=True)
    if task.state not in (TaskState.FAILED, TaskState.CANCELLED):
        raise ConflictError(
            f"Only a failed or cancelled task can be retried; this one is {task.state}"
        )
    task.state, task.error = TaskState.QUEUED, None
    task.attempt += 1


def _require_idle(session: Session, job: t.Job) -> None:
    session.refresh(job, with_for_update=True)
    if latest_task(session, job.id).state in ACTIVE_STATES:
        raise ConflictError("The job is still working. Wait for it, or cancel its task")


def _usable_images(job: t.Job) -> Select[int]:
    return (
        select(t.Image.id)
        .filter_by(volume_id=job.volume_id, unusable=False)
        .order_by(t.Image.filename)
    )


def _proposed_images(job: t.Job) -> Select[int]:
    return (
        select(t.TaskImage.image_id)
        .join(t.Task)
        .where(t.Task.job_id == job.id, t.Task.round == 0, t.TaskImage.done)
    )


def _start_proposing(session: Session, job: t.Job, count: int) -> None:
    unseen = session.scalars(
        _usable_images(job).where(t.Image.id.not_in(_proposed_images(job)))
    ).all()
    if not unseen:
        raise ConflictError("Stage I has already been through every image of the volume")
    subset = random.Random(settings_of(job).seed).sample(unseen, min(count, len(unseen)))
    _add_task(
        session, job, [Phase.PROPOSE] if job.background_key else [Phase.FIT, Phase.PROPOSE], subset
    )


def _start_training(session: Session, job: t.Job, search: bool) -> None:
    accepted = (
        select(t.Region.id)
        .join(t.Image)
        .where(t.Image.volume_id == job.volume_id, t.Region.status == Status.ACCEPTED)
    )
    if session.scalar(accepted.limit(1)) is None:
        raise ConflictError("There are no accepted samples to train on. Accept some regions first")
    _start_round(session, job, [Phase.TRAIN, Phase.SEARCH] if search else [Phase.TRAIN])


def _start_round(session: Session, job: t.Job, phases: list[Phase]) -> t.Task:
    job.round += 1
    images = session.scalars(_usable_images(job)).all() if Phase.SEARCH in phases else []
    task = _add_task(session, job, phases, images)
    task.round = job.round
    return task


def _add_task(
    session: Session, job: t.Job, phases: list[Phase], image_ids: Sequence[int]
) -> t.Task:
    task = t.Task(volume_id=job.volume_id, job_id=job.id, phases=phases, phase=phases[0])
    session.add(task)
    session.flush()
    if image_ids:
        session.execute(
            insert(t.TaskImage), [{"task_id": task.id, "image_id": i} for i in image_ids]
        )
    return task
