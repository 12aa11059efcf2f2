"""Body lengths. Only a drawn line gives one: a circle says where an animal is, not how long."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.frames import Length
from benthoscope.ecology.scale import length_px
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.usecases.access import Caller
from benthoscope_gateway.usecases.ecology.frames import checked_line, optics_of, scale_of
from benthoscope_gateway.usecases.paging import Paging, page_by_id


def set_length(session: Session, caller: Caller, region: t.Region, line: Sequence[float]) -> Length:
    image = lock(session, t.Image, region.image_id)
    length = t.Length(region_id=region.id, agent_id=caller.agent_id, line=checked_line(image, line))
    delete_length(session, region)
    session.add(length)
    return _shown(image, length)


def delete_length(session: Session, region: t.Region) -> None:
    session.execute(delete(t.Length).filter_by(region_id=region.id))


def length_page(session: Session, image: t.Image, paging: Paging) -> Page[Length]:
    lengths = select(t.Length).join(t.Region).where(t.Region.image_id == image.id)
    return page_by_id(session, lengths, paging, lambda length: _shown(image, length))


def _shown(image: t.Image, length: t.Length) -> Length:
    metres_per_px, _ = scale_of(image, optics_of(image.volume))
    metres = metres_per_px and metres_per_px * length_px(length.line)
    return Length(region_id=length.region_id, line=length.line, metres=metres)
