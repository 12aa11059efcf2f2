"""Body lengths. Only a drawn line gives one: a circle says where an animal is, not how long."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.frames import Length
from benthoscope.ecology.scale import length_px
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.frames.derived import derived_frame
from benthoscope_gateway.frames.expectations import require_expected
from benthoscope_gateway.frames.frames import checked_line
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging, rows_by_id


def set_length(
    session: Session, caller: Caller, region: t.Region, line: list[float], expected: str | None
) -> None:
    """Replace the region's length. An empty line removes it."""
    image = lock(session, t.Image, region.image_id)
    present = session.scalar(select(t.Length.line).filter_by(region_id=region.id))
    require_expected("the length", expected, present or [], line)
    session.execute(delete(t.Length).filter_by(region_id=region.id))
    if line:
        line = checked_line(image, line)
        session.add(t.Length(region_id=region.id, agent_id=caller.agent_id, line=line))


def show_length(session: Session, region: t.Region, line: Sequence[float]) -> Length:
    image = session.get_one(t.Image, region.image_id)
    return _shown(image, region.id, line, derived_frame(session, image).metres_per_px)


def length_page(session: Session, image: t.Image, paging: Paging) -> Page[Length]:
    lengths = select(t.Length).join(t.Region).where(t.Region.image_id == image.id)
    rows, cursor = rows_by_id(session, lengths, paging)
    metres_per_px = derived_frame(session, image).metres_per_px if rows else None
    items = [_shown(image, row.region_id, row.line, metres_per_px) for row in rows]
    return Page(items=items, next_cursor=cursor)


def _shown(
    image: t.Image, region_id: int, line: Sequence[float], metres_per_px: float | None
) -> Length:
    metres = metres_per_px * length_px(line, image.ground_steps) if metres_per_px else None
    return Length(region_id=region_id, line=[*line], metres=metres)
