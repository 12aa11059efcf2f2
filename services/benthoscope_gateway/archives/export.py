"""Writing an archive. It is whole, or it is refused, unless the user goes on without some files."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import URL, Select, func, select, text, update
from sqlalchemy.orm import Session

from benthoscope.api.exchange import ArchiveCheck
from benthoscope.errors import ConflictError, NotFoundError, UnreadableImageError
from benthoscope.images.folders import file_hash
from benthoscope.images.stored import image_chunks
from benthoscope_gateway.archives import layout, snapshots
from benthoscope_gateway.archives.completeness import Inventory, in_sentences
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.sqlite_rows import insert_into_sqlite
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.volumes import record_outcome

Member = tuple[str, Iterable[bytes]]
_CONTENTS = "contents.json"


class _Contents(BaseModel):
    """What goes into a prepared archive beside its records, as `Inventory` has found it."""

    manifest: layout.Manifest
    report: ArchiveCheck
    objects: dict[str, bool]
    images: dict[str, tuple[int, str]]


def check(backends: Backends, caller: Caller, with_images: bool) -> ArchiveCheck:
    with backends.db.snapshot() as session:
        return _report(_inventory(backends, session, caller.project_id, with_images))


def prepare(
    attempt: Attempt, caller: Caller, with_images: bool, skip_missing: bool, folder_key: str
) -> None:
    """Find every file, and store the records and the list of contents under `folder_key`."""
    backends = attempt.backends
    with tempfile.TemporaryDirectory(dir=backends.scratch) as folder:
        path = Path(folder, layout.RECORDS)
        with records_at(path) as records:
            copy_records(backends.db, records, caller.project_id, report=attempt.report_often)
            with records.reading() as session:
                inventory = _inventory(backends, session, caller.project_id, with_images)
                report = _report(inventory)
                if report.missing and not skip_missing:
                    raise _refusal(report)
                states = snapshots.states_in(session)
        snapshot = file_hash(path)
        with path.open("rb") as file:
            backends.store.put_file(f"{folder_key}/{layout.RECORDS}", file)
    contents = _Contents(
        manifest=layout.Manifest(format=layout.FORMAT, exported_by=caller.agent_id),
        report=report,
        objects=inventory.objects,
        images=inventory.images,
    )
    backends.store.put(f"{folder_key}/{_CONTENTS}", contents.model_dump_json().encode())
    with attempt.transaction() as (session, _):
        for volume_id, state in states.items():
            if session.get(t.Volume, volume_id):
                snapshots.keep(session, volume_id, snapshot, state)


def stream(backends: Backends, folder_key: str) -> Iterator[bytes]:
    """Return the zip of a prepared archive.

    If a file has gone missing since, the stream breaks off before the zip's directory.
    """
    contents = _Contents.model_validate_json(backends.store.get(f"{folder_key}/{_CONTENTS}"))
    head: list[Member] = [
        (layout.MANIFEST, [contents.manifest.model_dump_json().encode()]),
        (layout.RECORDS, backends.store.chunks(f"{folder_key}/{layout.RECORDS}")),
    ]
    if contents.report.missing:
        head.append((layout.MISSING, [contents.report.model_dump_json(indent=1).encode()]))
    return _zipped(chain(head, _objects(backends, contents), _images(backends, contents)))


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


def _rows_of(project_id: int, volume_ids: Sequence[int] | None) -> dict[type[Base], Select[Any]]:
    volumes = visible(project_id, t.Volume).with_only_columns(t.Volume.id).correlate(None)
    if volume_ids is not None:
        volumes = volumes.where(t.Volume.id.in_(volume_ids))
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


@contextmanager
def records_at(path: Path) -> Iterator[Database]:
    """Open a file of records, or make an empty one, and bring it to this release's schema."""
    records = Database(URL.create("sqlite", database=str(path)))
    try:
        records.migrate(with_triggers=False)
        yield records
    finally:
        records.engine.dispose()


def copy_records(
    source: Database,
    records: Database,
    project_id: int,
    volume_ids: Sequence[int] | None = None,
    *,
    with_fingerprints: bool = False,
    report: Callable[[int, int], None],
) -> None:
    """Copy a project's rows as they are at one moment, with their ids, into an empty database.

    By default, all of its volumes are copied. `report` is given the rows done and their total.
    """
    queries = _rows_of(project_id, volume_ids)
    left_out = () if with_fingerprints else (t.Snapshot.fingerprints.key,)
    with source.snapshot() as reading, records.writing() as writing:
        writing.execute(text("PRAGMA defer_foreign_keys = ON"))
        counts = (query.with_only_columns(func.count(table.id)) for table, query in queries.items())
        done, total = 0, sum(reading.scalar(count) or 0 for count in counts)
        for table in filter(queries.__contains__, Base.in_order()):
            definition = Base.metadata.tables[table.__tablename__]
            columns = (column for column in definition.columns if column.name not in left_out)
            # While a label waits for its parent, SQLite reads all labels at each insert.
            oldest_first = queries[table].with_only_columns(*columns).order_by(table.id)
            for rows in layout.in_batches(reading, oldest_first):
                insert_into_sqlite(writing.connection(), definition, _in_utc(rows), {})
                done += len(rows)
                report(done, total)
        # These may refer to a volume that was not copied, or to one of its jobs or surveys.
        for column, parent in (
            (t.Job.source_volume_id, t.Volume),
            (t.Model.job_id, t.Job),
            (t.CoverSurvey.learns_from_id, t.CoverSurvey),
        ):
            dangling = update(column.class_).where(column.not_in(select(parent.id)))
            writing.execute(dangling.values({column: None}))


def _in_utc(rows: list[layout.Row]) -> list[layout.Row]:
    """PostgreSQL gives times in its own zone, and SQLite would keep only the clock's reading."""
    for name in rows[0]:
        if isinstance(next((row[name] for row in rows if row[name] is not None), None), datetime):
            for row in rows:
                row[name] = row[name] and row[name].astimezone(UTC)
    return rows


def _objects(backends: Backends, contents: _Contents) -> Iterator[Member]:
    for key, is_needed in contents.objects.items():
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


def _images(backends: Backends, contents: _Contents) -> Iterator[Member]:
    def checked(sha256: str, image_id: int, key: str) -> Iterator[bytes]:
        try:
            yield from image_chunks(backends.store, key, sha256)
        except UnreadableImageError as error:
            # Listed among the skipped files, it is read to its end, and named, at the next check.
            with backends.db.writing() as session:
                if image := session.get(t.Image, image_id):
                    record_outcome(session, image.volume_id, image.filename, str(error))
            raise

    for sha256, (image_id, key) in contents.images.items():
        yield f"{layout.IMAGES}/{sha256}", checked(sha256, image_id, key)


class _Outlet(io.RawIOBase):
    """A file that cannot seek, so that the zip is written from start to end."""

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
