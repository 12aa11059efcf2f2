"""Finishing the review of a detector's candidates, which makes the searched images reviewed.

All images of a search become reviewed together, with or without candidates. If each did so on its
own, those with animals would come first, and a density would be too high.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.jobs import ACTIVE_STATES, TaskState
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.jobs import detector_round, settings_of
from benthoscope_gateway.tasks.starting import latest_of_job
from benthoscope_gateway.tasks.states import change_state
from benthoscope_gateway.volumes.zones import in_a_zone

# The reason that a migration gave to images of which it could not tell whether they were read.
UNKNOWN_OUTCOME = "An earlier release did not record whether this image could be read"


def finish_review(session: Session, caller: Caller, job: t.Job) -> None:
    """Mark the searched images as reviewed. Candidates without an answer count as not found."""
    lock(session, t.Job, job.id)
    round_number = detector_round(session, job)
    if round_number is None:
        raise ConflictError("No detector of this job has searched yet. Train one first")
    if obstacle := _obstacle(session, job.id, round_number):
        raise ConflictError(obstacle)
    if _is_untouched(session, job.id, round_number):
        raise ConflictError("No candidate has been answered since the search. Review them first")
    _mark_reviewed(session, caller, job.id, round_number)
    # The next detector of a continuous review would open it again.
    latest = lock(session, t.Task, latest_of_job(session, job.id).id)
    if (
        settings_of(job).continuous
        and latest.state in ACTIVE_STATES
        and latest.round > round_number
    ):
        change_state(latest, TaskState.CANCELLED)


def finish_exhausted_reviews(
    session: Session, caller: Caller, verdicts: Sequence[t.Verdict]
) -> None:
    """Finish the review of each search whose last waiting candidate a person has just answered."""
    if not verdicts or session.get_one(t.Agent, caller.agent_id).kind != AgentKind.PERSON:
        return
    session.flush()
    # Correcting an earlier answer is no review of candidates.
    earlier = select(t.Verdict.id).filter_by(region_id=t.Score.region_id)
    earlier = earlier.where(t.Verdict.id < min(verdict.id for verdict in verdicts))
    searches = (
        select(t.Score.job_id, t.Score.round)
        .where(t.Score.region_id.in_({verdict.region_id for verdict in verdicts}))
        .where(t.Score.round > 0, ~earlier.exists())
    )
    for job_id, round_number in session.execute(searches.distinct()).all():
        # The early detectors of a continuous review offer too little to stand for a search.
        if settings_of(session.get_one(t.Job, job_id)).continuous:
            continue
        # The weakest candidates are answered last, so one that waits is found soonest there.
        waiting = _candidates(job_id, round_number).where(*is_waiting()).order_by(t.Score.value)
        if not _any(session, waiting) and not _obstacle(session, job_id, round_number):
            _mark_reviewed(session, caller, job_id, round_number)


def is_waiting() -> tuple[ColumnElement[bool], ...]:
    """Return the conditions on a region under which a queue still offers it."""
    return t.Region.status == Status.UNREVIEWED, ~t.Region.on_annotation, ~in_a_zone()


def _any(session: Session, ids: Select[int]) -> bool:
    return session.scalar(ids.limit(1)) is not None


def _candidates(job_id: int, round_number: int) -> Select[int]:
    regions = select(t.Region.id).join(t.Score, t.Score.region_id == t.Region.id)
    return regions.where(t.Score.job_id == job_id, t.Score.round == round_number)


def _tasks(job_id: int, round_number: int) -> Select[int]:
    return select(t.Task.id).filter_by(job_id=job_id, round=round_number)


def _is_untouched(session: Session, job_id: int, round_number: int) -> bool:
    """Return whether the latest search brought candidates, and none has been answered since."""
    task_id = session.scalar(_tasks(job_id, round_number).order_by(t.Task.id.desc()).limit(1))
    task, candidates = session.get_one(t.Task, task_id), _candidates(job_id, round_number)
    its_images = select(t.TaskImage.image_id).filter_by(task_id=task.id)
    waiting = candidates.where(t.Region.image_id.in_(its_images), *is_waiting())
    verdicts = candidates.join(t.Verdict, t.Verdict.region_id == t.Region.id)
    answered_since = verdicts.where(t.Verdict.created_at >= task.created_at)
    return _any(session, waiting) and not _any(session, answered_since)


def _obstacle(session: Session, job_id: int, round_number: int) -> str | None:
    """Return why the round's review cannot be finished yet, if there is a reason."""
    tasks = _tasks(job_id, round_number)
    if _any(session, tasks.where(t.Task.state.in_(ACTIVE_STATES))):
        return "The search is still running. Finish its review once it has ended"
    images = select(t.TaskImage.image_id).where(t.TaskImage.task_id.in_(tasks))
    searched = images.where(t.TaskImage.was_searched)
    if not _any(session, searched):
        return "The detector has not searched any image yet, so there is no review to finish"
    # Those are exactly the images without candidates, so the others are no fair sample.
    unknown = images.join(t.Image).where(t.TaskImage.skipped_reason == UNKNOWN_OUTCOME)
    if _any(session, unknown.where(~t.Image.unusable, t.Image.id.not_in(searched))):
        return (
            "An earlier release did not record whether the images without candidates could be "
            "read. Search the other images first"
        )
    return None


def _mark_reviewed(session: Session, caller: Caller, job_id: int, round_number: int) -> None:
    session.execute(
        update(t.TaskImage)
        .where(t.TaskImage.task_id.in_(_tasks(job_id, round_number)), t.TaskImage.was_searched)
        .where(t.TaskImage.reviewed_by_id.is_(None))
        .values(reviewed_by_id=caller.agent_id),
        execution_options={"synchronize_session": False},
    )
