"""Creates jobs, starts their tasks, and reports how far they have come.

Round 0 of a job proposes regions. Each later round trains a detector, searches with it, or both.
"""

from collections.abc import Sequence

from sqlalchemy import Select, func, insert, select
from sqlalchemy.orm import Session

from benthoscope.api import jobs as api
from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.embedders import Embedder
from benthoscope.tracking.steps import MAX_GAP_S
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.jobs.kinds import DETECT, LOCATE, PROPOSE, JobKind
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.jobs.motions import has_motion
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.models.models import adopt_labels, get_model, sought_classes
from benthoscope_gateway.models.teaching import TeachingImages
from benthoscope_gateway.tasks.kinds import Nothing
from benthoscope_gateway.tasks.starting import latest_of_job, start_task
from benthoscope_gateway.volumes.volumes import image_count, volume_task

# A volume's task in one of these phases adds no images, so a job need not wait for it.
_ADDING_NOTHING = Phase.PUSH, Phase.MEASURE


def settings_of(job: t.Job) -> api.JobSettings:
    return api.JobSettings.model_validate(job.settings)


def teaching_images(session: Session, job: t.Job, roughly: bool = False) -> TeachingImages:
    volume_ids = [*filter(None, (job.volume_id, job.source_volume_id))]
    return TeachingImages(session, job.volume.project_id, volume_ids, roughly)


def first_task(session: Session, job: t.Job) -> t.Task:
    return session.scalars(
        select(t.Task).filter_by(job_id=job.id).order_by(t.Task.id).limit(1)
    ).one()


def detector_tasks(job: t.Job) -> Select[t.Task]:
    """Select the job's tasks that have a detector.

    A continuous review goes on with the round before, until a new detector has ended its search.
    """
    tasks = select(t.Task).filter_by(job_id=job.id).where(t.Task.model_id.is_not(None))
    return tasks.where(t.Task.phase == Phase.PLAN) if settings_of(job).continuous else tasks


def latest_model(session: Session, job: t.Job) -> t.Model | None:
    task = session.scalar(detector_tasks(job).order_by(t.Task.id.desc()).limit(1))
    return session.get(t.Model, task.model_id) if task else None


def detector_round(session: Session, job: t.Job) -> int | None:
    """Return the latest round that has a detector. One that was stopped in training has none."""
    return session.scalar(detector_tasks(job).with_only_columns(func.max(t.Task.round)))


def round_images(session: Session, job: t.Job) -> Sequence[int]:
    """Return the images for the next round: those of earlier rounds, or else those of Stage I.

    A whole cruise is thus searched only when that is asked for. A continuous review takes as many
    further images as it has had.
    """
    if (settings := settings_of(job)).continuous:
        planned = select(t.TaskImage.image_id).join(t.Task).filter_by(job_id=job.id)
        so_far = session.scalars(portions.usable_images(job).where(t.Image.id.in_(planned))).all()
        more = len(so_far) or portions.first_portion(session, job, settings.subset_size)
        others = portions.usable_images(job).where(t.Image.id.not_in(planned))
        return [*so_far, *portions.drawn(session, others, more, settings.seed)]
    planned = (
        select(t.TaskImage.image_id).join(t.Task).where(t.Task.job_id == job.id, t.Task.round > 0)
    )
    images = portions.usable_images(job)
    for subset in (planned, portions.planned_images(job, 0).where(t.TaskImage.done)):
        if ids := session.scalars(images.where(t.Image.id.in_(subset))).all():
            return ids
    return session.scalars(images).all()


def _count_done(session: Session, job: t.Job, round_number: int) -> int:
    return portions.count(session, portions.done_images(job, round_number))


def _search_counts(session: Session, job: t.Job) -> dict[str, int]:
    """Count the latest search's unsearched, skipped and reviewed images, as fields of a job."""
    if (searching := detector_round(session, job)) is None:
        return {}
    reviewed = portions.done_images(job, searching).where(t.TaskImage.reviewed_by_id.is_not(None))
    return {
        "unsearched_images": portions.count(session, portions.unsearched_images(job, searching)),
        "skipped_images": portions.count(session, portions.skipped_images(job, searching)),
        "reviewed_images": portions.count(session, reviewed),
    }


def searched_images(session: Session, job: t.Job) -> int:
    """Count the images that the latest detector has searched."""
    searching = detector_round(session, job)
    return _count_done(session, job, searching) if searching else 0


def unproposed_images(session: Session, job: t.Job) -> int:
    """Count the usable images that Stage I has not been through."""
    return portions.count(session, portions.unsearched_images(job, 0))


def round_is_quick(session: Session, job: t.Job, searched: int) -> bool:
    """Return False once a volume that is larger than the subset has been searched whole."""
    images = image_count(session, job.volume_id)
    if images <= settings_of(job).subset_size:
        return True
    skipped = portions.skipped_images(job, detector_round(session, job) or 0)
    return searched + portions.count(session, skipped) < images


def _stage(latest: t.Task, has_detector: bool) -> int:
    """Return MAIA's stage: 1 proposing, 2 its review, 3 detecting, or 4 its review."""
    if latest.state == TaskState.SUCCEEDED:
        return 4 if latest.round or has_detector else 2
    return 3 if latest.round else 1


def show_job(session: Session, job: t.Job) -> api.Job:
    task, model = latest_of_job(session, job.id), latest_model(session, job)
    searched = searched_images(session, job)
    return api.Job(
        id=job.id,
        volume_id=job.volume_id,
        created_at=job.created_at,
        settings=settings_of(job),
        stage=_stage(task, has_detector=model is not None),
        round=job.round,
        model_id=model.id if model else None,
        classifier_id=first_task(session, job).classifier_id,
        proposed_images=_count_done(session, job, 0),
        searched_images=searched,
        **_search_counts(session, job),
        round_is_quick=round_is_quick(session, job, searched),
        queue_learns=method_of(settings_of(job)).queue_learns,
        task=api.Task.model_validate(task),
    )


def create_job(session: Session, caller: Caller, new: api.NewJob) -> t.Job:
    volume = get(session, caller, t.Volume, new.volume_id)
    reading = volume_task(session, volume.id)
    if reading and reading.state in ACTIVE_STATES and reading.phase not in _ADDING_NOTHING:
        raise ConflictError(
            "The volume's images are still being read. Start the job when that is done"
        )
    if not image_count(session, volume.id):
        raise ConflictError("The volume has no readable images")
    if new.settings.level:
        taxonomy_of(session, caller.project_id).level(new.settings.level)
    job = t.Job(volume=volume, settings=new.settings.model_dump(), height_ratio=new.height_ratio)
    if new.source_volume_id and new.source_volume_id != volume.id:
        job.source_volume_id = get(session, caller, t.Volume, new.source_volume_id).id
    session.add(job)
    session.flush()
    subset = new.settings.subset_size
    if new.settings.continuous:
        subset = portions.first_portion(session, job, subset)
    if new.model_id is not None and new.start == "saliency":
        classifier = get_model(session, caller, t.ModelKind.CLASSIFIER, new.model_id)
        _start_locating(session, caller, job, subset, classifier, new.label_id)
    elif new.model_id is not None:
        model = get_model(session, caller, t.ModelKind.DETECTOR, new.model_id)
        _start_round(session, caller, job, [Phase.SEARCH]).model_id = model.id
    elif new.start == "annotations":
        _start_training(session, caller, job, new.search)
    else:
        _start_proposing(session, caller, job, subset)
    return job


def extend(session: Session, caller: Caller, job: t.Job, images: int) -> None:
    """Propose on that many further images, in the way that the job began with."""
    _require_idle(session, job)
    if (first := first_task(session, job)).classifier_id:
        classifier = session.get_one(t.Model, first.classifier_id)
        _start_locating(session, caller, job, images, classifier, first.label_id)
    else:
        _start_proposing(session, caller, job, images)


def train(session: Session, caller: Caller, job: t.Job) -> None:
    _require_idle(session, job)
    _start_training(session, caller, job, search=True)


def search_rest(session: Session, caller: Caller, job: t.Job) -> None:
    """Extend the latest round to the images that it has not searched, or could not read."""
    _require_idle(session, job)
    if (round_number := detector_round(session, job)) is None:
        raise ConflictError("The job has no detector to search with. Train one first")
    if not (images := session.scalars(portions.unsearched_images(job, round_number)).all()):
        raise ConflictError("The detector has already searched every image of the volume")
    search_further(session, caller, job, images)


def search_further(session: Session, caller: Caller, job: t.Job, image_ids: Sequence[int]) -> None:
    """Extend the latest round to these images. The job has a detector, and is idle."""
    latest = session.scalars(detector_tasks(job).order_by(t.Task.id.desc()).limit(1)).one()
    task = _add_task(session, caller, job, DETECT, [Phase.SEARCH], image_ids)
    task.round, task.model_id = latest.round, latest.model_id


def _require_idle(session: Session, job: t.Job) -> None:
    lock(session, t.Job, job.id)
    if latest_of_job(session, job.id).state in ACTIVE_STATES:
        raise ConflictError("The job is still working. Wait for it, or cancel its task")


def _further_images(session: Session, job: t.Job, count: int) -> list[int]:
    unseen, untried = portions.unsearched_images(job, 0), portions.unplanned_images(job, 0)
    # It would otherwise draw the same unreadable images again and again.
    if settings_of(job).continuous and session.scalar(untried.limit(1)):
        unseen = untried
    if not (images := portions.drawn(session, unseen, count, settings_of(job).seed)):
        raise ConflictError("Stage I has already been through every image of the volume")
    return images


def _start_proposing(session: Session, caller: Caller, job: t.Job, count: int) -> None:
    phases = [Phase.PROPOSE] if job.background_key else [Phase.FIT, Phase.PROPOSE]
    _add_task(session, caller, job, PROPOSE, phases, _further_images(session, job, count))


def _start_locating(
    session: Session,
    caller: Caller,
    job: t.Job,
    count: int,
    classifier: t.Model,
    label_id: int | None,
) -> None:
    """Propose on `count` further images, and on all frames that can be linked into tracks."""
    if ClassifierManifest.model_validate(classifier.manifest).embedder != Embedder.IMAGES:
        raise ConflictError("Saliency maps need a classifier that was trained on whole images")
    # Frames without an interval were chosen by distance, so they overlap.
    is_close = func.coalesce(t.Image.frame_interval_s, 0) <= MAX_GAP_S
    close = portions.usable_images(job).where(t.Image.video_time_s.is_not(None), is_close)
    frames = session.scalars(close.where(t.Image.id.not_in(portions.done_images(job, 0)))).all()
    images = [*dict.fromkeys([*frames, *_further_images(session, job, count)])]
    task = _add_task(session, caller, job, LOCATE, [Phase.LOCATE], images)
    adopt_labels(session, classifier, task)
    sought_classes(session, classifier, label_id)
    task.classifier_id, task.label_id = classifier.id, label_id


def require_samples(session: Session, teaching: TeachingImages) -> None:
    accepted = select(t.Region.id).filter_by(status=Status.ACCEPTED).join(t.Image)
    if session.scalar(accepted.where(teaching.condition).limit(1)) is None:
        none, advice = "There are no accepted samples to train on", "Accept some regions first"
        raise ConflictError(". ".join([none, *teaching.notes(), advice]))


def _start_training(session: Session, caller: Caller, job: t.Job, search: bool) -> None:
    require_samples(session, teaching_images(session, job, roughly=True))
    _start_round(session, caller, job, [Phase.TRAIN, Phase.SEARCH] if search else [Phase.TRAIN])


def _start_round(session: Session, caller: Caller, job: t.Job, phases: list[Phase]) -> t.Task:
    job.round += 1
    images = round_images(session, job) if Phase.SEARCH in phases else []
    task = _add_task(session, caller, job, DETECT, phases, images)
    task.round = job.round
    return task


def _may_link(session: Session, job: t.Job) -> bool:
    """A job's first search finds out whether the images overlap."""
    linked = select(t.Task.phases).filter_by(job_id=job.id, state=TaskState.SUCCEEDED)
    return settings_of(job).link_tracks and (
        has_motion(session, job.volume_id)
        or not any(Phase.LINK in phases for phases in session.scalars(linked))
    )


def _add_task(
    session: Session,
    caller: Caller,
    job: t.Job,
    kind: JobKind,
    phases: list[Phase],
    image_ids: Sequence[int],
) -> t.Task:
    if image_ids and _may_link(session, job):
        phases = [*phases, Phase.LINK]
    if settings_of(job).continuous:
        phases = [*phases, Phase.PLAN]
    task = start_task(session, kind, caller, Nothing(), volume=job.volume, phases=phases)
    task.job_id = job.id
    session.flush()
    if image_ids:
        session.execute(
            insert(t.TaskImage), [{"task_id": task.id, "image_id": i} for i in image_ids]
        )
    return task
