"""Gives images the positions, depths and heights of the volume's navigation logs.

An image remembers what a log gave it, and what it had before. So all of it can be worked out again
at any time: a value that is not the one that a log gave has come from elsewhere, and is kept.
Whatever adds images, or changes their times or these values, calls `place_images`.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, or_, select
from sqlalchemy.orm import Session

from benthoscope.api.navigation import LogOptions
from benthoscope.errors import NotFoundError
from benthoscope.navigation.joining import Joiner, Shot, is_within
from benthoscope.storage import ObjectStore
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import update_rows
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.volumes.metadata.navigation_logs import joiner_of

ImageRow = Row[*tuple[Any, ...]]
# "given" and "before" are lists of a quantity's values. A position also has the "run" and the
# "along_m" of a `navigation.distances.Waypoint`.
Logged = dict[str, Any]

_IMAGES_A_BATCH = 500


class _Quantity(NamedTuple):
    record: str  # the column that says what a log gave
    columns: tuple[str, ...]
    part: slice  # of a row of joined values
    digits: int


_POSITION = _Quantity("logged_position", ("latitude", "longitude"), slice(0, 2), 8)
_QUANTITIES = (
    _POSITION,
    _Quantity("logged_depth", ("depth_m",), slice(2, 3), 3),
    _Quantity("logged_altitude", ("altitude_m",), slice(3, 4), 3),
)
_WRITTEN = [name for quantity in _QUANTITIES for name in (quantity.record, *quantity.columns)]


class _Applied(NamedTuple):
    name: str
    joiner: Joiner


def images_to_place(volume_id: int) -> Select[*tuple[Any, ...]]:
    names = "id", "filename", "taken_at", "has_time_zone", "clock_time", *_WRITTEN
    columns = (getattr(t.Image, name) for name in names)
    return select(*columns).where(t.Image.volume_id == volume_id).order_by(t.Image.id)


def shot_of(image: ImageRow) -> Shot:
    if image.has_time_zone:
        return Shot(image.filename, image.taken_at, image.clock_time)
    return Shot(image.filename, None, image.taken_at)


def own_position(image: ImageRow) -> list[float] | None:
    """Return the latitude and longitude that the image has from elsewhere than a log."""
    own = _own_values(image, _POSITION)
    return None if None in own else own


def place_images(
    session: Session, store: ObjectStore, volume_id: int, *which: ColumnElement[bool]
) -> None:
    """Bring these few images in step with the volume's logs, if it has any."""
    if logs := _applied_logs(session, store, volume_id):
        _place(session, logs, images_to_place(volume_id).where(*which))


def place_all(backends: Backends, volume_id: int) -> None:
    """Bring all images in step with the volume's logs, in short transactions."""
    images = select(t.Image.id).filter_by(volume_id=volume_id).order_by(t.Image.id)
    with backends.db.reading() as session:
        # This also reads the logs before any writer has to wait for that.
        if not _applied_logs(session, backends.store, volume_id):
            records = (getattr(t.Image, quantity.record) for quantity in _QUANTITIES)
            images = images.where(or_(*(record.is_not(None) for record in records)))
        image_ids = session.scalars(images).all()
    for ids in batched(image_ids, _IMAGES_A_BATCH):
        with backends.db.writing() as session:
            logs = _applied_logs(session, backends.store, volume_id)
            if logs is not None:
                _place(session, logs, images_to_place(volume_id).where(t.Image.id.in_(ids)))


def _applied_logs(session: Session, store: ObjectStore, volume_id: int) -> list[_Applied] | None:
    """Return the logs, the latest last, or None if one's file is lost: its values must stay."""
    applied = select(t.NavigationLog).filter_by(volume_id=volume_id, is_applied=True)
    logs = []
    with suppress(NotFoundError):
        for log in session.scalars(applied.order_by(t.NavigationLog.created_at)).all():
            volume, options = session.get_one(t.Volume, volume_id), LogOptions(**log.options)
            logs.append(_Applied(log.sha256[:8], joiner_of(store, volume, log, options)))
        return logs
    return None


def _place(session: Session, logs: Sequence[_Applied], query: Select[*tuple[Any, ...]]) -> None:
    images = session.execute(locking(query, t.Image)).all()
    rows: dict[int, dict[str, Any]] = {image.id: {} for image in images}
    for image in images:
        for quantity in _QUANTITIES:
            rows[image.id] |= _columns(quantity, _own_values(image, quantity), None)
    for log in logs:
        for image, quantity, logged in _offers(log, images):
            if log.joiner.options.replaces or rows[image.id][quantity.columns[0]] is None:
                logged["before"] = _own_values(image, quantity)
                rows[image.id] |= _columns(quantity, logged["given"], logged)
    changed = (i.id for i in images if any(getattr(i, k) != v for k, v in rows[i.id].items()))
    update_rows(session, t.Image, {image_id: rows[image_id] for image_id in changed})


def _own_values(image: ImageRow, quantity: _Quantity) -> list[Any]:
    present, logged = (
        [getattr(image, name) for name in quantity.columns],
        getattr(image, quantity.record),
    )
    return list(logged["before"]) if logged and logged["given"] == present else present


def _columns(quantity: _Quantity, values: list[Any], logged: Logged | None) -> dict[str, Any]:
    return dict(zip(quantity.columns, values, strict=True)) | {quantity.record: logged}


def _offers(
    log: _Applied, images: Sequence[ImageRow]
) -> Iterator[tuple[ImageRow, _Quantity, Logged]]:
    images = [image for image in images if is_within(image.filename, log.joiner.options.within)]
    joined = log.joiner.join([*map(shot_of, images)]).values
    for quantity in _QUANTITIES:
        for index in np.flatnonzero(np.isfinite(joined[:, quantity.part.start])):
            *values, along_m, run = joined[index].tolist()
            logged: Logged = {"given": [round(v, quantity.digits) for v in values[quantity.part]]}
            if quantity is _POSITION and np.isfinite(along_m):
                logged |= {"run": f"{log.name}/{run:.0f}", "along_m": round(along_m, 3)}
            yield images[index], quantity, logged
