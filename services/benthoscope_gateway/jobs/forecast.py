"""How long each step would take, and how much review it would bring."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import Estimate, Forecast, JobSettings, Phase
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.jobs import jobs
from benthoscope_gateway.jobs.detectors import architecture_for, architecture_of, training_steps
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.jobs.portions import mean_megapixels
from benthoscope_gateway.volumes.volumes import image_count

_RECENT_TASKS = 50


def forecast(session: Session, volume: t.Volume, job: t.Job | None) -> Forecast:
    """Estimate the job's next steps, or without a job those of a new one with default settings."""
    settings = jobs.settings_of(job) if job else JobSettings()
    images = image_count(session, volume.id)
    unproposed = jobs.unproposed_images(session, job) if job else images
    searched = jobs.searched_images(session, job) if job else 0
    paces = _paces(session, volume.project_id, settings)
    megapixels = mean_megapixels(session, volume.id)

    def scan(phase: Phase, count: int, views: int | None = None) -> Estimate:
        return Estimate(images=count, seconds=count * megapixels * paces[phase], views=views)

    rest = images - searched
    # The new images will need as many views each as those of all rounds so far.
    views = _candidate_views(session, job) if job and searched else 0
    train = scan(Phase.SEARCH, len(jobs.round_images(session, job)) if job else images)
    earlier = jobs.latest_model(session, job) if job else None
    train.seconds += training_steps(settings, earlier) * paces[Phase.TRAIN]
    return Forecast(
        propose=scan(Phase.PROPOSE, min(settings.subset_size, unproposed)),
        sweep=scan(Phase.PROPOSE, unproposed),
        train=train,
        search=scan(Phase.SEARCH, rest, round(views / searched * rest) if views else None),
    )


def _paces(session: Session, project_id: int, settings: JobSettings) -> dict[Phase, float]:
    """Return the seconds for a training step or a megapixel, as a similar task last took."""
    method = method_of(settings)
    latest = visible(project_id, t.Task).order_by(t.Task.id.desc())
    # A job that rescales its images, or runs another method, goes at another pace.
    unscaled = latest.join(t.Job, t.Job.id == t.Task.job_id).where(t.Job.height_ratio == 1)
    timed = unscaled.add_columns(t.Job, t.Model).outerjoin(t.Model, t.Model.id == t.Task.model_id)
    wanted, tasks = architecture_for(settings), []
    for task, job, model in session.execute(timed.limit(_RECENT_TASKS)):
        used = architecture_of(model) if model else architecture_for(jobs.settings_of(job))
        # Proposals take no time after a fit that has scored the images, so they give no pace.
        is_telling = not (method.fit_scores_images and Phase.FIT in task.phases)
        if used == wanted and is_telling:
            tasks.append(task)
    paces = dict(method.guessed_paces)
    for phase in paces:
        if task := next((task for task in tasks if phase in task.paces), None):
            units = 1 if phase == Phase.TRAIN else mean_megapixels(session, task.volume.id)
            paces[phase] = task.paces[phase] / units
    return paces


def _candidate_views(session: Session, job: t.Job) -> int:
    views = select(func.count(t.View.region_id.distinct())).filter_by(job_id=job.id)
    return session.scalars(views.where(t.View.round > 0)).one()
