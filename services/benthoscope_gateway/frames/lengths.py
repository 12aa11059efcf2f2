"""Body lengths. Only a drawn line gives one: a circle says where an animal is, not how long."""

import math
from collections.abc import Sequence

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.frames import Length
from benthoscope.api.perspective import Perspective
from benthoscope.arrays import Floats
from benthoscope.ecology.planes import on_seabed
from benthoscope.ecology.scale import length_px
from benthoscope.geometry.homographies import carry_points
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.frames.derived import DerivedFrame, derived_frame
from benthoscope_gateway.frames.expectations import require_expected
from benthoscope_gateway.frames.frames import checked_line
from benthoscope_gateway.frames.records import FrameRecord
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
    return _shown(image, region.id, line, derived_frame(session, image))


def length_page(session: Session, image: t.Image, paging: Paging) -> Page[Length]:
    lengths = select(t.Length).join(t.Region).where(t.Region.image_id == image.id)
    rows, cursor = rows_by_id(session, lengths, paging)
    if not rows:
        return Page(items=[], next_cursor=cursor)
    frame = derived_frame(session, image)
    items = [_shown(image, row.region_id, row.line, frame) for row in rows]
    return Page(items=items, next_cursor=cursor)


def length_m(
    line: Sequence[float], frame: FrameRecord | DerivedFrame, ground_steps: Sequence[float] | None
) -> float | None:
    """Return a line's length on the seabed, or None without a scale or too near the horizon."""
    if not frame.metres_per_px:
        return None
    if not frame.to_metres:
        return frame.metres_per_px * length_px(line, ground_steps)
    ends = in_metres(frame, np.reshape(line, (2, 2)))
    return None if ends is None else math.dist(*ends)


def in_metres(frame: FrameRecord | DerivedFrame, points: Floats) -> Floats | None:
    """Return a tilted frame's points on the seabed, unless one is too far away to measure."""
    to_metres = np.array(frame.to_metres)
    if not frame.perspective:
        return carry_points(to_metres, points)
    near_strip = Perspective.model_validate(frame.perspective).near_strip
    return on_seabed(to_metres, np.array(near_strip), points)


def _shown(image: t.Image, region_id: int, line: Sequence[float], frame: DerivedFrame) -> Length:
    metres = length_m(line, frame, image.ground_steps)
    return Length(region_id=region_id, line=[*line], metres=metres)
