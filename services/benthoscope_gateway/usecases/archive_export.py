"""A whole project as one zip archive: its records in SQLite, its objects and its images."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Select, insert, select, text

from benthoscope.errors import NotFoundError
from benthoscope.storage.base import CHUNK_BYTES
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.usecases.access import Caller, visible

FORMAT = 1
MANIFEST, RECORDS, OBJECTS, IMAGES = "benthoscope.json", "records.sqlite", "objects", "images"
ROWS_AT_ONCE = 2000
# Images go in by their content. Unfinished training names images by keys, which will change.
_NOT_OBJECTS = ("uploads", "files")
_SCRATCH_FILES = ("/training-set.pb", "/checkpoint.npz", "/examples.pb")

Member = tuple[str, Iterable[bytes]]


def archive(using: Backends, caller: Caller, with_images: bool) -> Iterator[bytes]:
    """The first chunk is empty, and comes once nothing more is likely to go wrong."""
    with tempfile.TemporaryDirectory(dir=using.scratch) as folder:
        path = Path(folder, RECORDS)
        records = Database(URL.create("sqlite", database=str(path)))
        try:
            _copy_records(using.db, records, caller.project_id)
            prefixes, images = _contents(records, with_images)
        finally:
            records.engine.dispose()
        # This raises if a drive is not connected.
        images = {sha256: key for sha256, key in images.items() if using.store.exists(key)}
        yield b""
        manifest = json.dumps({"format": FORMAT, "exported_by": caller.agent_id}).encode()
        objects = (
            (f"{OBJECTS}/{key}", using.store.chunks(key))
            for prefix in prefixes
            for key in using.store.keys_under(prefix)
            if key.split("/")[2] not in _NOT_OBJECTS and not key.endswith(_SCRATCH_FILES)
        )
        files = ((f"{IMAGES}/{sha256}", using.store.chunks(key)) for sha256, key in images.items())
        with path.open("rb") as file:
            head = [(MANIFEST, [manifest]), (RECORDS, iter(partial(file.read, CHUNK_BYTES), b""))]
            yield from _zipped(chain(head, objects, files))


def _rows_of(project_id: int) -> dict[type[Base], Select[Any]]:
    """Of a project. Tasks without a job are left out: they are history, and may hold a token."""
    volumes, images, jobs, regions, triages = (
        visible(project_id, table).with_only_columns(table.id)
        for table in (t.Volume, t.Image, t.Job, t.Region, t.Triage)
    )
    tasks = select(t.Task.id).where(t.Task.job_id.in_(jobs))
    seen = (
        t.Agent,
        t.Label,
        t.Volume,
        t.Image,
        t.Zone,
        t.Job,
        t.Model,
        t.Region,
        t.Triage,
        t.Audit,
    )
    return {
        t.Project: select(t.Project).filter_by(id=project_id),
        **{
            own: select(own).filter_by(project_id=project_id) for own in (t.Membership, t.LabelTree)
        },
        **{table: visible(project_id, table) for table in seen},
        t.SkippedFile: select(t.SkippedFile).where(t.SkippedFile.volume_id.in_(volumes)),
        **{
            table: select(table).where(table.image_id.in_(images))
            for table in (t.ImageLabel, t.Description, t.Prediction, t.Overlap, t.AuditUnit)
        },
        **{
            table: select(table).where(table.triage_id.in_(triages))
            for table in (t.TriageItem, t.Seat, t.TriageAnswer)
        },
        t.Task: select(t.Task).where(t.Task.id.in_(tasks)),
        t.TaskImage: select(t.TaskImage).where(t.TaskImage.task_id.in_(tasks)),
        **{
            table: select(table).where(table.region_id.in_(regions))
            for table in (t.RegionLabel, t.Score, t.Verdict, t.View, t.RemoteLink, t.Length)
        },
    }


def _copy_records(source: Database, records: Database, project_id: int) -> None:
    records.migrate()
    queries = _rows_of(project_id)
    with source.snapshot() as reading, records.writing() as writing:
        writing.execute(text("PRAGMA defer_foreign_keys = ON"))
        for table in filter(queries.__contains__, Base.in_order()):
            query = queries[table].with_only_columns(*table.__table__.columns)
            rows = reading.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).mappings()
            for chunk in rows.partitions():
                writing.connection().execute(insert(table), [dict(row) for row in chunk])


def _contents(records: Database, with_images: bool) -> tuple[list[str], dict[str, str]]:
    """The prefixes of the objects, and the keys of the images by their hashes."""
    with records.reading() as session:
        embedders = session.scalars(select(t.Job.embedder_key).distinct())
        prefixes = [
            *(volume.key for volume in session.scalars(select(t.Volume))),
            *session.scalars(select(t.Model.key)),
            *(key for key in embedders if key and not key.startswith("volumes/")),
        ]
        images = select(t.Image.sha256, t.Image.key)
        # A video's frames lie in no folder, so they could not be relinked.
        wanted = images if with_images else images.where(t.Image.video_time_s.is_not(None))
        return prefixes, {row.sha256: row.key for row in session.execute(wanted)}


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
        for name, content in members:
            chunks = iter(content)
            # A running job deletes what it is done with.
            with suppress(NotFoundError):
                first = next(chunks, b"")
                with zipped.open(name, "w", force_zip64=True) as member:
                    for chunk in chain([first], chunks):
                        member.write(chunk)
                        yield outlet.take()
    yield outlet.take()
