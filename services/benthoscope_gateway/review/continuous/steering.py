"""Starts the machine's next task in a continuous review, after verdicts and after each task."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import TaskState
from benthoscope.api.review import Decision, Origin, Status
from benthoscope.models.detector_folder import Manifest
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs import jobs, portions
from benthoscope_gateway.jobs.finishing import is_waiting
from benthoscope_gateway.review import radii
from benthoscope_gateway.review.continuous import fitting
from benthoscope_gateway.review.continuous.schedule import Situation, Work, next_work
from benthoscope_gateway.review.rounds import load_round
from benthoscope_gateway.review.scores import scores_of
from benthoscope_gateway.tasks.runner import Runner
from benthoscope_gateway.tasks.starting import latest_of_job

_RECENT_ANSWERS = 120


def steer(runner: Runner, caller: Caller, job_id: int) -> None:
    """Start the job's next task, if it is continuous and idle, and one is due."""
    db = runner.backends.db
    with db.reading() as session:
        job = session.get(t.Job, job_id)
        if job is None or _due(session, job) is None:
            return
    apply_learnt_sizes(db, job_id)
    with runner.queueing() as session:
        start_what_is_due(session, caller, lock(session, t.Job, job_id))


def apply_learnt_sizes(db: Database, job_id: int) -> None:
    """Resize the accepted proposals, so that the first detector is not taught their first guess."""
    with db.writing() as session:
        job = session.get_one(t.Job, job_id)
        if jobs.detector_round(session, job) is None:
            radii.resize_unfitted(session, load_round(session, job, 0))


def start_what_is_due(session: Session, caller: Caller, job: t.Job) -> None:
    work, settings = _due(session, job), jobs.settings_of(job)
    number = jobs.detector_round(session, job) or 0
    if work == Work.TRAIN:
        jobs.train(session, caller, job)
    elif work == Work.PROPOSE_MORE:
        jobs.extend(
            session, caller, job, portions.first_portion(session, job, settings.subset_size)
        )
    elif work:
        further = portions.unplanned_images(job, number)
        like = further if work == Work.SEARCH_THE_REST else portions.planned_images(job, number)
        images = portions.drawn(session, further, portions.count(session, like), settings.seed)
        jobs.search_further(session, caller, job, images)


def _due(session: Session, job: t.Job) -> Work | None:
    """A task that has failed or was cancelled holds the job up, until somebody retries it."""
    if not jobs.settings_of(job).continuous:
        return None
    latest = latest_of_job(session, job.id)
    if latest.state != TaskState.SUCCEEDED:
        return None
    number, model = jobs.detector_round(session, job) or 0, jobs.latest_model(session, job)
    own = model if model and model.job_id == job.id else None
    accepts, learnt = _count_accepts(session, job, number)
    images = portions.count(session, portions.planned_images(job, number))
    situation = Situation(
        accepts=accepts,
        fitted=fitting.count_fitted(session, job),
        hit_rate=_hit_rate(session, job, number, latest),
        has_detector=model is not None,
        learnt=learnt if own else None,
        gain=Manifest.model_validate(own.manifest).provenance.gain if own else None,
        megapixels=images * portions.mean_megapixels(session, job.volume_id),
        has_further_images=bool(session.scalar(portions.unplanned_images(job, number).limit(1))),
    )
    return next_work(situation)


def _count_accepts(session: Session, job: t.Job, number: int) -> tuple[int, int]:
    """Count the annotations to learn from, and those that there were when the round began."""
    began = select(func.min(t.Task.created_at)).filter_by(job_id=job.id, round=number)
    regions = func.count(t.Verdict.region_id.distinct())
    counts = (
        select(regions, regions.filter(t.Verdict.created_at < began.scalar_subquery()))
        .join_from(t.Verdict, t.Region)
        .join(t.Image)
        .where(t.Verdict.volume_id == job.volume_id, t.Verdict.decision == Decision.ACCEPT)
        .where(t.Verdict.origin != Origin.BULK, t.Region.status == Status.ACCEPTED)
        .where(~t.Image.unusable)
    )
    accepts, learnt = session.execute(counts).one()
    return accepts, learnt


def _hit_rate(session: Session, job: t.Job, number: int, latest: t.Task) -> float:
    waiting = scores_of(job.id, number).where(*is_waiting()).order_by(t.Score.value)
    if session.scalar(waiting.limit(1)) is None:
        return 0
    answered = (
        select(t.Region.status)
        .join_from(t.View, t.Region)
        .where(t.View.job_id == job.id, t.View.created_at >= latest.ended_at)
        .where(t.Region.status != Status.UNREVIEWED)
    )
    statuses = session.scalars(answered.order_by(t.View.id.desc()).limit(_RECENT_ANSWERS)).all()
    return (
        statuses.count(Status.ACCEPTED) / len(statuses) if len(statuses) == _RECENT_ANSWERS else 1
    )
