"""Excluded zones: parts of the frame that are not reviewed. Earlier verdicts there are kept."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, Exists, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.catalogue import NewZone
from benthoscope.errors import TooLargeError
from benthoscope_gateway.db import tables as t

MAX_ZONES = 100


def zones_of(session: Session, volume_id: int) -> Sequence[t.Zone]:
    return session.scalars(select(t.Zone).filter_by(volume_id=volume_id).order_by(t.Zone.id)).all()


def add_zone(session: Session, volume: t.Volume, new: NewZone) -> t.Zone:
    if len(zones_of(session, volume.id)) >= MAX_ZONES:
        raise TooLargeError(f"A volume may have {MAX_ZONES} zones at most")
    zone = t.Zone(volume_id=volume.id, **new.model_dump())
    session.add(zone)
    session.flush()
    return zone


def zone_holds(place: type[t.Region | t.SamplePoint], image: type[t.Image]) -> ColumnElement[bool]:
    """Return the condition that a zone, which is in shares of the image, holds the x and y."""
    is_across = place.x.between(t.Zone.left * image.width, t.Zone.right * image.width)
    return is_across & place.y.between(t.Zone.top * image.height, t.Zone.bottom * image.height)


@cache  # Building an alias takes longer than the query that it is for.
def in_a_zone() -> Exists:
    """Return a condition for a query of regions: the region's centre lies in an excluded zone."""
    image = aliased(t.Image)
    return (
        select(t.Zone.id)
        .join(image, image.volume_id == t.Zone.volume_id)
        .where(image.id == t.Region.image_id, zone_holds(t.Region, image))
        .correlate(t.Region)
        .exists()
    )


def is_in_any(zones: Sequence[t.Zone], x: float, y: float) -> bool:
    """Return whether a point, given in shares of the frame's width and height, is in a zone."""
    return any(zone.left <= x <= zone.right and zone.top <= y <= zone.bottom for zone in zones)
