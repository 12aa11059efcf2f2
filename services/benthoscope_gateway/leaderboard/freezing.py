"""Choosing a test set's images, and freezing their truth. No other record changes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import test_sets as api
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, NotFoundError, TooLargeError
from benthoscope.evaluation.stretches import blocks_of
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted, some_names
from benthoscope_gateway.annotations.annotations import tally
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.ecology.audits import latest_audit
from benthoscope_gateway.ecology.review_facts import review_facts, searched_by_imports
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.frames.overlap.neighbours import neighbours_of
from benthoscope_gateway.labels.tree import lock_tree, taxonomy_of
from benthoscope_gateway.leaderboard.gathering import Gathered, TruthGatherer
from benthoscope_gateway.leaderboard.test_sets import contents_of, require_free_name
from benthoscope_gateway.models.kept_out import KeptOut, around, images_with
from benthoscope_gateway.models.teaching import TeachingImages

# A long chain of overlapping images is resampled in blocks of about so many.
_BLOCK = 5
_FEW_IMAGES = 20


class Draft(NamedTuple):
    """A test set that is not stored yet."""

    images: list[Gathered]
    blocks: list[int]
    kept_out: KeptOut
    is_measured: bool
    notes: list[str]


def draft(session: Session, volume: t.Volume, choice: api.TestImageChoice) -> Draft:
    """Gather what the choice stands for. Use a snapshot."""
    notes: list[str] = []
    if choice.source == api.TruthSource.AUDIT:
        units = _audited_units(session, volume)
        image_ids = _cut([*units], choice.limit)
        gatherer = TruthGatherer(session, volume, image_ids)
        images = [gatherer.from_audit(units[key]) for key in image_ids]
    else:
        image_ids = _cut(_annotated_images(session, volume, choice, notes), choice.limit)
        images = [*map(TruthGatherer(session, volume, image_ids).from_annotations, image_ids)]
    images = [image for image in images if image.area]
    if not (animals := sum(len(image.animals) for image in images)):
        raise ConflictError("These images hold no animal, so no model could be scored on them")
    if animals > api.MAX_TEST_ANIMALS:
        raise TooLargeError(
            f"A test set may hold {api.MAX_TEST_ANIMALS:,} animals at most. Take fewer images"
        )
    image_ids = [image.image_id for image in images]
    stretches = neighbours_of(session, volume, image_ids).stretches
    frames = frame_index(session, volume).along_path()
    return Draft(
        images=images,
        blocks=blocks_of(np.array([stretches[key] for key in image_ids]), _BLOCK).tolist(),
        kept_out=around(session, volume.project_id, image_ids),
        is_measured=all(frame.is_measured for frame in frames if frame.is_usable),
        notes=notes + _notes_on(images),
    )


def preview(session: Session, volume: t.Volume, drafted: Draft) -> api.TestSetPreview:
    animals = (animal for image in drafted.images for animal in image.animals)
    contents = contents_of(session, volume, len(drafted.images), animals, drafted.kept_out)
    kept_out = images_with(session, drafted.kept_out.files, [volume.id])
    teaching = TeachingImages(session, volume.project_id, [volume.id]).condition
    left = (
        select(func.count(t.Region.id)).join(t.Image).where(teaching, ~among(t.Image.id, kept_out))
    )
    return api.TestSetPreview(
        **dict(contents),
        annotations_left=session.scalars(left.where(t.Region.status == Status.ACCEPTED)).one(),
        is_measured=drafted.is_measured,
        notes=[*drafted.notes, *_on_lacking_labels(session, volume, contents)],
    )


def _on_lacking_labels(
    session: Session, volume: t.Volume, contents: api.TestSetContents
) -> list[str]:
    taxonomy = taxonomy_of(session, volume.project_id)
    held = [each.label_id for each in contents.labels if each.label_id]
    used = (each.label_id for each in tally(session, volume.project_id, [volume.id]).labels)
    lacking = [
        taxonomy.name(label)
        for label in filter(None, used)
        if not any(taxonomy.covers(label, each) for each in held)
    ]
    note = "These images lack some of the volume's labels, so no model's recall of them is measured"
    return [f"{note}: {listed(lacking)}"] if lacking else []


def store(session: Session, volume: t.Volume, new: api.NewTestSet, drafted: Draft) -> t.TestSet:
    if not drafted.is_measured:
        raise ConflictError(
            "The volume's overlap must be measured first, so that the frames around the test set "
            "can be kept out of training. Measure it, and relink or exclude unreadable images"
        )
    taxonomy = lock_tree(session, volume.project_id)
    lock(session, t.Volume, volume.id)
    require_free_name(session, volume.project_id, new.name)
    image_ids = [image.image_id for image in drafted.images]
    present = session.scalar(select(func.count(t.Image.id)).where(among(t.Image.id, image_ids)))
    label_ids = {
        key for image in drafted.images for each in image.animals for key in each.label_ids
    }
    if present != len(image_ids) or label_ids - taxonomy.nodes.keys():
        raise ConflictError("One of its images or labels has just been deleted. Try again")
    test_set = t.TestSet(
        volume_id=volume.id,
        name=new.name,
        source=new.source,
        neighbour_files=sorted(drafted.kept_out.near),
    )
    session.add(test_set)
    session.flush()
    rows = [
        {
            "test_set_id": test_set.id,
            "image_id": image.image_id,
            "area": image.area,
            "is_whole": image.is_whole,
            "block": block,
            "animals": [animal.to_json() for animal in image.animals],
            "ignored": [geometry.to_json() for geometry in image.ignored],
        }
        for image, block in zip(drafted.images, drafted.blocks, strict=True)
    ]
    insert_rows(session, t.TestImage, rows)
    return test_set


def _cut(image_ids: list[int], limit: int | None) -> list[int]:
    if limit is None and len(image_ids) > api.MAX_TEST_IMAGES:
        raise TooLargeError(
            f"That is {len(image_ids):,} images, and a test set may have {api.MAX_TEST_IMAGES:,}. "
            "Say how many to take"
        )
    return image_ids[:limit]


def _audited_units(session: Session, volume: t.Volume) -> dict[int, list[t.AuditUnit]]:
    """Return the latest audit's finished units by image id, in the drawn order."""
    if (audit := latest_audit(session, volume)) is None:
        raise ConflictError(
            "The volume has no audit. To start one, open Results, then Counts and audit"
        )
    finished = select(t.AuditUnit).filter_by(audit_id=audit.id).join(t.Image)
    finished = finished.where(t.AuditUnit.done_by_id.is_not(None), ~t.Image.unusable)
    by_image: dict[int, list[t.AuditUnit]] = {}
    for unit in session.scalars(finished.order_by(t.AuditUnit.id)):
        by_image.setdefault(unit.image_id, []).append(unit)
    if not by_image:
        raise ConflictError("No image of the volume's audit is done yet")
    return by_image


def _annotated_images(
    session: Session, volume: t.Volume, choice: api.TestImageChoice, notes: list[str]
) -> list[int]:
    """Return them by their hashes, which is an order that nobody has chosen. A file comes once."""
    # What was accepted in bulk is a detector's own word, and no truth to measure one by.
    in_bulk = select(t.Region.id).filter_by(image_id=t.Image.id, is_bulk=True).correlate(t.Image)
    images = select(t.Image.id, t.Image.sha256, t.Image.filename, t.Image.unusable)
    images = images.filter_by(volume_id=volume.id).add_columns(in_bulk.exists().label("has_bulk"))
    images = images.order_by(t.Image.sha256, t.Image.id)
    if choice.source == api.TruthSource.CHOSEN:
        rows = session.execute(images.where(among(t.Image.id, choice.image_ids))).all()
        if missing := {*choice.image_ids} - {row.id for row in rows}:
            raise NotFoundError(f"The volume has no image {min(missing)}")
        _refuse([row.filename for row in rows if row.unusable], "are excluded as unusable")
        _refuse([row.filename for row in rows if row.has_bulk], "have annotations from bulk checks")
    else:
        is_searched = t.Image.fully_searched.expression
        if not review_facts(session, volume).has_partial_import:
            is_searched |= t.Image.id.in_(searched_by_imports(t.Import.volume_id == volume.id))
        images = images.where(is_searched, ~t.Image.unusable, ~t.Image.review_withdrawn)
        rows = session.execute(images).all()
        if with_bulk := sum(row.has_bulk for row in rows):
            why = "since nobody has seen the annotations that were confirmed there in bulk"
            notes.append(f"It leaves out {counted(with_bulk, 'image')}, {why}")
        if not (rows := [row for row in rows if not row.has_bulk]):
            advice = "Mark the images that you have searched fully, under Images, Table"
            raise ConflictError(
                ". ".join(["No image is known to be fully annotated", *notes, advice])
            )
    first_copies: dict[str, int] = {}
    for row in rows:
        first_copies.setdefault(row.sha256, row.id)
    return [*first_copies.values()]


def _refuse(filenames: Sequence[str], why: str) -> None:
    if filenames:
        names = some_names(sorted(filenames)[:3], len(filenames))
        raise ConflictError(f"A test set cannot hold images that {why}: {names}")


def _notes_on(images: Sequence[Gathered]) -> list[str]:
    notes = []
    if len(images) < _FEW_IMAGES:
        notes.append(f"With only {counted(len(images), 'image')}, the intervals will be wide")
    if unfitted := sum(image.unfitted for image in images):
        notes.append(
            f"It has {counted(unfitted, 'animal')} with a model's circle that nobody has fitted. "
            "Such circles favour that model where sizes count"
        )
    if doubtful := sum(image.doubtful for image in images):
        notes.append(
            f"It has {counted(doubtful, 'unsure or disputed region')}. "
            "A find on one will be neither right nor wrong"
        )
    return notes
