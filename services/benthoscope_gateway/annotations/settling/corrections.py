"""How verdicts and automatic outlines decide where a region is, and what shape it has.

An automatic outline is no verdict. It takes the place of the shape that it was made from, for as
long as the verdicts add up to that shape, or merely repeat the outline.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import NewVerdict, OutlineSource, OutlineState
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.circles import as_array, overlapping
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope_gateway.annotations.settling.consensus import AnyVerdict, latest_correction
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

# The API's `circle` allows no smaller radius.
MIN_CIRCLE_RADIUS_PX = 0.5


class Placement(NamedTuple):
    """A geometry with the circle that stands for it.

    The circle is kept as it was given, since a file or a model may state one that differs a little
    from the geometry's own.
    """

    geometry: Geometry
    circle: Disc


class Shaping(NamedTuple):
    """What a region's verdicts and automatic outlines make of its shape."""

    given: Placement  # as it would be without any automatic outline
    is_corrected: bool  # whether a verdict gave it that
    source: OutlineSource | None  # of the given shape, if that is a polygon
    attempt: t.AutomaticOutline | None  # what the segmenter made of the given shape

    @property
    def outline(self) -> Geometry | None:
        """The automatic outline that takes the given shape's place."""
        attempt = self.attempt
        return attempt.geometry if attempt and attempt.state != OutlineState.REFUSED else None

    @property
    def present(self) -> Placement:
        return Placement(outline, outline.circle) if (outline := self.outline) else self.given

    def columns(self, original: Geometry) -> dict[str, Any]:
        """Return the columns of a region that follow from this."""
        (geometry, (x, y, r)), source = self.present, self.source
        # A point that has only been moved still waits for somebody to give it a size.
        refined = self.is_corrected and self.given.geometry.shape != Shape.POINT
        if self.attempt and self.outline:
            source = OutlineSource(self.attempt.state)
            refined = refined or source == OutlineSource.CONFIRMED
        return {
            "x": x,
            "y": y,
            "r": r,
            "corrected": None if geometry == original else geometry,
            "refined": refined,
            "outline_source": source,
            "outline_tried": self.attempt is not None,
        }


def attempts_on(session: Session, region_ids: Iterable[int]) -> dict[int, list[t.AutomaticOutline]]:
    """Return what the segmenter has made of each region, oldest first."""
    rows = select(t.AutomaticOutline).where(among(t.AutomaticOutline.region_id, region_ids))
    attempts = defaultdict(list)
    for each in session.scalars(
        rows.order_by(t.AutomaticOutline.created_at, t.AutomaticOutline.id)
    ):
        attempts[each.region_id].append(each)
    return attempts


def shaping_of(
    region: t.Region, history: Sequence[t.Verdict], attempts: Sequence[t.AutomaticOutline]
) -> Shaping:
    """`history` has the region's verdicts, oldest first."""
    original = Placement(region.original, Disc(*region.points))
    shaping = shaping_from(original, latest_correction(history), history, attempts)
    is_as_found = region.patch_key and shaping.given.geometry == original.geometry
    if is_as_found and shaping.source == OutlineSource.DRAWN:
        return shaping._replace(source=OutlineSource.AUTOMATIC)
    return shaping


def shaping_from(
    original: Placement,
    correction: AnyVerdict | None,
    history: Sequence[AnyVerdict],
    attempts: Sequence[t.AutomaticOutline] = (),
) -> Shaping:
    given = _placement_by(correction) or original
    # A person who has traced the very same outline herself has not merely repeated it.
    is_her_own = correction is not None and correction.outline_source == OutlineSource.CONFIRMED
    fitting = [
        each
        for each in reversed(attempts)
        if given.geometry == each.earlier_geometry
        or (given.geometry == each.geometry and not is_her_own)
    ]
    # Two copies of a volume, joined by an archive, may each have outlined it.
    attempt = min(fitting, key=lambda each: each.state == OutlineState.AUTOMATIC, default=None)
    is_corrected = correction is not None
    if attempt and given.geometry != attempt.earlier_geometry:
        given = Placement(attempt.earlier_geometry, Disc(*attempt.earlier_circle))
        is_corrected = any(verdict.geometry == given.geometry for verdict in history)
    return Shaping(given, is_corrected, _source_of(given.geometry, history), attempt)


def _source_of(geometry: Geometry, history: Sequence[AnyVerdict]) -> OutlineSource | None:
    """Return where a polygon came from. A verdict that repeats it, as an undo does, has no say."""
    if geometry.shape != Shape.POLYGON:
        return None
    giving = [verdict for verdict in history if verdict.geometry == geometry]
    if any(verdict.outline_source == OutlineSource.CONFIRMED for verdict in giving):
        return OutlineSource.CONFIRMED
    if giving and (giving[0].outline_source or giving[0].agent.kind == AgentKind.MODEL):
        return giving[0].outline_source or OutlineSource.AUTOMATIC
    return OutlineSource.DRAWN


def apply_shaping(region: t.Region, shaping: Shaping) -> None:
    for name, value in shaping.columns(region.original).items():
        setattr(region, name, value)


def _placement_by(correction: AnyVerdict | None) -> Placement | None:
    if correction and correction.circle and correction.geometry:
        return Placement(correction.geometry, Disc(**correction.circle))
    return None


def stated_placement(new: NewVerdict) -> Placement | None:
    """Return what a verdict states by itself, in which a circle alone is just a circle."""
    circle = Disc(new.circle.x, new.circle.y, new.circle.r) if new.circle else None
    if new.geometry is None:
        return Placement(Geometry.of_circle(circle), circle) if circle else None
    geometry = new.geometry.checked()
    if circle is None:
        circle = geometry.circle
    elif not _stands_for(circle, geometry):
        raise InvalidInputError("The circle is not that of the geometry. Give only one of them")
    if circle.r < MIN_CIRCLE_RADIUS_PX:
        raise InvalidInputError(f"A radius must be at least {MIN_CIRCLE_RADIUS_PX} px")
    return Placement(geometry, circle)


def correction_columns(new: NewVerdict, before: Shaping, is_person: bool) -> dict[str, Any]:
    """Return the columns that hold a new verdict's shape. A circle alone moves and scales it."""
    stated, present = stated_placement(new), before.present
    if stated is None:
        return {}
    is_traced = new.traced
    if new.geometry:
        placement = stated
    elif before.outline and stated.circle == before.given.circle:
        # It repeats her earlier answer, which says nothing against the outline.
        placement = before.given
    else:
        geometry = present.geometry.following(present.circle, stated.circle)
        placement = Placement(geometry, stated.circle)
        # Whoever only moves or scales a model's outline has not drawn it.
        is_by_model = before.outline or before.source not in (None, OutlineSource.DRAWN)
        is_traced = bool(is_by_model) and geometry != present.geometry
    source = OutlineSource.CONFIRMED if is_person else OutlineSource.AUTOMATIC
    is_traced &= placement.geometry.shape == Shape.POLYGON
    return t.Verdict.columns_for(*placement) | {"outline_source": source if is_traced else None}


def _stands_for(circle: Disc, geometry: Geometry) -> bool:
    if geometry.shape == Shape.CIRCLE:
        return circle == geometry.circle
    return bool(overlapping(as_array([circle]), as_array([geometry.circle])).item())
