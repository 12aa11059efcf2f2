"""An outside program's file, read as finds on a test set's images. It changes no annotation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select

from benthoscope.api.fields import MAX_NAME
from benthoscope.errors import InvalidInputError
from benthoscope.evaluation.judging import Find
from benthoscope.formats.copies.subfolders import match_in_folder
from benthoscope.formats.marks import Mark, MarkedImages, View
from benthoscope.formats.names import drop_strays, placed, unlike_names
from benthoscope.geometry.shapes import Disc, Geometry
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.exports import VolumeImages
from benthoscope_gateway.exchange.video_frames import on_stored_frames
from benthoscope_gateway.leaderboard.truth import ImageTruth
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.metadata.orientations import read_missing_orientations


class Predictions(NamedTuple):
    finds: dict[int, list[Find]]  # for every image of the test set, by its id
    has_scores: bool
    notes: list[str]


def predictions_in(
    attempt: Attempt,
    volume: t.Volume,
    marked: MarkedImages,
    images: Sequence[ImageTruth],
    within: str,
) -> Predictions:
    """Place a file's marks as an import would, and keep those on the test set's images.

    Many programs leave out an image in which they find nothing. So an image that the file does not
    name counts as that, and no program can choose the images on which it is judged.
    """
    if not marked.marks:
        raise InvalidInputError("It holds no predictions: no points, boxes or outlines of animals")
    if long := [name for name in marked.label_names() if len(name) > MAX_NAME]:
        raise InvalidInputError(f"The label {long[0][:40]}… is over {MAX_NAME} characters long")
    marked = _on_images(attempt, volume, marked, {image.filename for image in images}, within)
    notes = [*marked.notes, *marked.answers.notes()]
    if unnamed := [image for image in images if image.filename not in marked.images]:
        animals = sum(len(image.animals) for image in unnamed)
        notes.append(
            f"The file does not name {len(unnamed):,} of {counted(len(images), 'image')}. That "
            f"counts as finding nothing there, where the test set has {counted(animals, 'animal')}"
        )
    has_scores = _has_scores(marked.marks)
    finds = _finds(marked.marks, has_scores)
    by_id = {image.image_id: finds.get(image.filename, []) for image in images}
    return Predictions(by_id, has_scores, notes)


def check_threshold(threshold: float, predictions: Predictions) -> None:
    if not predictions.has_scores:
        raise InvalidInputError("Its predictions have no scores, so they take no threshold")
    finds = (find for own in predictions.finds.values() for find in own)
    highest = max((score or 0 for find in finds for score in find.scores.values()), default=1)
    if highest <= 1 < threshold:
        raise InvalidInputError(
            f"None of its scores is above 1, so nothing would count at a threshold of "
            f"{threshold:g}. Give the threshold on the scale of the scores, such as 0.5"
        )


def _on_images(
    attempt: Attempt, volume: t.Volume, marked: MarkedImages, tested: set[str], within: str
) -> MarkedImages:
    db = attempt.backends.db
    if marked.view != View.STORED:
        read_missing_orientations(attempt.backends, volume, attempt.check_in)
    # Names and frame numbers are matched among all images, since a file may be of the whole volume.
    known = dict(VolumeImages(db, volume).items())
    with db.reading() as session:
        unread = select(t.SkippedFile.filename).filter_by(volume_id=volume.id)
        skipped = session.scalars(unread).all()
    _, in_folder, filenames = match_in_folder(marked, known, known.get, within, skipped=skipped)
    unlike = unlike_names(marked, tested, "test set")
    known = {name: known[name] for name in in_folder}
    marked, filenames = on_stored_frames(attempt, volume, marked, known, filenames)
    filenames = {name: own for name, own in filenames.items() if own in tested}
    if not filenames:
        raise InvalidInputError(f"None of its images is in the test set. {unlike}")
    images = {name: facts for name, facts in marked.images.items() if name in filenames}
    marks = [mark for mark in marked.marks if mark.filename in filenames]
    marked, _ = placed(replace(marked, images=images, marks=marks), known, filenames)
    drop_strays(marked, known, strict=True, any_size=True)
    return marked


def _has_scores(marks: Sequence[Mark]) -> bool:
    scores = {mark.score for mark in marks}
    if None in scores and len(scores) > 1:
        lacking = sum(mark.score is None for mark in marks)
        raise InvalidInputError(
            f"There is no score for {lacking:,} of its {len(marks):,} predictions. Give a score "
            "to all of them, or to none"
        )
    # Some tools write 0 or 1 where they have no score.
    return scores not in ({None}, {0}, {1})


def _finds(marks: Sequence[Mark], has_scores: bool) -> dict[str, list[Find]]:
    """Return the finds by image. Different labels on the very same shape are one find."""
    finds: dict[str, list[Find]] = {}
    latest: dict[tuple[str, Geometry], dict[str, float | None]] = {}
    for mark in marks:
        scores = latest.get((mark.filename, mark.geometry))
        if scores is None or mark.label in scores:
            scores = latest[mark.filename, mark.geometry] = {}
            find = Find(mark.geometry, Disc(mark.x, mark.y, mark.r), scores)
            finds.setdefault(mark.filename, []).append(find)
        scores[mark.label] = mark.score if has_scores else None
    return finds
