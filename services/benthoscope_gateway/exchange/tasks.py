"""Importing a file and exporting one, as tasks."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator

from pydantic import BaseModel
from sqlalchemy import func, select

from benthoscope.api.accounts import Role
from benthoscope.api.exchange import NOTES_HEADER, Format, Searched
from benthoscope.api.review import Status
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files as formats
from benthoscope.formats.marks import Mark
from benthoscope.formats.registry import WRITERS
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange import exports
from benthoscope_gateway.exchange.annotation_writer import Source
from benthoscope_gateway.exchange.imports import ImportCheckpoint, import_marks
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind


class ImportParameters(BaseModel):
    caller: Caller
    name: str
    within: str
    searched: Searched | None


class ExportParameters(BaseModel):
    file_format: Format
    base_url: str | None
    level: str | None


IMPORT = TaskKind(
    name="import",
    title="Importing a file",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=ImportParameters,
    checkpoint=ImportCheckpoint,
    is_temporary=True,
)
EXPORT = TaskKind(
    name="export",
    title="Exporting annotations",
    queue=Queue.REQUEST,
    role=Role.VIEWER,
    parameters=ExportParameters,
    checkpoint=Nothing,
    is_temporary=True,
)


@IMPORT.step("import")
def import_file(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        asked, checkpoint = IMPORT.parameters_of(task), IMPORT.checkpoint_of(task)
        volume = task.volume
    data = files.read_input(attempt.backends, task)
    content_hash = hashlib.sha256(asked.within.encode() + data).hexdigest()
    source = Source(asked.name, asked.within, searched=asked.searched, content_hash=content_hash)
    try:
        marked = formats.parse(data)
        result = import_marks(
            attempt, asked.caller, volume, marked, source, checkpoint, IMPORT.save_checkpoint
        )
    except InvalidInputError as error:
        raise InvalidInputError(f"{asked.name}: {error}") from error
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task, result)


@EXPORT.step("export")
def export_file(attempt: Attempt) -> None:
    """Write the export's file. This changes nothing, so an interrupted export starts anew."""
    backends = attempt.backends
    with attempt.transaction() as (_, task):
        asked, volume = EXPORT.parameters_of(task), task.volume
    images = exports.VolumeImages(backends.db, volume, asked.base_url, asked.level)
    with backends.db.snapshot() as session:
        context = exports.context_of(session, volume, images)
        context.notes += exports.level_notes(session, volume, asked.level)
        accepted = select(func.count(t.Region.id)).filter_by(status=Status.ACCEPTED)
        total = session.scalars(accepted.join(t.Image).filter_by(volume_id=volume.id)).one()
    annotations = _reporting(attempt, exports.every_annotation(backends.db, volume, images), total)
    filename = f"annotations-{volume.id}.{WRITERS[asked.file_format].suffix}"
    with tempfile.TemporaryFile(dir=backends.scratch) as file:
        formats.write(asked.file_format, annotations, context, file)
        headers = {NOTES_HEADER: json.dumps(context.notes)}
        result = files.keep_output(backends, task, file, filename, headers)
    with attempt.transaction() as (_, task):
        attempt.report(task, total, total)
        attempt.finish_phase(task, result)


def _reporting(
    attempt: Attempt, annotations: Iterable[list[Mark]], total: int
) -> Iterator[list[Mark]]:
    for done, annotation in enumerate(annotations):
        attempt.report_often(min(done, total), total)
        yield annotation
