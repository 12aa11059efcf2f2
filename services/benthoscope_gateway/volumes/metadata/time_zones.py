"""The zone of a volume's times. A clock's reading becomes a time in UTC once it has been stated."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timezone
from pathlib import PurePosixPath
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import ClockReading, TimeZone
from benthoscope.errors import NotFoundError, UnavailableError, UnreadableImageError
from benthoscope.formats.times import parse_zone, read_clock
from benthoscope.images import decoding, exif
from benthoscope.parallel import overlapped
from benthoscope.storage import ObjectStore
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.volumes.metadata.positions import place_all

T = TypeVar("T")
_HEADER_BYTES = 512 << 10
_LACKS_ZONE = and_(t.Image.taken_at.is_not(None), t.Image.has_time_zone.is_not(True))
# Release 0.4.0 did not keep whether it had converted a time to UTC, or only called it so.
_OF_UNKNOWN_ORIGIN = and_(t.Image.taken_at.is_not(None), t.Image.has_time_zone.is_(None))
# The only names of videos from which it took a time in UTC.
_UTC_IN_NAME = re.compile(r"(?<!\d)\d{4}-?\d\d-?\d\d[T_ -]\d\d[-_.]?\d\d[-_.]?\d\dZ")


def in_time_zone(metadata: dict[str, Any], zone_name: str | None) -> dict[str, Any]:
    """Return an image's columns for that metadata, in a volume with that time zone."""
    if not metadata.get("taken_at"):
        return metadata
    if metadata["has_time_zone"]:
        return metadata | {"clock_time": None}
    return metadata | _time_columns(metadata["taken_at"], zone_name)


def _time_columns(shown: datetime, zone_name: str | None) -> dict[str, Any]:
    moment = read_clock(shown, parse_zone(zone_name)) if zone_name else None
    if moment:
        return {"taken_at": moment, "has_time_zone": True, "clock_time": shown}
    return {"taken_at": shown, "has_time_zone": False, "clock_time": None}


def state_time_zone(backends: Backends, volume: t.Volume, name: str | None) -> None:
    """Set the volume's zone and convert its times. Those that came with a zone stay as they are."""
    name = name and str(parse_zone(name))
    if name:
        _trace_earlier_times(backends, volume)
    readings: list[ColumnElement[bool]] = [
        t.Image.clock_time.is_not(None),
        t.Image.has_time_zone.is_(False),
    ]
    if name == str(UTC):  # that is right for a time whether or not it has been converted
        readings.append(_OF_UNKNOWN_ORIGIN)
    with backends.db.writing() as session:
        lock(session, t.Volume, volume.id)
        session.get_one(t.Volume, volume.id).time_zone = name
        times = select(t.Image.id, t.Image.clock_time, t.Image.taken_at).order_by(t.Image.id)
        rows = []
        for image in session.execute(times.where(t.Image.volume_id == volume.id, or_(*readings))):
            if reading := image.clock_time or image.taken_at:
                rows.append({"id": image.id, **_time_columns(reading.astimezone(UTC), name)})
        if rows:
            session.execute(update(t.Image), rows)
    place_all(backends, volume.id)


def _trace_earlier_times(backends: Backends, volume: t.Volume) -> None:
    """Find out from the images themselves whether the times that 0.4.0 stored had a zone."""
    with backends.db.reading() as session:
        untraced = select(t.Image.id).filter_by(volume_id=volume.id).where(_OF_UNKNOWN_ORIGIN)
        image_ids = session.scalars(untraced).all()
    for chunk in in_chunks(image_ids):
        with backends.db.reading() as session:
            images: Sequence[t.Image] = session.scalars(
                select(t.Image).where(t.Image.id.in_(chunk))
            ).all()
        answers = [*overlapped(lambda image: _came_with_zone(backends.store, image), images)]
        with backends.db.writing() as session:
            for answer in (True, False):
                ids = [i.id for i, own in zip(images, answers, strict=True) if own is answer]
                traced = update(t.Image).where(t.Image.id.in_(ids), _OF_UNKNOWN_ORIGIN)
                session.execute(traced.values(has_time_zone=answer))


def _came_with_zone(store: ObjectStore, image: t.Image) -> bool | None:
    """Return whether its time had a zone, or None if it is unreadable or its time was imported."""
    if image.video_time_s is not None:
        return _UTC_IN_NAME.search(PurePosixPath(image.filename).name) is not None
    metadata = _from_header(store, image, exif.read_metadata)
    return metadata.has_time_zone if metadata and metadata.taken_at == image.taken_at else None


def _from_header(
    store: ObjectStore, image: t.Image, read: Callable[[decoding.Header], T]
) -> T | None:
    with (
        suppress(NotFoundError, UnavailableError, UnreadableImageError),
        decoding.opened(store.get(image.key, 0, _HEADER_BYTES)) as header,
    ):
        return read(header)
    return None


def count_without_zone(session: Session, volume: t.Volume) -> int:
    """Return how many images have a time whose zone is not known."""
    images = select(func.count(t.Image.id)).filter_by(volume_id=volume.id)
    return session.scalar(images.where(_LACKS_ZONE)) or 0


def show_time_zone(session: Session, store: ObjectStore, volume: t.Volume) -> TimeZone:
    def first(condition: ColumnElement[bool]) -> t.Image | None:
        images = select(t.Image).filter_by(volume_id=volume.id).where(condition)
        return session.scalar(images.order_by(t.Image.id).limit(1))

    image = first(_LACKS_ZONE) or first(t.Image.clock_time.is_not(None))
    return TimeZone(
        name=volume.time_zone,
        unknown=count_without_zone(session, volume),
        example=_reading(store, image) if image else None,
    )


def _reading(store: ObjectStore, image: t.Image) -> ClockReading:
    shown = image.clock_time or image.taken_at
    assert shown
    metadata = _from_header(store, image, exif.read_metadata)
    # The GPS time says nothing about the clock of a table that has replaced the camera's time.
    is_cameras = metadata and metadata.taken_at == shown and not metadata.has_time_zone
    offset = _from_header(store, image, exif.offset_by_gps) if is_cameras else None
    return ClockReading(
        filename=image.filename,
        shown=f"{shown.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
        utc=image.taken_at if image.has_time_zone else None,
        gps_offset=None if offset is None else str(timezone(offset)),
    )


def ask_for_zone(zone: TimeZone) -> str | None:
    """Return what must be done before the volume's times can be published, if anything."""
    example = zone.example
    if not zone.unknown or example is None:
        return None
    images = "1 image has" if zone.unknown == 1 else f"{zone.unknown:,} images have"
    lacking = f"{images} a time without a zone, such as {example.shown} for {example.filename}."
    if zone.name:
        return (
            f"{lacking} The zone {zone.name} could not be applied. If summer time began or ended "
            "in that hour, state the clock's offset, such as +01:00. If release 0.4.0 stored the "
            "time, import the file that gave it again, or connect the images and state the zone "
            "again"
        )
    hint = f" Its GPS time suggests {example.gps_offset}." if example.gps_offset else ""
    return (
        f"{lacking}{hint} State that clock's zone under Results > Report, or "
        "with `benthoscope report VOLUME --time-zone ZONE`"
    )
