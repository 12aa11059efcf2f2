"""The steps of Stages I and III. Each does some of the outstanding work, and can be repeated."""

from functools import partial
from typing import Any

from sqlalchemy import select

from benthoscope.api.jobs import JobSettings, Phase
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope.models.detector_folder import Manifest
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.detection_pb2 import DetectRequest, LocateRequest
from benthoscope.v1.novelty_pb2 import (
    FitBackgroundRequest,
    ProposeRequest,
)
from benthoscope.v1.training_pb2 import (
    TrainingSet,
    TrainRequest,
    TrainResponse,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings.graphs import ensure_graph
from benthoscope_gateway.frames.overlap.stretches import mark_training_images
from benthoscope_gateway.jobs import heights, motions
from benthoscope_gateway.jobs.detectors import (
    can_warm_start,
    continuous_steps,
    lowest_score,
    training_steps,
)
from benthoscope_gateway.jobs.findings import store_findings
from benthoscope_gateway.jobs.jobs import (
    latest_model,
    require_samples,
    settings_of,
    teaching_images,
)
from benthoscope_gateway.jobs.kinds import DETECT, LOCATE, PROPOSE
from benthoscope_gateway.jobs.methods import method_of, method_of_detector
from benthoscope_gateway.jobs.portions import count, is_small_survey
from benthoscope_gateway.jobs.training_set import class_notes, training_set
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.models.exposure import Lessons, is_clean, lessons_of
from benthoscope_gateway.models.kept_out import file_mark
from benthoscope_gateway.models.models import manifest_of, record_model, sought_classes
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tracks.linking import count_waiting, link_batch
from benthoscope_gateway.volumes.fan_out import (
    BATCH_DEADLINE_S,
    batch_deadline,
    fan_out_images,
    outstanding_images,
    streaming,
)

__all__ = ["DETECT", "LOCATE", "PROPOSE"]

_FIT_CANDIDATES = 500
_DEADLINE_PER_TRAINING_STEP_S = 10
_CURVE_POINTS = 200


@PROPOSE.step(Phase.FIT)
def fit(attempt: Attempt) -> None:
    """Learn what the volume's seabed looks like."""
    novelty = attempt.backends.novelty
    replica = novelty.ready()[0]
    with attempt.transaction() as (session, task):
        settings = settings_of(session.get_one(t.Job, task.job_id))
        method = method_of(settings)
        request = FitBackgroundRequest(
            images=outstanding_images(session, task, _FIT_CANDIDATES),
            background_key=f"{task.key}/background/{method.background_name()}",
            paper=method.novelty_parameters(),
            max_clusters=settings.clusters,
            min_size_px=settings.min_size_px,
            max_size_px=settings.max_size_px,
            seed=settings.seed,
        )
    if not method.fit_resumes:
        attempt.backends.store.delete_under(f"{task.key}/background")  # of interrupted attempts
    deadline = method.deadline(BATCH_DEADLINE_S)
    with streaming(novelty.name, replica.FitBackground(request, timeout=deadline)) as replies:
        for reply in replies:
            with attempt.transaction() as (_, task):
                attempt.report(task, reply.done, reply.total)
    with attempt.transaction() as (session, task):
        session.get_one(t.Job, task.job_id).background_key = request.background_key
        attempt.finish_phase(task)


@PROPOSE.step(Phase.PROPOSE)
def propose(attempt: Attempt) -> None:
    """Propose the regions that stand out from the seabed."""
    embedder_key = _embedder_key(attempt)
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
        method = method_of(settings_of(job))
        request = partial(
            ProposeRequest,
            paper=method.novelty_parameters(),
            background_key=job.background_key or "",
            output_key=task.key,
            embedder_key=embedder_key,
        )
    deadline = method.deadline(BATCH_DEADLINE_S)
    fan_out_images(
        attempt,
        attempt.backends.novelty,
        lambda replica, images: replica.Propose(
            request(images=images), timeout=batch_deadline(images, deadline)
        ),
        partial(store_findings, embedder_key=embedder_key),
    )


@LOCATE.step(Phase.LOCATE)
def locate(attempt: Attempt) -> None:
    """Propose regions from the saliency maps of a classifier of whole images."""
    embedder_key = _embedder_key(attempt)
    with attempt.transaction() as (session, task):
        classifier = session.get_one(t.Model, task.classifier_id)
        request = partial(
            LocateRequest,
            model_key=classifier.key,
            classes=sought_classes(session, classifier, task.label_id),
            output_key=task.key,
            embedder_key=embedder_key,
        )
    fan_out_images(
        attempt,
        attempt.backends.detection,
        lambda replica, images: replica.Locate(
            request(images=images), timeout=batch_deadline(images)
        ),
        partial(store_findings, embedder_key=embedder_key),
    )


@DETECT.step(Phase.TRAIN)
def train(attempt: Attempt) -> None:
    """Train a detector on the verdicts so far."""
    store = attempt.backends.store
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
        settings, volume, samples_key = settings_of(job), task.volume, f"{task.key}/training-set.pb"
        method, earlier = method_of(settings), latest_model(session, job)
    # Review may go on meanwhile, but a resumed run must see the samples that it began with.
    if not store.exists(samples_key):
        store.put(samples_key, _gather_samples(attempt, job.id).SerializeToString())
    samples = TrainingSet.FromString(store.get(samples_key))
    start = earlier if can_warm_start(earlier, settings) and not samples.starts_afresh else None
    request = TrainRequest(
        start_model_key=start.key if start else "",
        training_set_key=samples_key,
        checkpoint_key=f"{task.key}/checkpoint.npz",
        model_key=task.model_key,
        steps=training_steps(settings, start),
        detector=settings.detector,
        backbone=settings.backbone,
        paper=method.training_parameters(),
        seed=settings.seed,
    )
    if settings.continuous:
        accepts = sum(len(image.accepted) for image in samples.images)
        request.steps = continuous_steps(settings, accepts)

    deadline = method.deadline(BATCH_DEADLINE_S + request.steps * _DEADLINE_PER_TRAINING_STEP_S)
    training = attempt.backends.training
    with streaming(training.name, training.ready()[0].Train(request, timeout=deadline)) as replies:
        for reply in replies:
            with attempt.transaction() as (_, task):
                if reply.HasField("loss"):
                    attempt.report(task, reply.steps_done, request.steps)
                    task.losses = _with_loss(task.losses, reply, request.steps)
    manifest = manifest_of(store, t.ModelKind.DETECTOR, request.model_key)
    lessons = Lessons({file_mark(entry.image.sha256) for entry in samples.images})
    with attempt.transaction() as (session, task):
        if start:
            lessons = lessons.after(lessons_of(session, session.get_one(t.Model, start.id)))
        task.model_id = record_model(
            session, manifest, volume.project_id, request.model_key, lessons, task.job_id
        ).id
        attempt.finish_phase(task)


def _gather_samples(attempt: Attempt, job_id: int) -> TrainingSet:
    """Return the training set, and note on the task what is amiss with it."""
    with attempt.backends.db.snapshot() as session:
        job = session.get_one(t.Job, job_id)
        settings, taxonomy = settings_of(job), taxonomy_of(session, job.volume.project_id)
        level, teaching = _training_level(settings, taxonomy), teaching_images(session, job)
        require_samples(session, teaching)
        samples = training_set(session, job, level)
        # Her answers calibrate its queue, and a quicker search would save only seconds.
        samples.holds_none_out = settings.continuous and is_small_survey(session, job)
        if method_of(settings).zooms_by_height:
            heights.zoom_training_images(session, job, samples)
        notes = class_notes(samples, taxonomy, level) + teaching.notes()
        earlier = latest_model(session, job)
        if can_warm_start(earlier, settings) and not is_clean(session, earlier):
            samples.starts_afresh = True
            notes.append(
                "It starts afresh, since the last detector may have learnt from a test set"
            )
    with attempt.transaction() as (_, task):
        task.notes = notes
    if not samples.holds_none_out:
        mark_training_images(attempt.backends.db, attempt.backends.store, samples)
    return samples


def _training_level(settings: JobSettings, taxonomy: Taxonomy) -> str | None:
    """Return the level at which the detector learns labels, or None for labels as they are."""
    if settings.single_class or not settings.detector.traits.learns_labels:
        return OBJECT
    return taxonomy.level(settings.level) if settings.level else None


def _with_loss(curve: list[Any], reply: TrainResponse, steps: int) -> list[Any]:
    """Add the reply's loss to the training curve, unless it is too close to the last point.

    A resumed run repeats the steps since its checkpoint, and replaces their points.
    """
    curve = [point for point in curve if point["step"] < reply.steps_done]
    if curve and reply.steps_done < min(curve[-1]["step"] + steps / _CURVE_POINTS, steps):
        return curve
    return [*curve, {"step": reply.steps_done, "loss": round(reply.loss, 4)}]


@DETECT.step(Phase.SEARCH)
def search(attempt: Attempt) -> None:
    """Search the task's images with its detector."""
    embedder_key = _embedder_key(attempt)
    with attempt.transaction() as (session, task):
        job, model = session.get_one(t.Job, task.job_id), session.get_one(t.Model, task.model_id)
        request = partial(
            DetectRequest,
            # What this job trained is already at the volume's own scale.
            zoom=1 if model.job_id == job.id else job.height_ratio,
            model_key=model.key,
            output_key=task.key,
            min_score=lowest_score(job, model),
            embedder_key=embedder_key,
        )
        height_m = heights.search_height(session, job, model)
        refits = settings_of(job).continuous and model.job_id == job.id

    def zooms(images: list[ImageRef]) -> dict[int, float]:
        with attempt.backends.db.reading() as session:
            return heights.zooms_to(session, height_m, [image.id for image in images])

    manifest = Manifest.model_validate(model.manifest)
    deadline = method_of_detector(manifest).deadline(BATCH_DEADLINE_S)
    refits_from = manifest.min_score if refits else None
    fan_out_images(
        attempt,
        attempt.backends.detection,
        lambda replica, images: replica.Detect(
            request(images=images, image_zooms=zooms(images)),
            timeout=batch_deadline(images, deadline),
        ),
        partial(store_findings, embedder_key=embedder_key, refits_from=refits_from),
    )


@PROPOSE.step(Phase.LINK)
@LOCATE.step(Phase.LINK)
@DETECT.step(Phase.LINK)
def link(attempt: Attempt) -> None:
    """Measure the camera's motion, and then link what was found into tracks."""
    with attempt.transaction() as (_, task):
        volume_id = task.volume.id
    if motions.measure_next(attempt, task):
        return None
    with attempt.backends.db.reading() as session:
        done, total = task.done, task.done + count_waiting(session, volume_id)
    while True:
        with attempt.transaction() as (session, task):
            if not (linked := link_batch(session, volume_id)):
                # A task that has ended says how many images it has been through.
                images = count(session, select(t.TaskImage.id).filter_by(task_id=task.id))
                task.done = task.total = images
                return attempt.finish_phase(task)
            done += linked
            attempt.report(task, min(done, total), total)


def _embedder_key(attempt: Attempt) -> str:
    """Return the key of the job's embedder, or "" if the job does not embed its regions.

    A job keeps its first embedder, so that all its embeddings can be compared.
    """
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
    if job.embedder_key or not settings_of(job).embed:
        return job.embedder_key or ""
    key = ensure_graph(attempt, Embedder.PATCHES)
    with attempt.transaction() as (session, task):
        session.get_one(t.Job, task.job_id).embedder_key = key
    return key
