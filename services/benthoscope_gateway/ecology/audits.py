"""An audit: the found counts are frozen, and then a random sample is marked afresh."""

import secrets
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api import ecology as api
from benthoscope.api.fields import MAX_INT32
from benthoscope.ecology.estimation import random_order
from benthoscope.errors import ConflictError
from benthoscope.geometry.circles import as_array
from benthoscope.geometry.shapes import Box, Disc
from benthoscope.geometry.tiles import tiles
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.ecology import audit_parts
from benthoscope_gateway.ecology.animals import Animal, frozen_labels, match_marks, outside_zones
from benthoscope_gateway.ecology.counts import likely_in
from benthoscope_gateway.ecology.marks import marked_animals
from benthoscope_gateway.frames.census import Census, CountedAnimal
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.frames.records import FrameRecord
from benthoscope_gateway.volumes.zones import zones_of

# Nobody can search a larger image than this carefully in one go, so it is audited in tiles.
_LONGEST_WHOLE_PX, _TILE_PX = 2200, 1500
_READ_AT_ONCE = 5000
_SAMPLED_AT_ONCE = 200


class FrozenUnit(NamedTuple):
    """An image or a tile, with what had been found on it when the audit began."""

    image_id: int
    tile: Box
    found: list[Animal]
    likely: list[Animal]
    elsewhere: list[Animal]  # that it shows, and that other frames count
    owned_share: float
    weight: float


def freeze(session: Session, volume: t.Volume) -> list[FrozenUnit]:
    """Return the units of every image, since one that is left out now may be counted later."""
    sizes = select(t.Image.id, t.Image.width, t.Image.height).filter_by(volume_id=volume.id)
    images = session.execute(sizes.order_by(t.Image.filename)).all()
    if not images:
        raise ConflictError("The volume has no images")
    census = Census(session, volume)
    candidates = census.further_animals(likely_in(session, census.frames))
    found, likely = (
        _rounded_by_image((each.image_id, each.circle, each) for each in animals)
        for animals in (census.animals, candidates)
    )
    whole = {image.id: Box(0, 0, image.width, image.height) for image in images}
    elsewhere = _rounded_by_image(_seen_from_other_frames(census, whole))
    units = []
    for image in images:
        frame, boxes = census.frames[image.id], _tiles_of(image.width, image.height)
        by_tile = (_by_tile(each[image.id], boxes) for each in (found, likely, elsewhere))
        for box, *animals in zip(boxes, *by_tile, strict=True):
            weight = audit_parts.weight_of(frame, box) if frame.shown_outline else 1
            units.append(FrozenUnit._make((image.id, box, *animals, frame.owned_share, weight)))
    return units


def _seen_from_other_frames(
    census: Census, images: Mapping[int, Box]
) -> Iterator[tuple[int, Disc, CountedAnimal]]:
    """Yield each annotation that its image does not count, and each animal carried into view."""
    animals, seen = census.animals, set()
    for animal in animals:
        for each in animal.sightings:
            seen.add((each.image_id, animal.region_id))
            if each.image_id != animal.image_id and census.frames[each.image_id].is_usable:
                yield each.image_id, Disc(each.x, each.y, each.r), animal
    unusable = [each for each in census.annotations if not census.frames[each.image_id].is_usable]
    annotated = {each.image_id for each in unusable}
    images = {key: box for key, box in images.items() if key not in annotated}
    places = [each.image_id for each in animals], as_array(each.circle for each in animals)
    for image_id, indices, circles in census.layout.carried_into(images, *places):
        for index, circle in zip(indices.tolist(), circles.tolist(), strict=True):
            animal = animals[index]
            if image_id != animal.image_id and (image_id, animal.region_id) not in seen:
                yield image_id, Disc(*circle), animal
    # An unusable frame may be included again.
    for each in unusable:
        circle = Disc(each.x, each.y, each.r)
        yield each.image_id, circle, CountedAnimal(each.image_id, circle, [each])


def _rounded_by_image(
    animals: Iterable[tuple[int, Disc, CountedAnimal]],
) -> dict[int, list[Animal]]:
    by_image = defaultdict(list)
    for image_id, circle, animal in animals:
        by_image[image_id].append(Animal(frozen_circle(circle), animal.label_ids))
    return by_image


def frozen_circle(circle: Disc) -> Disc:
    return Disc(*(round(number, 1) for number in circle))


def _tiles_of(width: int, height: int) -> list[Box]:
    side = _TILE_PX if max(width, height) > _LONGEST_WHOLE_PX else _LONGEST_WHOLE_PX
    return [
        Box(columns.start, rows.start, columns.stop, rows.stop)
        for rows, columns in tiles(height, width, side, 0, 1)
    ]


def _by_tile(animals: Iterable[Animal], boxes: Sequence[Box]) -> list[list[Animal]]:
    """Group animals by the tiles of a grid, row by row. One on the edge goes to the nearest."""
    lefts = sorted({box.left for box in boxes})[1:]
    tops = sorted({box.top for box in boxes})[1:]
    grouped: list[list[Animal]] = [[] for _ in boxes]
    for animal in animals:
        column, row = bisect_right(lefts, animal.circle.x), bisect_right(tops, animal.circle.y)
        grouped[row * (len(lefts) + 1) + column].append(animal)
    return grouped


def draw(
    session: Session, volume_id: int, units: Sequence[FrozenUnit], size: int, earlier_id: int | None
) -> t.Audit:
    """Store the units in a random order. Nobody chooses the seed, so nobody chooses the sample.

    `earlier_id` is the audit that was the latest when the units were frozen. If another of the same
    size has been drawn since, as after a double click, that one is returned.
    """
    latest = latest_audit(session, lock(session, t.Volume, volume_id))
    if latest and latest.id != earlier_id and latest.size == size:
        return latest
    is_tiled = len({unit.image_id for unit in units}) < len(units)
    seed = secrets.randbelow(MAX_INT32)
    audit = t.Audit(volume_id=volume_id, seed=seed, size=size, is_tiled=is_tiled)
    session.add(audit)
    session.flush()
    order = random_order(np.array([unit.weight for unit in units]), np.random.default_rng(seed))
    rows = [
        {
            "audit_id": audit.id,
            "image_id": unit.image_id,
            "tile": list(unit.tile),
            "found": [animal.to_json() for animal in unit.found],
            "likely": [animal.to_json() for animal in unit.likely],
            "elsewhere": [animal.to_json() for animal in unit.elsewhere],
            "owned_share": unit.owned_share,
            "weight": unit.weight,
        }
        for unit in (units[index] for index in order)
    ]
    insert_rows(session, t.AuditUnit, rows)
    return audit


def latest_audit(session: Session, volume: t.Volume) -> t.Audit | None:
    audits = select(t.Audit).filter_by(volume_id=volume.id)
    return session.scalar(audits.order_by(t.Audit.id.desc()).limit(1))


def abandoned_audits(session: Session, audit: t.Audit) -> int:
    earlier = select(func.count(t.Audit.id)).filter_by(volume_id=audit.volume_id)
    return session.scalars(earlier.where(t.Audit.id < audit.id)).one()


class _DrawnOrder:
    """Follows the units of the counted frames in the drawn order, and tells which of them count.

    If a hard image were skipped, those after it would no longer be a random sample. That does not
    hold for a frame that was not counted when the auditor went past it and has come in since, or
    for one whose part has grown since she finished it.
    """

    def __init__(self) -> None:
        self.is_unbroken = True

    def admit(self, unit: Row[*tuple[Any, ...]], frame: audit_parts.Owner) -> bool:
        """Return whether the next unit is a part of the estimate."""
        was_finished = unit.done_by_id is not None
        self.is_unbroken = self.is_unbroken and (was_finished or unit.passed_over)
        if not (self.is_unbroken and was_finished):
            return False
        return not audit_parts.has_grown(frame, Box(*unit.tile), unit.searched_outline)


def _is_sampled(audit: t.Audit, unit: Row[*tuple[Any, ...]], frame: audit_parts.Owner) -> bool:
    return audit_parts.is_sampled(frame, Box(*unit.tile), audit.is_tiled)


class AuditSample(NamedTuple):
    """The units to audit, in the drawn order. They reach at least to the last finished one."""

    unit_ids: list[int]
    finished: int  # how many of them the estimate rests on


def sample_of(session: Session, audit: t.Audit) -> AuditSample:
    """Read only as many of the audit's units as the sample needs."""
    unit, index = t.AuditUnit, frame_index(session, audit.volume)
    units = select(unit.id, unit.image_id, unit.tile, unit.done_by_id, unit.passed_over)
    units = units.add_columns(unit.searched_outline)
    units = units.filter_by(audit_id=audit.id).order_by(unit.id).limit(_SAMPLED_AT_ONCE)
    unit_ids: list[int] = []
    order, size, finished, last_id = _DrawnOrder(), audit.size, 0, 0
    while order.is_unbroken or len(unit_ids) < size:
        rows = session.execute(units.where(unit.id > last_id)).all()
        if not rows:
            break
        frames, last_id = index.of(row.image_id for row in rows), rows[-1].id
        for row in rows:
            if _is_sampled(audit, row, frames[row.image_id]):
                unit_ids.append(row.id)
                if order.admit(row, frames[row.image_id]):
                    finished += 1
                    size = max(size, len(unit_ids))
    return AuditSample(unit_ids[:size], finished)


class CountedUnit(NamedTuple):
    """A unit of a counted frame, with the animals of its part that lie outside the zones."""

    frame: FrameRecord
    tile: Box
    found: list[tuple[int, ...]]  # the label ids of each
    likely: list[tuple[int, ...]]
    marked: list[tuple[Animal, Animal | None]]  # each mark, with the found animal that it is on
    weight: float  # in the random order
    done_by_id: int | None
    is_in_estimate: bool
    is_newcomer: bool  # It came into the sample after the auditor had gone past it.


def counted_units(
    session: Session, audit: t.Audit, frames: Iterable[FrameRecord]
) -> Iterator[CountedUnit]:
    """Yield all units that the sample is drawn from, in the drawn order."""
    counted = {frame.id: frame for frame in frames if frame.is_counted}
    zones, order, unit = zones_of(session, audit.volume_id), _DrawnOrder(), t.AuditUnit
    rows = (
        select(unit.image_id, unit.tile, unit.done_by_id, unit.passed_over)
        .add_columns(unit.found, unit.likely, unit.elsewhere, unit.marks)
        .add_columns(unit.owned_share, unit.weight, unit.searched_outline)
        .filter_by(audit_id=audit.id)
        .order_by(unit.id)
        .execution_options(yield_per=_READ_AT_ONCE)
    )
    is_tiled = audit.is_tiled
    for row in chain.from_iterable(session.connection().execute(rows).partitions()):
        image_id, corners, done_by_id, _, frozen, waiting, _, marks, share, weight, _ = row
        frame, tile = counted.get(image_id), Box._make(corners)
        if frame is None or not audit_parts.is_sampled(frame, tile, is_tiled):
            continue
        is_in_estimate = order.is_unbroken and order.admit(row, frame)
        # Most units have no marks and are as they were frozen, so only their labels matter.
        if marks or zones or share != frame.owned_share:
            found, likely, marked = _by_their_places(row, frame, zones)
        else:
            found, likely, marked = (
                [*map(frozen_labels, frozen)],
                [*map(frozen_labels, waiting)],
                [],
            )
        is_newcomer = order.is_unbroken and not is_in_estimate
        yield CountedUnit(
            frame, tile, found, likely, marked, weight, done_by_id, is_in_estimate, is_newcomer
        )


def _by_their_places(
    unit: Row[*tuple[Any, ...]], frame: FrameRecord, zones: Sequence[t.Zone]
) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]], list[tuple[Animal, Animal | None]]]:
    """Return the found, likely and marked animals that count, as `CountedUnit` has them."""
    found, elsewhere = audit_parts.frozen_in(frame, unit.owned_share, unit.found, unit.elsewhere)
    likely, _ = audit_parts.frozen_in(frame, unit.owned_share, unit.likely, ())
    outside = partial(outside_zones, zones, frame.width, frame.height)
    marks = audit_parts.counted_marks(frame, outside(marked_animals(unit.marks)), found, elsewhere)
    found = outside(found)
    matches = match_marks(marks, found).tolist() if marks else []
    return (
        [animal.label_ids for animal in found],
        [animal.label_ids for animal in outside(likely)],
        [(mark, found[at] if at >= 0 else None) for mark, at in zip(marks, matches, strict=True)],
    )


def show_audit(session: Session, audit: t.Audit) -> api.Audit:
    sample = sample_of(session, audit)
    frames = {frame.image_id: frame for frame in frame_index(session, audit.volume).along_path()}
    rows = session.execute(
        select(t.AuditUnit.image_id, t.AuditUnit.tile).filter_by(audit_id=audit.id)
    )
    units = sum(_is_sampled(audit, row, frames[row.image_id]) for row in rows)
    latest = latest_audit(session, audit.volume) or audit
    return api.Audit(
        id=audit.id,
        volume_id=audit.volume_id,
        created_at=audit.created_at,
        seed=audit.seed,
        is_tiled=audit.is_tiled,
        units=units,
        size=len(sample.unit_ids),
        done=sample.finished,
        replaced_by_id=None if latest is audit else latest.id,
    )


def units_passed_over(session: Session, audit: t.Audit, unit_id: int) -> list[int]:
    """Return the ids of the unfinished units before this one that are not sampled from now."""
    unit = t.AuditUnit
    earlier = select(unit.id, unit.image_id, unit.tile).where(unit.id < unit_id, ~unit.passed_over)
    unfinished = session.execute(earlier.filter_by(audit_id=audit.id, done_by_id=None)).all()
    if not unfinished:
        return []
    frames = frame_index(session, audit.volume).of(row.image_id for row in unfinished)
    return [row.id for row in unfinished if not _is_sampled(audit, row, frames[row.image_id])]


def pass_over(session: Session, unit_ids: Sequence[int]) -> None:
    if unit_ids:
        units = update(t.AuditUnit).where(among(t.AuditUnit.id, unit_ids))
        session.execute(units.values(passed_over=True))
