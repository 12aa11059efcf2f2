"""Importing a file and exporting one, as tasks."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator

from pydantic import BaseModel
from sqlalchemy import func, select

from benthoscope.api.accounts import Role
from benthoscope.api.exchange import NOTES_HEADER, Content, Format, Imported, Searched
from benthoscope.api.review import Status
from benthoscope.errors import naming
from benthoscope.formats import files as formats
from benthoscope.formats.annotations.unread import NavigationLogError
from benthoscope.formats.declaration import Annotations, Writer
from benthoscope.formats.marks import Context, CpcePaths, Mark
from benthoscope.formats.questions import Reading
from benthoscope.formats.registry import WRITERS
from benthoscope.wording import counted
from benthoscope_gateway.bulk.wording import count_in_bulk
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange import exports, point_exports
from benthoscope_gateway.exchange.counted_animals import CountedAnimals
from benthoscope_gateway.exchange.imports import ImportCheckpoint, import_marks
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.exchange.video_frames import read_missing_rates
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.metadata.navigation_logs import keep_log
from benthoscope_gateway.volumes.metadata.orientations import read_missing_orientations

_BETWEEN_REPORTS = 100  # annotations
# What a writer is given, and the number of annotations or points in it.
_ToWrite = tuple[Context, Annotations, int]


class ImportParameters(BaseModel):
    caller: Caller
    name: str
    within: str
    searched: Searched | None
    reading: Reading = Reading()


class ExportParameters(BaseModel):
    file_format: Format
    base_url: str | None
    level: str | None
    survey_id: int | None = None  # for the formats of sample points and cover
    cpce_paths: CpcePaths = CpcePaths()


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
    content_hash = _content_hash(asked, data)
    source = Source(asked.name, asked.within, searched=asked.searched, content_hash=content_hash)
    with naming(asked.name):
        try:
            marked = formats.parse(data, asked.reading, with_sample_points=True)
        except NavigationLogError:
            result = _keep_as_log(attempt, volume, asked.name, data)
        else:
            result = import_marks(
                attempt, asked.caller, volume, marked, source, checkpoint, IMPORT.save_checkpoint
            )
            result.notes += marked.answers.notes()
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task, result)


def _keep_as_log(attempt: Attempt, volume: t.Volume, name: str, data: bytes) -> Imported:
    log = keep_log(attempt.backends, volume, name, data)
    note = f"{name} is a navigation log. It has been kept, and changes no image until you apply it"
    counts = dict.fromkeys(("images", "with_metadata", "added", "known", "labels"), 0)
    return Imported(**counts, unmatched=[], notes=[note], navigation_log_id=log.id)


def _content_hash(asked: ImportParameters, data: bytes) -> str:
    """Identify what is imported. With other answers, the same file holds other annotations."""
    digest = hashlib.sha256(asked.within.encode())
    digest.update(data)
    for answer in sorted(asked.reading.answers.items()):
        digest.update(json.dumps(answer).encode())
    return digest.hexdigest()


@EXPORT.step("export")
def export_file(attempt: Attempt) -> None:
    """Write the export's file. This changes nothing, so an interrupted export starts anew."""
    backends = attempt.backends
    with attempt.transaction() as (_, task):
        asked, volume = EXPORT.parameters_of(task), task.volume
    writer = WRITERS[asked.file_format]
    prepare = _survey_to_write if writer.content.is_of_a_survey else _annotations_to_write
    context, annotations, total = prepare(attempt, volume, asked)
    filename = f"annotations-{volume.id}.{writer.suffix}"
    with tempfile.TemporaryFile(dir=backends.scratch) as file:
        formats.write(asked.file_format, _reporting(attempt, annotations, total), context, file)
        headers = {NOTES_HEADER: json.dumps(context.notes)}
        result = files.keep_output(backends, task, file, filename, headers)
    with attempt.transaction() as (_, task):
        attempt.report(task, total, total)
        attempt.finish_phase(task, result)


def _survey_to_write(attempt: Attempt, volume: t.Volume, asked: ExportParameters) -> _ToWrite:
    db = attempt.backends.db
    is_cover = WRITERS[asked.file_format].content == Content.COVER
    images = {} if is_cover else dict(exports.VolumeImages(db, volume).items())
    with db.snapshot() as session:
        survey = point_exports.survey_to_export(session, volume, asked.survey_id)
        if is_cover:
            return point_exports.context_of_cover(session, survey, asked.level), [], 0
        context = point_exports.context_of_points(session, survey, images)
        total = session.scalars(selection.counted(survey).with_only_columns(func.count())).one()
    context.cpce_paths = asked.cpce_paths
    points = point_exports.every_point(db, survey, context.images, asked.level)
    return context, ([mark] for mark in points), total


def _annotations_to_write(attempt: Attempt, volume: t.Volume, asked: ExportParameters) -> _ToWrite:
    backends, writer = attempt.backends, WRITERS[asked.file_format]
    read_missing_orientations(backends, volume, attempt.check_in)
    if writer.numbers_frames:
        read_missing_rates(backends, volume)
    images = exports.VolumeImages(backends.db, volume, asked.base_url, asked.level)
    with backends.db.snapshot() as session:
        context = exports.context_of(session, volume, images)
        context.notes += exports.level_notes(session, volume, asked.level)
        if writer.content == Content.ANNOTATIONS and (in_bulk := count_in_bulk(session, volume.id)):
            context.notes.append(_bulk_note(writer, in_bulk))
        accepted = select(func.count(t.Region.id)).filter_by(status=Status.ACCEPTED)
        total = session.scalars(accepted.join(t.Image).filter_by(volume_id=volume.id)).one()
        animals = CountedAnimals(session, volume) if writer.content == Content.ANNOTATIONS else None
    if writer.numbers_classes:
        context.classes = exports.classes_of(backends.db, volume, asked.level)
    annotations = exports.every_annotation(backends.db, volume, images)
    if animals and (context.has_tracks or animals.count < total):
        annotations, context.names_animals = animals.name(annotations), True
        context.notes += animals.notes(total)
    return context, annotations, total


def _bulk_note(writer: Writer, count: int) -> str:
    what = f"The file has {counted(count, 'annotation')} that a detector accepted in bulk, unseen"
    if writer.holds_authors:
        return f"{what}. It names the detector as their author"
    return f"{what}. This format names no authors, so say so if you pass it on. CSV and COCO do"


def _reporting(
    attempt: Attempt, annotations: Iterable[list[Mark]], total: int
) -> Iterator[list[Mark]]:
    for done, annotation in enumerate(annotations):
        if not done % _BETWEEN_REPORTS:
            attempt.report_often(min(done, total), total)
        yield annotation
