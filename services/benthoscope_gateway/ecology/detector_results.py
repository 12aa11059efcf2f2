"""How well each detector that has searched a volume finds its animals.

Reviewed candidates cannot show what a detector has missed, and the images that it has learnt from
flatter it. So it is measured on other images, which a person has searched by eye.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from sqlalchemy import Select, and_, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import ModelResult
from benthoscope.api.review import Status
from benthoscope.evaluation.metrics import ranked_figures
from benthoscope.evaluation.stretches import touching
from benthoscope.geometry.shapes import Disc
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.animals import Animal, match_marks, outside_zones
from benthoscope_gateway.ecology.counts import found_in
from benthoscope_gateway.ecology.marks import marked_animals, searched_in
from benthoscope_gateway.ecology.review_facts import searched_by_imports
from benthoscope_gateway.frames.overlap.stretches import stretches_of
from benthoscope_gateway.models.exposure import lessons_of
from benthoscope_gateway.models.kept_out import images_with
from benthoscope_gateway.volumes.renaming import names_volume
from benthoscope_gateway.volumes.zones import in_a_zone, zones_of

_HOW = "Do an audit, or look through some images yourself and mark them as fully searched."
_UNCHECKED = f"Reviewed candidates cannot show what a model has missed. {_HOW}"
_ALL_LEARNT = (
    "All the searched images were used for training, or may overlap one that was. "
    "Measure the frames to find those that do not, or search and audit other images."
)
_NO_ANIMAL = f"The checked images hold no animal. {_HOW}"


class _Check(NamedTuple):
    """What a person has found in an image by herself."""

    animals: list[Animal]
    parts: list[BaseGeometry] | None  # that she has audited. None if she has searched all.

    def covers(self, circle: Disc) -> bool:
        return self.parts is None or any(shapely.intersects_xy(self.parts, circle.x, circle.y))


class _Candidate(NamedTuple):
    image_id: int
    score: float
    circle: Disc


def compare_models(session: Session, volume: t.Volume) -> list[ModelResult]:
    """Return a row for each round of each job, at the model's threshold."""
    rounds = (
        select(t.Task.job_id, t.Task.round, t.Task.model_id)
        .filter_by(volume_id=volume.id)
        .where(t.Task.model_id.is_not(None))
        .distinct()
        .order_by(t.Task.job_id, t.Task.round)
    )
    searches = session.execute(rounds).all()
    checks = _checks(session, volume) if searches else {}
    results = []
    for job_id, number, model_id in searches:
        images = select(t.TaskImage.image_id).where(t.TaskImage.was_searched).join(t.Task)
        searched = set(session.scalars(images.filter_by(job_id=job_id, round=number)))
        if not searched:
            continue
        model = session.get_one(t.Model, model_id)
        trained_here = _was_trained_on(session, model, volume)
        unseen = searched
        # An uploaded model names the volume that it has learnt from.
        if trained_here or (trained_here is None and names_volume(model, volume.name)):
            unseen = _unseen(session, model, volume, searched)
        own = {image_id: checks[image_id] for image_id in unseen & checks.keys()}
        total = sum(len(check.animals) for check in own.values())
        found, recall, average_precision = _found_by(model, job_id, number), None, None
        if total:
            candidates = _candidates(session, found, own)
            recall, precision, average_precision = _figures(candidates, own, total)
        else:
            precision = _share_accepted(session, found, unseen)
        why_unchecked = _UNCHECKED if unseen else _ALL_LEARNT
        why_not = _NO_ANIMAL if own else why_unchecked
        results.append(
            ModelResult(
                model_id=model.id,
                job_id=job_id or 0,
                trained_here=trained_here,
                images=len(searched),
                checked_images=len(own),
                annotations=total,
                recall=recall,
                precision=precision,
                average_precision=average_precision,
                no_recall=None if total else why_not,
            )
        )
    return results


def _checks(session: Session, volume: t.Volume) -> dict[int, _Check]:
    """Return the checks by image id. An audit is blind, so its marks outrank the annotations."""
    usable = select(t.Image.id).filter_by(volume_id=volume.id, unusable=False)
    imported = searched_by_imports(t.Import.volume_id == volume.id)
    whole = usable.where(t.Image.fully_searched | t.Image.id.in_(imported))
    # What was accepted in bulk is a detector's own word, and no truth to measure one by.
    in_bulk = select(t.Region.id).filter_by(image_id=t.Image.id, is_bulk=True).correlate(t.Image)
    whole = whole.where(~t.Image.review_withdrawn, ~in_bulk.exists())
    checks = {image_id: _Check([], None) for image_id in session.scalars(whole)}
    for image_id, animal in found_in(session, [*checks]):
        checks[image_id].animals.append(animal)

    done = select(t.AuditUnit).where(t.AuditUnit.done_by_id.is_not(None))
    units = session.scalars(done.where(t.AuditUnit.image_id.in_(usable)).order_by(t.AuditUnit.id))
    latest = {(unit.image_id, *unit.tile): unit for unit in units}
    zones, audited = zones_of(session, volume.id), defaultdict(list)
    for unit in latest.values():
        audited[unit.image].append(unit)
    for image, own in audited.items():
        marks = (animal for unit in own for animal in marked_animals(unit.marks))
        check = _Check([], [searched_in(unit) for unit in own])
        animals = outside_zones(zones, image.width, image.height, marks)
        check.animals.extend(animal for animal in animals if check.covers(animal.circle))
        checks[image.id] = check
    return checks


def _was_trained_on(session: Session, model: t.Model, volume: t.Volume) -> bool | None:
    trainer = session.get(t.Job, model.job_id) if model.job_id else None
    return volume.id in (trainer.volume_id, trainer.source_volume_id) if trainer else None


def _unseen(session: Session, model: t.Model, volume: t.Volume, image_ids: set[int]) -> set[int]:
    """Leave out the images that it may have learnt from, and those that overlap them."""
    if model.has_whole_record:
        learnt = images_with(session, lessons_of(session, model).files, [volume.id])
    else:
        judged = select(t.Region.image_id).join(t.Verdict, t.Verdict.region_id == t.Region.id)
        judged = judged.where(
            t.Verdict.volume_id == volume.id, t.Verdict.created_at <= model.created_at
        )
        learnt = {*session.scalars(judged.distinct())}
    if image_ids <= learnt:
        return set()
    stretches = stretches_of(session, image_ids | learnt)
    ids, ends = np.array([*stretches]), [(each.first, each.last) for each in stretches.values()]
    return image_ids - {*ids[touching(np.array(ends), np.isin(ids, [*learnt]))].tolist()}


def _found_by(model: t.Model, job_id: int | None, number: int) -> Select[t.Score]:
    # A job searches deeper with its own models than with another's, which must not count.
    scores = select(t.Score).filter_by(job_id=job_id, round=number).join(t.Score.region)
    return scores.where(t.Score.value >= model.manifest["min_score"], ~in_a_zone())


def _candidates(
    session: Session, found: Select[t.Score], image_ids: Collection[int]
) -> list[_Candidate]:
    """Return them where the model put them, since a person's correction would flatter it."""
    region, detection = t.Region, t.Detection
    is_its_detection = and_(
        detection.region_id == t.Score.region_id,
        detection.job_id == t.Score.job_id,
        detection.round == t.Score.round,
    )
    columns = region.image_id, t.Score.value, detection.geometry, region.x, region.y, region.r
    rows = found.with_only_columns(*columns, maintain_column_froms=True)
    rows = rows.outerjoin(detection, is_its_detection)
    candidates = []
    for row in session.execute(rows.where(among(region.image_id, image_ids))):
        # Release 0.4.0 did not always keep the model's own shape.
        circle = row.geometry.circle if row.geometry else Disc(row.x, row.y, row.r)
        candidates.append(_Candidate(row.image_id, row.value, circle))
    return candidates


def _figures(
    candidates: list[_Candidate], checks: dict[int, _Check], total: int
) -> tuple[float, float | None, float]:
    """Return the recall, the precision and the average precision."""
    by_image = defaultdict(list)
    for each in sorted(candidates, key=lambda each: -each.score):
        if checks[each.image_id].covers(each.circle):
            by_image[each.image_id].append(each)
    scored = []
    for image_id, own in by_image.items():
        found = [Animal(each.circle) for each in own]
        hit = set(match_marks(checks[image_id].animals, found).tolist())
        scored += [(each.score, index in hit) for index, each in enumerate(own)]
    hits = np.array([is_hit for _, is_hit in sorted(scored, key=lambda pair: -pair[0])], bool)
    figures = ranked_figures(hits, hits.astype(np.intp), total)
    return figures.recall, figures.precision if scored else None, figures.average_precision


def _share_accepted(
    session: Session, found: Select[t.Score], image_ids: Collection[int]
) -> float | None:
    """Return the precision, if no candidate waits or was accepted in bulk.

    A second one on an animal is never offered.
    """
    region, counts = t.Region, Counter[tuple[Status, bool]]()
    kinds = region.status, region.on_annotation, region.is_bulk
    rows = found.with_only_columns(*kinds, func.count(), maintain_column_froms=True).group_by(
        *kinds
    )
    of_these = rows.where(among(region.image_id, image_ids))
    for status, is_second, is_bulk, count in session.execute(of_these):
        counts[Status.UNREVIEWED if is_bulk else status, is_second] += count
    if not counts or counts[Status.UNREVIEWED, False]:
        return None
    return counts[Status.ACCEPTED, False] / counts.total()
