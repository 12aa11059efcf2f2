"""An audit: the found counts are frozen, and then a random sample is marked afresh."""

import secrets
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from benthoscope.api import ecology as api
from benthoscope.api.fields import MAX_ID, Page
from benthoscope.api.frames import Frame
from benthoscope.arrays import Ints
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.duplicates import without_identical
from benthoscope.geometry.tiles import tiles
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks, insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.ecology.census import Animal, found_in, likely_in
from benthoscope_gateway.frames.frames import frames_of
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import require_allowed, taxonomy_of
from benthoscope_gateway.volumes.zones import is_in_any

# Nobody keeps track of more than this in one go.
_LONGEST_WHOLE_PX, _TILE_PX = 2200, 1500
# A mark is often just a click, so its size says little.
_MATCHING = ((1.0, 3.0), (1.0, np.inf), (2.0, np.inf))

Unit = dict[str, object]


def freeze(session: Session, volume: t.Volume) -> list[Unit]:
    """Of every image, since one that is left out now may be counted later."""
    images = select(t.Image.id, t.Image.width, t.Image.height).filter_by(volume_id=volume.id)
    sizes = session.execute(images.order_by(t.Image.filename)).all()
    if not sizes:
        raise ConflictError("The volume has no images")
    found: dict[int, list[Animal]] = defaultdict(list)
    likely: dict[int, list[Animal]] = defaultdict(list)
    for ids in in_chunks(image_id for image_id, *_ in sizes):
        for by_image, animals in (
            (found, found_in(session, ids)),
            (likely, likely_in(session, ids)),
        ):
            for image_id, (x, y, r, *labels) in animals:
                by_image[image_id].append([round(x, 1), round(y, 1), round(r, 1), *labels])
    units: list[Unit] = []
    for image_id, width, height in sizes:
        side = _TILE_PX if max(width, height) > _LONGEST_WHOLE_PX else _LONGEST_WHOLE_PX
        boxes = [[c.start, r.start, c.stop, r.stop] for r, c in tiles(height, width, side, 0, 1)]
        own = zip(
            boxes, _by_tile(found[image_id], boxes), _by_tile(likely[image_id], boxes), strict=True
        )
        units += [{"image_id": image_id, "tile": b, "found": f, "likely": c} for b, f, c in own]
    return units


def _by_tile(animals: list[Animal], boxes: list[list[int]]) -> list[list[Animal]]:
    """`boxes` are a grid, row by row. What lies on the image's edge goes to the nearest."""
    lefts, tops = (sorted({box[axis] for box in boxes})[1:] for axis in (0, 1))
    grouped: list[list[Animal]] = [[] for _ in boxes]
    for animal in animals:
        column, row = bisect_right(lefts, animal[0]), bisect_right(tops, animal[1])
        grouped[row * (len(lefts) + 1) + column].append(animal)
    return grouped


def draw(
    session: Session, volume_id: int, units: list[Unit], size: int, earlier_id: int | None
) -> t.Audit:
    """Nobody chooses the seed, so nobody chooses the sample.

    `earlier_id` is the audit that was the latest when the units were frozen. If another of the same
    size has been drawn since, as after a double click, that one is returned.
    """
    latest = latest_audit(session, lock(session, t.Volume, volume_id))
    if latest and latest.id != earlier_id and latest.size == size:
        return latest
    is_tiled = len({unit["image_id"] for unit in units}) < len(units)
    audit = t.Audit(
        volume_id=volume_id, seed=secrets.randbelow(MAX_ID), size=size, is_tiled=is_tiled
    )
    session.add(audit)
    session.flush()
    order = np.random.default_rng(audit.seed).permutation(len(units))
    insert_rows(session, t.AuditUnit, [units[at] | {"audit_id": audit.id} for at in order])
    return audit


def latest_audit(session: Session, volume: t.Volume) -> t.Audit | None:
    audits = select(t.Audit).filter_by(volume_id=volume.id)
    return session.scalar(audits.order_by(t.Audit.id.desc()).limit(1))


class Turns:
    """Follows the units of the counted frames in the drawn order, and tells which of them count.

    Were a hard image skipped, those after it would be no random sample. That does not hold for
    a frame that was not counted when the auditor went past its place, and has come in since.
    """

    def __init__(self) -> None:
        self.is_unbroken = True

    def take(self, is_done: bool, was_passed_over: bool) -> bool:
        """Return whether the next unit is a part of the estimate."""
        self.is_unbroken = self.is_unbroken and (is_done or was_passed_over)
        return self.is_unbroken and is_done


class _Queue(NamedTuple):
    unit_ids: list[int]  # of the counted frames, in the drawn order
    done_ids: list[int]  # of those in the estimate
    size: int  # of the sample, which always reaches to the last of those


def _queue(session: Session, audit: t.Audit, frames: Iterable[Frame]) -> _Queue:
    unit, counted = t.AuditUnit, {frame.id for frame in frames if frame.is_counted}
    units = select(unit.id, unit.image_id, unit.done_by_id, unit.passed_over)
    rows = session.execute(units.filter_by(audit_id=audit.id).order_by(unit.id))
    unit_ids, done_ids, size, turns = [], [], audit.size, Turns()
    for unit_id, image_id, done_by_id, passed_over in rows:
        if image_id in counted:
            unit_ids.append(unit_id)
            if turns.take(bool(done_by_id), passed_over):
                done_ids.append(unit_id)
                size = max(size, len(unit_ids))
    return _Queue(unit_ids, done_ids, min(size, len(unit_ids)))


def units_in_estimate(session: Session, audit: t.Audit, frames: Iterable[Frame]) -> set[int]:
    """Return the ids of the finished units that the totals rest on."""
    return set(_queue(session, audit, frames).done_ids)


def show_audit(
    session: Session, audit: t.Audit, frames: Iterable[Frame] | None = None
) -> api.Audit:
    queue = _queue(session, audit, frames or frames_of(session, audit.volume))
    latest = latest_audit(session, audit.volume) or audit
    return api.Audit(
        id=audit.id,
        volume_id=audit.volume_id,
        created_at=audit.created_at,
        seed=audit.seed,
        is_tiled=audit.is_tiled,
        units=len(queue.unit_ids),
        size=queue.size,
        done=len(queue.done_ids),
        replaced_by_id=None if latest is audit else latest.id,
    )


def units_passed_over(session: Session, audit: t.Audit, unit_id: int) -> list[int]:
    """Return the ids of the unfinished units before this one whose frames are not counted now."""
    unit = t.AuditUnit
    earlier = select(unit.id, unit.image_id).where(unit.id < unit_id, ~unit.passed_over)
    unfinished = session.execute(earlier.filter_by(audit_id=audit.id, done_by_id=None)).all()
    if not unfinished:
        return []
    counted = {frame.id for frame in frames_of(session, audit.volume) if frame.is_counted}
    return [key for key, image_id in unfinished if image_id not in counted]


def pass_over(session: Session, unit_ids: Iterable[int]) -> None:
    for ids in in_chunks(unit_ids):
        session.execute(update(t.AuditUnit).where(t.AuditUnit.id.in_(ids)).values(passed_over=True))


def unit_page(session: Session, audit: t.Audit, paging: Paging) -> Page[api.AuditUnit]:
    queue = _queue(session, audit, frames_of(session, audit.volume))
    sample = queue.unit_ids[: queue.size]
    later = [unit_id for unit_id in sample if not paging.after or unit_id > paging.after[0]]
    ids, cursor = paging.cut(later, lambda unit_id: (unit_id, 0.0))
    units = session.scalars(
        select(t.AuditUnit).where(t.AuditUnit.id.in_(ids)).order_by(t.AuditUnit.id)
    )
    taxonomy = taxonomy_of(session, audit.volume.project_id)
    return Page(items=[show_unit(unit, taxonomy) for unit in units], next_cursor=cursor)


def mark(
    session: Session, caller: Caller, audit: t.Audit, unit_id: int, marking: api.Marking
) -> api.AuditUnit:
    if not session.scalar(select(t.AuditUnit.id).filter_by(id=unit_id, audit_id=audit.id)):
        raise NotFoundError(f"There is no unit {unit_id} in audit {audit.id}")
    unit, taxonomy = lock(session, t.AuditUnit, unit_id), taxonomy_of(session, caller.project_id)
    if latest_audit(session, audit.volume) is not audit:
        raise ConflictError("A newer audit has taken this one's place")
    left, top, right, bottom = unit.tile
    for each in marking.marks:
        if not (left <= each.x <= right and top <= each.y <= bottom):
            raise InvalidInputError(f"The mark at ({each.x:g}, {each.y:g}) lies outside the tile")
        if each.r > max(unit.image.width, unit.image.height):
            raise InvalidInputError(f"A radius of {each.r:g} px is larger than the image")
    had = {taxonomy.valid(label) for animal in unit.marks + unit.found for label in animal[3:]}
    for label_id in {each.label_id for each in marking.marks if each.label_id} - had:
        require_allowed(taxonomy, caller, label_id)
    marks = without_identical([[m.x, m.y, m.r, *filter(None, [m.label_id])] for m in marking.marks])
    # Sending the same again, after a lost reply, is no conflict.
    if marks != unit.marks:
        if marking.revision != unit.revision:
            raise ConflictError("Someone has changed this image's marks meanwhile. Load it again")
        unit.marks, unit.revision = marks, unit.revision + 1
        unit.done_by_id = unit.done_by_id and caller.agent_id
    if marking.is_done:
        unit.done_by_id = unit.done_by_id or caller.agent_id
    return show_unit(unit, taxonomy)


def outside(zones: Sequence[t.Zone], frame: Frame, animals: Iterable[Animal]) -> list[Animal]:
    return [a for a in animals if not is_in_any(zones, a[0] / frame.width, a[1] / frame.height)]


def matched(marks: Sequence[Animal], found: Sequence[Animal]) -> Ints:
    """For each mark, the index of the found animal that it is, or -1."""
    ours, theirs = (
        np.array([a[:3] for a in animals], float).reshape(-1, 3) for animals in (marks, found)
    )
    return match_in_turns(ours, theirs, _MATCHING)


def abandoned_audits(session: Session, audit: t.Audit) -> int:
    earlier = select(func.count(t.Audit.id)).filter_by(volume_id=audit.volume_id)
    return session.scalars(earlier.where(t.Audit.id < audit.id)).one()


def show_unit(unit: t.AuditUnit, taxonomy: Taxonomy) -> api.AuditUnit:
    def shown(animals: Collection[Animal]) -> list[api.AuditMark]:
        return [
            api.AuditMark(
                x=x, y=y, r=max(r, 0.5), label_id=taxonomy.valid(int(ids[0])) if ids else None
            )
            for x, y, r, *ids in animals
        ]

    is_marked = np.isin(np.arange(len(unit.found)), matched(unit.marks, unit.found))
    return api.AuditUnit(
        id=unit.id,
        image_id=unit.image_id,
        filename=unit.image.filename,
        image_width=unit.image.width,
        image_height=unit.image.height,
        tile=api.Tile(**dict(zip(api.Tile.model_fields, unit.tile, strict=True))),
        marks=shown(unit.marks),
        is_done=bool(unit.done_by_id),
        revision=unit.revision,
        unmarked=shown([*compress(unit.found, ~is_marked)]) if unit.done_by_id else None,
    )
