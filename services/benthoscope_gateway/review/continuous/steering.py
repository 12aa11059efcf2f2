"""Starts the machine's next task in a continuous review, after verdicts and after each task."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import TaskState
from benthoscope.api.review import Decision, Origin, Status
from benthoscope.models.detector_folder import Manifest
from benthoscope_gateway.db import tables as t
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

_RECENT_ANSWERS = 80


def steer(runner: Runner, caller: Caller, job_id: int) -> None:
    """Start the job's next task, if it is continuous and idle, and one is due."""
    with runner.backends.db.reading() as session:
        job = session.get(t.Job, job_id)
        work = _due(session, job) if job else None
    if work is None:
        return
    with runner.queueing() as session:
        start_what_is_due(session, caller, lock(session, t.Job, job_id))


def start_what_is_due(session: Session, caller: Caller, job: t.Job) -> None:
    work, settings = _due(session, job), jobs.settings_of(job)
    number = jobs.detector_round(session, job) or 0
    if work == Work.TRAIN:
        # Otherwise each detector would be taught the errors of the one before.
        radii.resize_unfitted(session, load_round(session, job, number))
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
    images = portions.count(session, portions.planned_images(job, number))
    situation = Situation(
        by_label=_count_accepts(session, job, number),
        awaits_fits=fitting.count_wanted(session, job) > 0,
        hit_rate=_hit_rate(session, job, number, latest),
        has_detector=model is not None,
        has_trained_it=own is not None,
        gain=Manifest.model_validate(own.manifest).provenance.gain if own else None,
        megapixels=images * portions.mean_megapixels(session, job.volume_id),
        has_further_images=bool(session.scalar(portions.unplanned_images(job, number).limit(1))),
    )
    return next_work(situation)


def _count_accepts(session: Session, job: t.Job, number: int) -> list[tuple[int, int]]:
    """Count each label's animals to learn from, now and when the round began."""
    began = select(func.min(t.Task.created_at)).filter_by(job_id=job.id, round=number)
    regions = func.count(t.Verdict.region_id.distinct())
    counts = (
        select(regions, regions.filter(t.Verdict.created_at < began.scalar_subquery()))
        .join_from(t.Verdict, t.Region)
        .join(t.Image)
        .outerjoin(t.RegionLabel, t.RegionLabel.region_id == t.Region.id)
        .where(t.Verdict.volume_id == job.volume_id, t.Verdict.decision == Decision.ACCEPT)
        .where(
            t.Verdict.origin.not_in([Origin.BULK, Origin.TRACK]), t.Region.status == Status.ACCEPTED
        )
        .where(jobs.teaching_images(session, job, roughly=True).condition)
    )
    rows = session.execute(counts.group_by(t.RegionLabel.label_id))
    return [(accepts, learnt) for accepts, learnt in rows]


def _hit_rate(session: Session, job: t.Job, number: int, latest: t.Task) -> float | None:
    waiting = scores_of(job.id, number).where(*is_waiting()).order_by(t.Score.value)
    if session.scalar(waiting.limit(1)) is None:
        return 0
    # The first pages come while the first task runs, and are as telling as any.
    first_id = session.scalar(select(func.min(t.Task.id)).filter_by(job_id=job.id))
    since = latest.created_at if latest.id == first_id else latest.ended_at
    answered = (
        select(t.Region.status)
        .join_from(t.View, t.Region)
        .join(t.Score, t.Score.region_id == t.Region.id)
        .where(t.Score.job_id == job.id, t.Score.round == number)
        .where(t.View.job_id == job.id, t.View.created_at >= since)
        .where(t.Region.status != Status.UNREVIEWED)
    )
    statuses = session.scalars(answered.order_by(t.View.id.desc()).limit(_RECENT_ANSWERS)).all()
    is_telling = len(statuses) == _RECENT_ANSWERS
    return statuses.count(Status.ACCEPTED) / len(statuses) if is_telling else None
