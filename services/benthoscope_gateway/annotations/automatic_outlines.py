"""Stores the segmenter's outlines of annotations, and what people decide about them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import OutlineDecision, OutlineSource, OutlineState, Status
from benthoscope.errors import ForbiddenError
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope_gateway.annotations.settling.corrections import (
    Placement,
    Shaping,
    attempts_on,
    shaping_of,
)
from benthoscope_gateway.annotations.verdicts import (
    lock_regions,
    require_regions,
    settle,
    verdicts_by_region,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import lock_tree

_WITHOUT_OUTLINE = Shape.POINT, Shape.CIRCLE, Shape.RECTANGLE


class Outlined(NamedTuple):
    """The segmenter's answer for one region."""

    region_id: int
    prompt: Geometry  # the shape that the region had when it was read
    polygon: Geometry | None  # None if the segmenter saw nothing
    doubt: float  # from 0 to 1


def is_left_to_outline() -> ColumnElement[bool]:
    """Return SQL for the annotations whose point, circle or box the segmenter has not tried."""
    is_rough = t.Region.present_shape().in_([str(shape) for shape in _WITHOUT_OUTLINE])
    return (t.Region.status == Status.ACCEPTED) & ~t.Region.outline_tried & is_rough


def left_to_outline(volume_id: int) -> Select[t.Region]:
    in_volume = select(t.Region).join(t.Image).where(t.Image.volume_id == volume_id)
    return in_volume.where(is_left_to_outline())


def store_outlines(session: Session, project_id: int, answers: Sequence[Outlined]) -> int:
    """Give annotations their automatic outlines, and return how many got one. Safe to repeat.

    An annotation that has been reshaped, outlined or deleted since it was read is passed over.
    """
    taxonomy = lock_tree(session, project_id)
    by_id = {answer.region_id: answer for answer in answers}
    regions = [
        region
        for region in lock_regions(session, project_id, by_id)
        if region.status == Status.ACCEPTED
        and not region.outline_tried
        and region.geometry == by_id[region.id].prompt
    ]
    outlined = 0
    for region_id, shaping in _shapings(session, regions).items():
        _, _, polygon, doubt = by_id[region_id]
        polygon = polygon and Geometry.checked(Shape.POLYGON, polygon.points)
        # An outline that has collapsed into a line shows nothing.
        polygon = polygon if polygon and polygon.shape == Shape.POLYGON else None
        session.add(_attempt(region_id, shaping.given, polygon, doubt))
        outlined += polygon is not None
    settle(session, [region.id for region in regions], taxonomy)
    return outlined


def decide(session: Session, caller: Caller, decision: OutlineDecision) -> list[int]:
    """Apply a decision to the regions that have an automatic outline, or had it refused.

    Return the ids of those that stay as they are because they were not in the expected state.
    """
    is_person = session.get_one(t.Agent, caller.agent_id).kind == AgentKind.PERSON
    if decision.state == OutlineState.CONFIRMED and not is_person:
        raise ForbiddenError("Only a person can confirm an outline")
    taxonomy = lock_tree(session, caller.project_id)
    regions = lock_regions(session, caller.project_id, decision.region_ids)
    require_regions(regions, decision.region_ids)
    overtaken_ids = []
    for region_id, shaping in _shapings(session, regions).items():
        if _is_overtaken(decision, shaping):
            overtaken_ids.append(region_id)
            continue
        attempt = shaping.attempt
        if attempt is None and shaping.source == OutlineSource.AUTOMATIC:
            # It came from a detector, a file or a program, so only its circle can take its place.
            polygon, circle = shaping.given
            attempt = _attempt(region_id, Placement(Geometry.of_circle(circle), circle), polygon)
            session.add(attempt)
        if attempt and attempt.geometry and attempt.state != decision.state:
            attempt.state = decision.state
            is_decided = decision.state != OutlineState.AUTOMATIC
            attempt.decided_by_id = caller.agent_id if is_decided else None
    settle(session, decision.region_ids, taxonomy)
    return overtaken_ids


def _is_overtaken(decision: OutlineDecision, shaping: Shaping) -> bool:
    if decision.expected_state is None:
        return False
    if shaping.attempt and shaping.attempt.geometry:
        return shaping.attempt.state not in (decision.expected_state, decision.state)
    if shaping.source == OutlineSource.AUTOMATIC:
        return OutlineState.AUTOMATIC not in (decision.expected_state, decision.state)
    # It has no automatic outline, perhaps since it was reshaped. Only a refusal wants just that.
    return decision.state != OutlineState.REFUSED


def _shapings(session: Session, regions: Collection[t.Region]) -> dict[int, Shaping]:
    ids = [region.id for region in regions]
    history, attempts = verdicts_by_region(session, ids), attempts_on(session, ids)
    return {each.id: shaping_of(each, history[each.id], attempts[each.id]) for each in regions}


def _attempt(
    region_id: int, earlier: Placement, polygon: Geometry | None, doubt: float | None = None
) -> t.AutomaticOutline:
    return t.AutomaticOutline(
        region_id=region_id,
        earlier_geometry=earlier.geometry,
        earlier_circle=list(earlier.circle),
        geometry=polygon,
        doubt=doubt,
        state=OutlineState.AUTOMATIC,
    )


def most_doubtful_first(
    session: Session, regions: Select[t.Region], paging: Paging
) -> tuple[list[t.Region], str | None]:
    """Return a page of the regions, and the next page's cursor. An unknown doubt comes last."""
    attempts = select(t.AutomaticOutline.doubt).where(t.AutomaticOutline.region_id == t.Region.id)
    latest = attempts.order_by(t.AutomaticOutline.id.desc()).limit(1).correlate(t.Region)
    doubt = func.coalesce(latest.scalar_subquery(), -1.0)
    if after := paging.after:
        last_id, last_doubt = after
        regions = regions.where(
            (doubt < last_doubt) | ((doubt == last_doubt) & (t.Region.id > last_id))
        )
    ranked = regions.add_columns(doubt).order_by(doubt.desc(), t.Region.id)
    rows = session.execute(ranked.limit(paging.limit + 1)).all()
    page, cursor = paging.cut(rows, lambda row: (row[0].id, row[1]))
    return [row[0] for row in page], cursor
