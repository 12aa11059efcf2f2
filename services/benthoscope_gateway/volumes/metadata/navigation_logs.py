"""Keeps a volume's navigation logs, with what has been read of them."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress

from cachetools import LRUCache, cached
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.navigation import MAX_LOGS, LogOptions, LogReading
from benthoscope.errors import NotFoundError, TooLargeError, minding_the_disk
from benthoscope.navigation.columns import LogColumns, table_of
from benthoscope.navigation.joining import Joiner, fixes_of
from benthoscope.navigation.logs import Log, read_log
from benthoscope.storage import ObjectStore
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock

# Raise it when the same file and reading give other rows.
_READER_VERSION = 2
_COMPARED_LOGS = 5  # Each one's file is opened for its titles.
_CACHED_ROWS = 2_500_000  # at about 110 bytes each
_joiners: LRUCache[tuple[str, str], Joiner] = LRUCache(
    _CACHED_ROWS, lambda joiner: len(joiner.fixes.log.seconds) + 100
)


def keep_log(backends: Backends, volume: t.Volume, name: str, data: bytes) -> t.NavigationLog:
    """Store a log without applying it, or return the record that the volume has of this file."""
    titles = table_of(data).titles  # A file that no choice of columns can mend is refused.
    options = _first_options(backends, volume, titles).model_dump(mode="json")
    new = t.NavigationLog(volume_id=volume.id, name=name, options=options, is_applied=False)
    new.sha256 = hashlib.sha256(data).hexdigest()
    logs = select(t.NavigationLog).filter_by(volume_id=volume.id)
    with backends.db.reading() as session:
        count = session.scalars(logs.with_only_columns(func.count(t.NavigationLog.id))).one()
    if count >= MAX_LOGS:
        raise TooLargeError(f"A volume may have {MAX_LOGS} navigation logs. Remove one")
    with minding_the_disk():
        backends.store.put(source_key(volume, new), data)
    with backends.db.writing() as session:
        lock(session, t.Volume, volume.id)
        if known := session.scalar(logs.filter_by(sha256=new.sha256)):
            return known
        session.add(new)
    return new


def _first_options(backends: Backends, volume: t.Volume, titles: list[str]) -> LogOptions:
    """Return what she has said already: of the volume's clock, and of a log with these titles.

    An offset, a first date and a projection change from dive to dive, and are not taken over.
    """
    applied = select(t.NavigationLog, t.Volume).join(t.Volume).where(t.NavigationLog.is_applied)
    applied = applied.where(t.Volume.project_id == volume.project_id)
    latest = applied.order_by((t.Volume.id == volume.id).desc(), t.NavigationLog.id.desc())
    with_own_zone = select(t.Image.id).filter_by(
        volume_id=volume.id, has_time_zone=True, clock_time=None
    )
    with backends.db.reading() as session:
        earlier = session.execute(latest.limit(MAX_LOGS)).all()
        needs_zone = session.scalar(with_own_zone.limit(1)) is not None
    first = LogOptions(time_zone=volume.time_zone if needs_zone else None)
    corrected = []
    for log, its_volume in earlier:
        options, is_here = LogOptions.model_validate(log.options), log.volume_id == volume.id
        if is_here and not (options.within or volume.time_zone):
            first.camera_time_zone = first.camera_time_zone or options.camera_time_zone
        options.reading.epsg = options.reading.first_date = None
        options.time_zone = options.time_zone if is_here else None
        if options.time_zone or options.reading != LogReading():
            corrected.append((source_key(its_volume, log), options))
    for key, options in corrected[:_COMPARED_LOGS]:
        with suppress(NotFoundError):  # Its volume may be being deleted.
            if table_of(backends.store.get(key)).titles == titles:
                first.reading, first.time_zone = (
                    options.reading,
                    options.time_zone or first.time_zone,
                )
                break
    return first


def log_of(session: Session, volume: t.Volume, log_id: int) -> t.NavigationLog:
    log = session.scalar(select(t.NavigationLog).filter_by(volume_id=volume.id, id=log_id))
    if log is None:
        raise NotFoundError(f"There is no navigation log {log_id} in this volume")
    return log


def folder_of(volume: t.Volume, log: t.NavigationLog) -> str:
    return f"{volume.key}/navigation/{log.sha256}"


def source_key(volume: t.Volume, log: t.NavigationLog) -> str:
    return f"{folder_of(volume, log)}/source"


def rows_key(volume: t.Volume, log: t.NavigationLog, reading: LogReading) -> str:
    digest = hashlib.sha256(f"{_READER_VERSION}{reading.model_dump_json()}".encode())
    return f"{folder_of(volume, log)}/{digest.hexdigest()[:16]}.npz"


@cached(
    _joiners,
    key=lambda _, volume, log, options, *__: (folder_of(volume, log), options.model_dump_json()),
    condition=threading.Condition(),
)
def joiner_of(
    store: ObjectStore,
    volume: t.Volume,
    log: t.NavigationLog,
    options: LogOptions,
    on_row: Callable[[int], None] = lambda _: None,
) -> Joiner:
    """Return the log, ready to be joined. Its file is read only once for each way of reading it."""
    key, rows = rows_key(volume, log, options.reading), None
    with suppress(NotFoundError):
        rows = Log.from_bytes(store.get(key))
    if rows is None:
        columns = LogColumns(table_of(store.get(source_key(volume, log))), options.reading)
        rows = read_log(columns, options.reading, on_row)
        with minding_the_disk():
            store.put(key, rows.to_bytes())
    return Joiner(fixes_of(rows, options), options)
