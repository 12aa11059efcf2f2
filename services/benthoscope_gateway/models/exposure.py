"""What a model has learnt from, and whether that includes a test set."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import Phase
from benthoscope.api.review import Decision
from benthoscope.api.test_sets import Learnt
from benthoscope.models.embedders import Embedder
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.models.kept_out import file_mark, kept_out_by


class Lessons(NamedTuple):
    """The images that a model has learnt from, as file marks."""

    files: set[str]
    is_whole: bool = True  # It has learnt from no others.

    def after(self, earlier: "Lessons") -> "Lessons":
        return Lessons(self.files | earlier.files, self.is_whole and earlier.is_whole)


class Exposure(NamedTuple):
    learnt: Learnt
    reason: str  # a sentence


def exposure_of(session: Session, test_set: t.TestSet, model: t.Model) -> Exposure:
    """Say whether the model has learnt from the test set, or from frames that overlap it."""
    return _exposure(session, [test_set], model)


def is_clean(session: Session, model: t.Model) -> bool:
    """Return whether the model is known to have learnt from none of its project's test sets."""
    test_sets = session.scalars(visible(model.project_id, t.TestSet)).all()
    return not test_sets or _exposure(session, test_sets, model).learnt == Learnt.NO


def _exposure(session: Session, test_sets: Collection[t.TestSet], model: t.Model) -> Exposure:
    lessons, kept_out = lessons_of(session, model), kept_out_by(session, test_sets)
    did = "It has learnt from" if lessons.is_whole else "Its training had answers on"
    if own := len(lessons.files & kept_out.own):
        return Exposure(Learnt.YES, f"{did} {own:,} of the test set's images.")
    if near := len(lessons.files & kept_out.near):
        return Exposure(Learnt.YES, f"{did} {counted(near, 'frame')} overlapping the test set.")
    if assumed := len(lessons.files & kept_out.files):
        return Exposure(
            Learnt.UNKNOWN,
            f"{did} {counted(assumed, 'frame')} that may overlap the test set. To find out, open "
            "Counts and audit, under Results, in each volume that has the test set's images.",
        )
    if lessons.is_whole:
        return Exposure(
            Learnt.NO, "It has learnt from none of these images, nor from their overlap."
        )
    if model.learnt_files is not None:
        unknown = (
            "It started from a model whose training images are not on record, or is a copy of one."
        )
    else:
        volume = model.manifest["provenance"]["volume"]
        unknown = (
            "Its training images are not on record, since it was uploaded, or was trained before "
            f"release 0.9.0. It says that it learnt from “{volume}”."
        )
    return Exposure(Learnt.UNKNOWN, unknown)


def lessons_of(session: Session, model: t.Model) -> Lessons:
    """Without a record, return the images that had answers where and when it was trained."""
    if model.learnt_files is not None:
        return Lessons({*model.learnt_files}, model.has_whole_record)
    if model.kind == t.ModelKind.CLASSIFIER:
        return Lessons(_of_an_old_classifier(session, model), is_whole=False)
    return Lessons(_of_an_old_detector(session, model), is_whole=False)


def _of_an_old_detector(session: Session, model: t.Model) -> set[str]:
    if not (job := model.job_id and session.get(t.Job, model.job_id)):
        return set()
    volume_ids = filter(None, (job.volume_id, job.source_volume_id))
    files = _answered_before(session, model, [*volume_ids], [Decision.ACCEPT, Decision.REJECT])
    # Its job may have begun with another job's detector. That one is older, so this ends.
    used = select(t.Model).join(t.Task, t.Task.model_id == t.Model.id)
    used = used.where(t.Task.job_id == job.id, t.Model.job_id != job.id)
    if model.manifest["provenance"]["warm_started"]:
        for earlier in session.scalars(used.where(t.Model.created_at < model.created_at)).unique():
            files |= lessons_of(session, earlier).files
    return files


def _of_an_old_classifier(session: Session, model: t.Model) -> set[str]:
    tasks = select(t.Task).filter_by(classifier_id=model.id)
    volume_ids = [task.volume.id for task in session.scalars(tasks) if Phase.LEARN in task.phases]
    files = _answered_before(session, model, volume_ids, [Decision.ACCEPT])
    # These name its examples, and unlike its task they are carried by archives.
    hashes = select(t.Image.sha256).distinct()
    held_out = hashes.join(t.HeldOutPrediction).where(t.HeldOutPrediction.model_id == model.id)
    files.update(map(file_mark, session.scalars(held_out)))
    if model.manifest["describer"] == Embedder.IMAGES:
        labelled = hashes.join(t.ImageLabel).where(t.Image.volume_id.in_(volume_ids))
        files.update(map(file_mark, session.scalars(labelled)))
    return files


def _answered_before(
    session: Session, model: t.Model, volume_ids: Collection[int], decisions: Collection[Decision]
) -> set[str]:
    hashes = select(t.Image.sha256).distinct().join(t.Region).join(t.Verdict)
    hashes = hashes.where(t.Verdict.volume_id.in_(volume_ids), t.Verdict.decision.in_(decisions))
    return {*map(file_mark, session.scalars(hashes.where(t.Verdict.created_at < model.created_at)))}
