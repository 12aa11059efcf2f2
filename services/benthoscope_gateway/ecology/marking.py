"""Showing an audit's units, and setting their marks all at once or one by one."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import ecology as api
from benthoscope.api.fields import Page
from benthoscope.api.geometry import Geometry as GeometryMessage
from benthoscope.api.review import Status
from benthoscope.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    OvertakenError,
    TooLargeError,
)
from benthoscope.geometry.shapes import Box, Disc, Geometry, Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.ecology.animals import Animal, match_marks
from benthoscope_gateway.ecology.audit_parts import frozen_in, has_grown
from benthoscope_gateway.ecology.audits import frozen_circle, latest_audit, sample_of
from benthoscope_gateway.ecology.marks import Mark, marked_animals, merge_identical
from benthoscope_gateway.frames.derived import DerivedFrame, derived_frame, frame_index
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import require_allowed, taxonomy_of

_SMALLEST_RADIUS_PX = 0.5
# The app rounds a mark's circle to tenths of a pixel, and its shape follows that.
_SAME_PLACE_PX = 0.25


def frame_of_unit(session: Session, audit: t.Audit, unit_id: int) -> DerivedFrame:
    units = select(t.Image).join(t.AuditUnit).where(t.AuditUnit.id == unit_id)
    if not (image := session.scalar(units.where(t.AuditUnit.audit_id == audit.id))):
        raise NotFoundError(f"There is no unit {unit_id} in audit {audit.id}")
    return derived_frame(session, image)


def replace_marks(
    session: Session,
    caller: Caller,
    audit: t.Audit,
    unit_id: int,
    frame: DerivedFrame,
    marking: api.Marking,
) -> api.AuditUnit:
    """Replace all marks. The caller has read the earlier ones, so she is the author of them all."""
    editor = _UnitEditor(session, caller, audit, unit_id, frame)
    keys = {mark.geometry: mark.key for mark in editor.marks.values()}
    marks: dict[str, Mark] = {}
    for given in marking.marks:
        mark = editor.checked(given)
        key = given.key or keys.get(mark.geometry)
        if key is None or key in marks:
            key = unique_name()
        marks[key] = replace(mark, key=key)
    merged = merge_identical(list(marks.values()))
    # Sending the same again, after a lost reply, is no conflict.
    if _contents(merged) != _contents(list(editor.marks.values())):
        if marking.revision != editor.unit.revision:
            raise ConflictError("Someone has changed this image's marks meanwhile. Load it again")
        editor.save(merged)
    return editor.finish(marking.is_done)


def change_marks(
    session: Session,
    caller: Caller,
    audit: t.Audit,
    unit_id: int,
    frame: DerivedFrame,
    change: api.MarkChange,
) -> api.AuditUnit:
    """Add, change and remove single marks. All others stay, whoever has set them."""
    editor = _UnitEditor(session, caller, audit, unit_id, frame)
    if change.change_key in editor.unit.change_keys:
        return editor.finish(change.is_done)
    editor.require_expected(change)
    removed = set(change.remove)
    marks = {key: mark for key, mark in editor.marks.items() if key not in removed}
    for given in change.put:
        mark = editor.checked(given)
        if mark.key in editor.marks:
            mark = replace(mark, author=editor.marks[mark.key].author)
        marks[mark.key] = mark
    if len(marks) > api.MAX_MARKS:
        raise TooLargeError(f"An image or tile may have {api.MAX_MARKS:,} marks at most")
    merged = merge_identical(list(marks.values()))
    if merged != list(editor.marks.values()):
        editor.save(merged)
    if change.change_key:
        editor.unit.change_keys = [*editor.unit.change_keys, change.change_key]
    return editor.finish(change.is_done)


def _contents(marks: Sequence[Mark]) -> list[tuple[Geometry, tuple[int, ...]]]:
    return [(mark.geometry, mark.label_ids) for mark in marks]


class _UnitEditor:
    """Holds the lock on a unit of the latest audit, and checks what is written to it."""

    def __init__(
        self, session: Session, caller: Caller, audit: t.Audit, unit_id: int, frame: DerivedFrame
    ) -> None:
        self._session, self._frame = session, frame
        self.unit = lock(session, t.AuditUnit, unit_id)
        if latest_audit(session, audit.volume) is not audit:
            raise ConflictError("A newer audit has taken this one's place")
        self.marks = {mark.key: mark for mark in map(Mark.from_json, self.unit.marks)}
        self._caller, self._taxonomy = caller, taxonomy_of(session, caller.project_id)
        self._author = session.get_one(t.Agent, caller.agent_id).name
        # A reviewer who is limited to coarse labels may keep the finer ones that are there.
        animals = [mark.animal for mark in self.marks.values()]
        animals += map(Animal.from_json, self.unit.found)
        self._present_labels = {
            self._taxonomy.valid(label_id) for animal in animals for label_id in animal.label_ids
        }

    def require_expected(self, change: api.MarkChange) -> None:
        """Refuse a change if one of its marks is neither as it expects, nor as it wants."""
        if change.expected is None:
            return
        expected = {mark.key: mark for mark in change.expected}
        wanted = dict.fromkeys(change.remove) | {mark.key or "": mark for mark in change.put}
        for key, mark in wanted.items():
            if not (self._has(key, expected.get(key)) or self._has(key, mark)):
                raise OvertakenError("Someone has changed that mark meanwhile")

    def _has(self, key: str, given: api.AuditMark | None) -> bool:
        """Return whether this is the mark under that key. None stands for no mark."""
        mark = self.marks.get(key)
        if mark is None or given is None:
            return mark is None and given is None
        if given.geometry:
            ours, theirs = mark.geometry, given.geometry.checked()
        else:
            # As in `put`, a mark without a geometry says nothing of the shape.
            circles = mark.geometry.circle, Disc(given.x, given.y, given.r)
            ours, theirs = map(Geometry.of_circle, circles)
        # Its label may have been merged into another since the caller saw it.
        label_ids = _label_of(mark.animal, self._taxonomy), *mark.label_ids[:1]
        return (
            given.label_id in label_ids
            and (ours.shape, len(ours.points)) == (theirs.shape, len(theirs.points))
            and all(
                abs(a - b) <= _SAME_PLACE_PX
                for a, b in zip(ours.points, theirs.points, strict=True)
            )
        )

    def checked(self, given: api.AuditMark) -> Mark:
        geometry = self._geometry_of(given)
        circle, tile, image = geometry.circle, Box(*self.unit.tile), self.unit.image
        if not (tile.left <= circle.x <= tile.right and tile.top <= circle.y <= tile.bottom):
            raise InvalidInputError(
                f"The mark at ({circle.x:g}, {circle.y:g}) lies outside the tile"
            )
        if circle.r > max(image.width, image.height):
            raise InvalidInputError(f"A radius of {circle.r:g} px is larger than the image")
        if given.label_id and given.label_id not in self._present_labels:
            if given.label_id in self._taxonomy.tags:
                name = self._taxonomy.name(given.label_id)
                raise InvalidInputError(f"{name} is a tag. An audit counts animals by their labels")
            require_allowed(self._taxonomy, self._caller, given.label_id)
        label_ids = (given.label_id,) if given.label_id else ()
        return Mark(given.key or "", geometry, label_ids, self._author)

    def _geometry_of(self, given: api.AuditMark) -> Geometry:
        """Take a new shape as it is. Otherwise the mark's present shape follows the circle."""
        circle = Disc(given.x, given.y, given.r)
        earlier = self.marks.get(given.key or "")
        shape = given.geometry.checked() if given.geometry else None
        if shape and (earlier is None or shape != earlier.geometry):
            return shape
        if earlier is None:
            return Geometry.of_circle(circle)
        if circle == earlier.geometry.circle:
            return earlier.geometry
        return earlier.geometry.following(earlier.geometry.circle, circle)

    def save(self, marks: Sequence[Mark]) -> None:
        self.unit.marks = [mark.to_json() for mark in marks]
        self.unit.revision += 1
        if self.unit.done_by_id:
            self.unit.done_by_id = self._caller.agent_id

    def finish(self, is_done: bool) -> api.AuditUnit:
        if is_done and not _is_done(self.unit, self._frame):
            self.unit.done_by_id = self._caller.agent_id
            self.unit.searched_outline = self._frame.shown_outline
        return show_unit(self._session, self.unit, self._frame, self._taxonomy)


def _is_done(unit: t.AuditUnit, frame: DerivedFrame) -> bool:
    return bool(unit.done_by_id) and not has_grown(frame, Box(*unit.tile), unit.searched_outline)


def unit_page(session: Session, audit: t.Audit, paging: Paging) -> Page[api.AuditUnit]:
    last_id, _ = paging.after or (0, 0)
    later = [unit_id for unit_id in sample_of(session, audit).unit_ids if unit_id > last_id]
    ids, cursor = paging.cut(later, lambda unit_id: (unit_id, 0.0))
    units = select(t.AuditUnit).where(t.AuditUnit.id.in_(ids)).order_by(t.AuditUnit.id)
    taxonomy = taxonomy_of(session, audit.volume.project_id)
    rows = session.scalars(units).all()
    frames = frame_index(session, audit.volume).of(unit.image_id for unit in rows)
    items = [show_unit(session, unit, frames[unit.image_id], taxonomy) for unit in rows]
    return Page(items=items, next_cursor=cursor)


def show_unit(
    session: Session, unit: t.AuditUnit, frame: DerivedFrame, taxonomy: Taxonomy
) -> api.AuditUnit:
    def shown(animal: Animal, geometry: Geometry | None, key: str | None = None) -> api.AuditMark:
        is_other_shape = geometry and geometry.shape != Shape.CIRCLE
        return api.AuditMark(
            x=animal.circle.x,
            y=animal.circle.y,
            r=max(animal.circle.r, _SMALLEST_RADIUS_PX),
            label_id=_label_of(animal, taxonomy),
            key=key,
            geometry=GeometryMessage.of(geometry) if geometry and is_other_shape else None,
        )

    unmarked, is_done = None, _is_done(unit, frame)
    if is_done:
        found, elsewhere = frozen_in(frame, unit.owned_share, unit.found, unit.elsewhere)
        matched = set(match_marks(marked_animals(unit.marks), found + elsewhere).tolist())
        missed = [animal for index, animal in enumerate(found) if index not in matched]
        shapes = _shapes_on(session, unit.image_id) if missed else {}
        unmarked = [shown(animal, shapes.get(animal.circle)) for animal in missed]
    return api.AuditUnit(
        id=unit.id,
        image_id=unit.image_id,
        filename=unit.image.filename,
        image_width=unit.image.width,
        image_height=unit.image.height,
        tile=api.Tile.model_validate(Box(*unit.tile)._asdict()),
        marks=[shown(m.animal, m.geometry, m.key) for m in map(Mark.from_json, unit.marks)],
        owned_outline=frame.shown_outline,
        is_done=is_done,
        revision=unit.revision,
        unmarked=unmarked,
    )


def _label_of(animal: Animal, taxonomy: Taxonomy) -> int | None:
    return next(map(taxonomy.valid, taxonomy.without_tags(animal.label_ids)), None)


def _shapes_on(session: Session, image_id: int) -> dict[Disc, Geometry]:
    """Return the shapes of an image's annotations, by the circles that an audit freezes."""
    regions = select(t.Region).filter_by(image_id=image_id, status=Status.ACCEPTED)
    return {frozen_circle(Disc(r.x, r.y, r.r)): r.geometry for r in session.scalars(regions)}
