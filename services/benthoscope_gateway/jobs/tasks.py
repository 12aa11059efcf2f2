"""The steps of Stages I and III. Each does some of the outstanding work, and can be repeated."""

from functools import partial
from typing import Any, TypeVar

from benthoscope.api.jobs import JobSettings, Phase
from benthoscope.labels.taxonomy import OBJECT
from benthoscope.models.detector_folder import Detector, Manifest
from benthoscope.v1.detection_pb2 import DetectRequest, LocateRequest
from benthoscope.v1.novelty_pb2 import (
    FitBackgroundRequest,
    PaperNovelty,
    ProposeRequest,
)
from benthoscope.v1.training_pb2 import (
    PaperTraining,
    TrainRequest,
    TrainResponse,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.frames.stretches import mark_training_images
from benthoscope_gateway.jobs.findings import store_findings
from benthoscope_gateway.jobs.jobs import (
    is_warm,
    latest_model,
    lowest_score,
    settings_of,
    training_steps,
)
from benthoscope_gateway.jobs.kinds import DETECT, LOCATE, PROPOSE
from benthoscope_gateway.jobs.training_set import class_notes, training_set
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.models.models import manifest_of, record_model, sought_classes
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.video import tracks
from benthoscope_gateway.volumes.fan_out import (
    BATCH_DEADLINE_S,
    batch_deadline,
    exported,
    outstanding,
    share_out,
    streaming,
)

Paper = TypeVar("Paper", PaperNovelty, PaperTraining)

_FIT_CANDIDATES = 500
_DEADLINE_PER_TRAINING_STEP_S = 10
_CURVE_POINTS = 200
_TRACKS_AT_ONCE = 200


@PROPOSE.step(Phase.FIT)
def fit(attempt: Attempt) -> None:
    novelty = attempt.backends.novelty
    replica = novelty.ready()[0]
    with attempt.transaction() as (session, task):
        settings = settings_of(session.get_one(t.Job, task.job_id))
        request = FitBackgroundRequest(
            images=outstanding(session, task, _FIT_CANDIDATES),
            # Model servers cache by key, so none is written twice. The paper's fit resumes.
            background_key=f"{task.key}/background/{'paper' if settings.paper else unique_name()}",
            paper=_paper(PaperNovelty, settings),
            max_clusters=settings.clusters,
            min_size_px=settings.min_size_px,
            max_size_px=settings.max_size_px,
            seed=settings.seed,
        )
    if not settings.paper:
        attempt.backends.store.delete_under(f"{task.key}/background")  # of interrupted attempts
    deadline = _deadline(settings, BATCH_DEADLINE_S)
    with streaming(novelty.name, replica.FitBackground(request, timeout=deadline)) as replies:
        for reply in replies:
            with attempt.transaction() as (_, task):
                attempt.report(task, reply.done, reply.total)
    with attempt.transaction() as (session, task):
        session.get_one(t.Job, task.job_id).background_key = request.background_key
        attempt.finish_phase(task)


@PROPOSE.step(Phase.PROPOSE)
def propose(attempt: Attempt) -> None:
    embedder_key = _embedder_key(attempt)
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
        request = partial(
            ProposeRequest,
            paper=_paper(PaperNovelty, settings_of(job)),
            background_key=job.background_key or "",
            output_key=task.key,
            embedder_key=embedder_key,
        )
    deadline = _deadline(settings_of(job), BATCH_DEADLINE_S)
    share_out(
        attempt,
        attempt.backends.novelty,
        lambda replica, images: replica.Propose(
            request(images=images), timeout=batch_deadline(images, deadline)
        ),
        partial(store_findings, embedder_key=embedder_key),
    )


@LOCATE.step(Phase.LOCATE)
def locate(attempt: Attempt) -> None:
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
    share_out(
        attempt,
        attempt.backends.detection,
        lambda replica, images: replica.Locate(
            request(images=images), timeout=batch_deadline(images)
        ),
        partial(store_findings, embedder_key=embedder_key),
    )


@LOCATE.step(Phase.LINK)
def link(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        done = task.done
    with attempt.backends.db.reading() as session:
        videos = tracks.videos_of(session, task)
    for number, frame_ids in enumerate(videos[done:], start=done + 1):
        with attempt.backends.db.reading() as session:
            found = tracks.find_tracks(session, task, frame_ids)
        for start in range(0, len(found), _TRACKS_AT_ONCE):
            with attempt.transaction() as (session, task):
                for region_ids in found[start : start + _TRACKS_AT_ONCE]:
                    tracks.fold_track(session, task, region_ids)
        with attempt.transaction() as (_, task):
            attempt.report(task, number, len(videos))
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)


@DETECT.step(Phase.TRAIN)
def train(attempt: Attempt) -> None:
    store = attempt.backends.store
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
        settings, volume = settings_of(job), task.volume
        earlier = latest_model(session, job)
        request = TrainRequest(
            start_model_key=earlier.key if is_warm(earlier, settings) else "",
            training_set_key=f"{task.key}/training-set.pb",
            checkpoint_key=f"{task.key}/checkpoint.npz",
            model_key=task.model_key,
            steps=training_steps(settings, earlier),
            detector=settings.detector,
            backbone=settings.backbone,
            paper=_paper(PaperTraining, settings),
            seed=settings.seed,
        )
    # Review may go on meanwhile, but a resumed run must see the samples that it began with.
    if not store.exists(request.training_set_key):
        with attempt.backends.db.reading() as session:
            one_class = settings.single_class or settings.detector == Detector.RPN
            taxonomy = taxonomy_of(session, volume.project_id)
            level = OBJECT if one_class else settings.level and taxonomy.level(settings.level)
            samples = training_set(session, session.get_one(t.Job, job.id), level)
            notes = class_notes(samples, taxonomy_of(session, volume.project_id), level)
        with attempt.transaction() as (_, task):
            task.notes = notes
        mark_training_images(attempt.backends.db, store, samples)
        store.put(request.training_set_key, samples.SerializeToString())

    deadline = _deadline(settings, BATCH_DEADLINE_S + request.steps * _DEADLINE_PER_TRAINING_STEP_S)
    training = attempt.backends.training
    with streaming(training.name, training.ready()[0].Train(request, timeout=deadline)) as replies:
        for reply in replies:
            with attempt.transaction() as (_, task):
                if reply.HasField("loss"):
                    attempt.report(task, reply.steps_done, request.steps)
                    task.losses = _extended(task.losses, reply, request.steps)
    manifest = manifest_of(store, t.ModelKind.DETECTOR, request.model_key)
    with attempt.transaction() as (session, task):
        task.model_id = record_model(
            session, manifest, volume.project_id, request.model_key, task.job_id
        ).id
        attempt.finish_phase(task)


def _extended(curve: list[Any], reply: TrainResponse, steps: int) -> list[Any]:
    """A resumed run repeats the steps since its checkpoint, and replaces their points."""
    curve = [point for point in curve if point["step"] < reply.steps_done]
    if curve and reply.steps_done < min(curve[-1]["step"] + steps / _CURVE_POINTS, steps):
        return curve
    return [*curve, {"step": reply.steps_done, "loss": round(reply.loss, 4)}]


@DETECT.step(Phase.SEARCH)
def search(attempt: Attempt) -> None:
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
    deadline = None if Manifest.model_validate(model.manifest).paper else BATCH_DEADLINE_S
    share_out(
        attempt,
        attempt.backends.detection,
        lambda replica, images: replica.Detect(
            request(images=images), timeout=batch_deadline(images, deadline)
        ),
        partial(store_findings, embedder_key=embedder_key),
    )


def _paper(message: type[Paper], settings: JobSettings) -> Paper | None:
    """Those of the paper's parameters that a service's message has fields for."""
    names = set(message.DESCRIPTOR.fields_by_name)
    return message(**settings.paper.model_dump(include=names)) if settings.paper else None


def _deadline(settings: JobSettings, seconds: float) -> float | None:
    """The published method may rightly take days."""
    return None if settings.paper else seconds


def _embedder_key(attempt: Attempt) -> str:
    """Empty if the job does not embed. A job keeps its first model, so that its regions compare."""
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
    if job.embedder_key or not settings_of(job).embed:
        return job.embedder_key or ""
    key = exported(attempt)
    with attempt.transaction() as (session, task):
        session.get_one(t.Job, task.job_id).embedder_key = key
    return key
