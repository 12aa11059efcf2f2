"""Writing an archive. It is whole, or it is refused, unless the user goes on without some files."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Select, insert, select, text
from sqlalchemy.orm import Session

from benthoscope.api.exchange import ArchiveCheck
from benthoscope.errors import ConflictError, NotFoundError, UnreadableImageError
from benthoscope.images.folders import file_hash
from benthoscope.images.stored import image_chunks
from benthoscope.storage.base import CHUNK_BYTES
from benthoscope_gateway.archives import layout, snapshots
from benthoscope_gateway.archives.completeness import Inventory, in_sentences
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.volumes.volumes import record_outcome

Member = tuple[str, Iterable[bytes]]


def check(backends: Backends, caller: Caller, with_images: bool) -> ArchiveCheck:
    with backends.db.snapshot() as session:
        return _report(_inventory(backends, session, caller.project_id, with_images))


def archive(
    backends: Backends, caller: Caller, with_images: bool, skip_missing: bool
) -> Iterator[bytes]:
    """The first chunk is empty, and comes once every file has been found.

    If one goes missing after that, the stream breaks off before the zip's directory.
    """
    with tempfile.TemporaryDirectory(dir=backends.scratch) as folder:
        path = Path(folder, layout.RECORDS)
        records = Database(URL.create("sqlite", database=str(path)))
        try:
            _copy_records(backends.db, records, caller.project_id)
            with records.reading() as session:
                inventory = _inventory(backends, session, caller.project_id, with_images)
                report = _report(inventory)
                if report.missing and not skip_missing:
                    raise _refusal(report)
                states = snapshots.states_in(session)
        finally:
            records.engine.dispose()
        name = file_hash(path)
        with backends.db.writing() as session:
            for volume_id, state in states.items():
                if session.get(t.Volume, volume_id):
                    snapshots.keep(session, volume_id, name, state)
        yield b""
        manifest = layout.Manifest(format=layout.FORMAT, exported_by=caller.agent_id)
        with path.open("rb") as file:
            head: list[Member] = [
                (layout.MANIFEST, [manifest.model_dump_json().encode()]),
                (layout.RECORDS, iter(partial(file.read, CHUNK_BYTES), b"")),
            ]
            if report.missing:
                head.append((layout.MISSING, [report.model_dump_json(indent=1).encode()]))
            yield from _zipped(
                chain(head, _objects(backends, inventory), _images(backends, inventory))
            )


def _inventory(
    backends: Backends, session: Session, project_id: int, with_images: bool
) -> Inventory:
    inventory = Inventory(backends.store, session)
    for volume in session.scalars(visible(project_id, t.Volume).order_by(t.Volume.id)).all():
        inventory.add_volume(volume, with_images)
    for model in session.scalars(visible(project_id, t.Model).order_by(t.Model.id)):
        inventory.add_model(model)
    return inventory


def _report(inventory: Inventory) -> ArchiveCheck:
    return ArchiveCheck(missing=inventory.missing, notes=in_sentences(inventory.missing))


def _refusal(report: ArchiveCheck) -> ConflictError:
    advice = "Bring the files back or relink the volume, or choose to go on without them"
    return ConflictError(". ".join(["The archive would not be whole", *report.notes, advice]))


def _rows_of(project_id: int) -> dict[type[Base], Select[Any]]:
    volumes = visible(project_id, t.Volume).with_only_columns(t.Volume.id).correlate(None)
    return {
        t.Project: select(t.Project).filter_by(id=project_id),
        t.Membership: select(t.Membership).filter_by(project_id=project_id),
        t.LabelTree: select(t.LabelTree).filter_by(project_id=project_id),
        **{table: visible(project_id, table) for table in (t.Agent, t.Label, t.Model)},
        **{
            table: select(table).where(layout.belongs_to(table, volumes))
            for table in layout.OF_A_VOLUME
        },
    }


def _copy_records(source: Database, records: Database, project_id: int) -> None:
    records.migrate(with_triggers=False)
    queries = _rows_of(project_id)
    with source.snapshot() as reading, records.writing() as writing:
        writing.execute(text("PRAGMA defer_foreign_keys = ON"))
        for table in filter(queries.__contains__, Base.in_order()):
            columns = (c for c in table.__table__.columns if c.name != t.Snapshot.fingerprints.key)
            for rows in layout.in_batches(reading, queries[table].with_only_columns(*columns)):
                writing.connection().execute(insert(table), [*map(_in_utc, rows)])


def _in_utc(row: layout.Row) -> layout.Row:
    """PostgreSQL gives times in its own zone, and SQLite would keep only the clock's reading."""
    return {k: v.astimezone(UTC) if isinstance(v, datetime) else v for k, v in row.items()}


def _objects(backends: Backends, inventory: Inventory) -> Iterator[Member]:
    for key, is_needed in inventory.objects.items():
        if not layout.is_archived(key):
            continue
        chunks = backends.store.chunks(key)
        try:
            first = next(chunks, b"")
        except NotFoundError:
            if is_needed:
                raise
            continue  # A running job deletes what it is done with.
        yield f"{layout.OBJECTS}/{key}", chain([first], chunks)


def _images(backends: Backends, inventory: Inventory) -> Iterator[Member]:
    def checked(sha256: str, image_id: int, key: str) -> Iterator[bytes]:
        try:
            yield from image_chunks(backends.store, key, sha256)
        except UnreadableImageError as error:
            # Listed among the skipped files, it is read to its end, and named, at the next check.
            with backends.db.writing() as session:
                if image := session.get(t.Image, image_id):
                    record_outcome(session, image.volume_id, image.filename, str(error))
            raise

    for sha256, place in inventory.images.items():
        yield f"{layout.IMAGES}/{sha256}", checked(sha256, *place)


class _Outlet(io.RawIOBase):
    """Cannot seek, so that the archive is written from start to end."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def write(self, data: Any) -> int:
        self.written.append(bytes(data))
        return len(self.written[-1])

    def take(self) -> bytes:
        data, self.written = b"".join(self.written), []
        return data


def _zipped(members: Iterable[Member]) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as zipped:
        for name, chunks in members:
            with zipped.open(name, "w", force_zip64=True) as member:
                for chunk in chunks:
                    member.write(chunk)
                    yield outlet.take()
    yield outlet.take()
