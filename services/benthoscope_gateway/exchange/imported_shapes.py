"""The shape of an imported mark, and when it replaces that of a region."""

from collections.abc import Sequence
from typing import Any

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import OutlineSource, Status
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_in_turns
from benthoscope.geometry.same_animal import ROUND_TRIP
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope_gateway.annotations.settling.corrections import MIN_CIRCLE_RADIUS_PX, Placement
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.source import Source


def reshape(
    region: t.Region,
    mark: Mark,
    source: Source,
    history: Sequence[t.Verdict],
    is_linked: bool,
    attempts: Sequence[t.AutomaticOutline],
) -> bool:
    """Give the region the imported shape if that is the better one, and say whether it did.

    A drawn shape replaces a machine's, or its own earlier self. A correction made here stays.
    """
    if mark.outline_source == OutlineSource.AUTOMATIC and region.status == Status.ACCEPTED:
        return False
    drawers = [verdict for verdict in history if verdict.circle]
    if any(verdict.source != source.identity for verdict in drawers):
        return False
    if region.patch_key and region.status == Status.ACCEPTED and mark.shape == Shape.POINT:
        return False
    # What we have pushed comes back rounded, or as a polygon.
    is_ours = any(v.agent.kind != AgentKind.IMPORTED for v in history)
    sent = [Disc(region.x, region.y, region.r)]
    sent += [Disc(*each.earlier_circle) for each in attempts]
    sent += [each.geometry.circle for each in attempts if each.geometry]
    if is_ours and match_in_turns(as_array([mark]), as_array(sent), [ROUND_TRIP])[0] >= 0:
        return False
    columns = _columns(mark)
    # An automatic outline changes a region's circle, and not the shape that was imported.
    compared = ("shape", "points", "outline") if attempts else columns
    is_same = all(getattr(region, name) == columns[name] for name in compared)
    if is_same or not (region.patch_key or is_linked):
        return False
    for name, value in (columns | dict.fromkeys(("patch_key", "patch_side"))).items():
        setattr(region, name, value)
    return True


def outline_source_of(mark: Mark) -> OutlineSource | None:
    """Return where the mark's polygon came from, if the file shows that."""
    if mark.shape != Shape.POLYGON:
        return None
    return mark.outline_source or (OutlineSource.AUTOMATIC if mark.is_a_prediction else None)


def circle_of(mark: Mark) -> Disc:
    return Disc(mark.x, mark.y, max(mark.r, MIN_CIRCLE_RADIUS_PX))


def placement_of(mark: Mark) -> Placement:
    circle = circle_of(mark)
    return Placement(mark.other_geometry or Geometry.of_circle(circle), circle)


def _columns(mark: Mark) -> dict[str, Any]:
    geometry, circle = placement_of(mark)
    return t.Region.columns_for(geometry, circle, mark.detected_outline)
