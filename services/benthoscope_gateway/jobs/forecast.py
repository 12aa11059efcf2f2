"""How long each step would take, and how much review it would bring."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import Estimate, Forecast, JobSettings, Phase
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.jobs import jobs
from benthoscope_gateway.volumes.volumes import image_count

# Seconds a training step, or a megapixel, on two cores. They serve until a task has been timed.
_FIRST_GUESSES = {Phase.PROPOSE: 0.3, Phase.TRAIN: 0.3, Phase.SEARCH: 0.7}
_PAPER_GUESSES = {Phase.PROPOSE: 20.0, Phase.TRAIN: 8.0, Phase.SEARCH: 7.0}
_RECENT_TASKS = 50


def forecast(session: Session, volume: t.Volume, job: t.Job | None) -> Forecast:
    """Without a job, for a new one with the default settings."""
    settings, images = (
        jobs.settings_of(job) if job else JobSettings(),
        image_count(session, volume.id),
    )
    shown = jobs.show_job(session, job) if job else None
    proposed, searched = (shown.proposed_images, shown.searched_images) if shown else (0, 0)
    paces, megapixels = (
        _paces(session, volume.project_id, settings),
        _megapixels(session, volume.id),
    )

    def scan(phase: Phase, count: int, views: int | None = None) -> Estimate:
        return Estimate(images=count, seconds=count * megapixels * paces[phase], views=views)

    rest = images - searched
    # The new images will need as many looks each as those of all rounds so far.
    looks = _candidate_views(session, job) if job and searched else 0
    train = scan(Phase.SEARCH, len(jobs.round_images(session, job)) if job else images)
    earlier = jobs.latest_model(session, job) if job else None
    train.seconds += jobs.training_steps(settings, earlier) * paces[Phase.TRAIN]
    return Forecast(
        propose=scan(Phase.PROPOSE, min(settings.subset_size, images - proposed)),
        sweep=scan(Phase.PROPOSE, images - proposed),
        train=train,
        search=scan(Phase.SEARCH, rest, round(looks / searched * rest) if looks else None),
    )


def _megapixels(session: Session, volume_id: int) -> float:
    mean = select(func.avg(t.Image.width * t.Image.height)).filter_by(volume_id=volume_id)
    return float(session.scalar(mean) or 0) / 1e6


def _paces(session: Session, project_id: int, settings: JobSettings) -> dict[Phase, float]:
    latest = visible(project_id, t.Task).order_by(t.Task.id.desc())
    # A job that rescales its images, or runs another method, goes at another pace.
    unscaled = latest.join(t.Job, t.Job.id == t.Task.job_id).where(t.Job.height_ratio == 1)
    timed = unscaled.add_columns(t.Job, t.Model).outerjoin(t.Model, t.Model.id == t.Task.model_id)
    tasks = [
        task
        for task, job, model in session.execute(timed.limit(_RECENT_TASKS))
        if (jobs.network_of(model) if model else jobs.network_for(jobs.settings_of(job)))
        == jobs.network_for(settings)
    ]
    paces = dict(_PAPER_GUESSES if settings.paper else _FIRST_GUESSES)
    for phase in paces:
        # The paper's fit does the scoring too, so the proposals that follow it take no time.
        telling = (task for task in tasks if not (settings.paper and Phase.FIT in task.phases))
        if task := next((task for task in telling if phase in task.paces), None):
            units = 1 if phase == Phase.TRAIN else _megapixels(session, task.volume.id)
            paces[phase] = task.paces[phase] / units
    return paces


def _candidate_views(session: Session, job: t.Job) -> int:
    views = select(func.count(t.View.region_id.distinct())).filter_by(job_id=job.id)
    return session.scalars(views.where(t.View.round > 0)).one()
