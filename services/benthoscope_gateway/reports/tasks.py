"""Writing a report, as a task."""

import json
import tempfile
from collections.abc import Callable, Sequence
from typing import IO

from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.comparison import BY_VOLUME, Selection
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.wording import counted
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.comparison.comparing import Compared, compare_images
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.selection import chosen_volumes
from benthoscope_gateway.reports.darwin_core.publishing import write_darwin_core
from benthoscope_gateway.reports.details import details_of
from benthoscope_gateway.reports.geojson import write_geojson
from benthoscope_gateway.reports.page.page import write_page
from benthoscope_gateway.reports.surveys import Surveys
from benthoscope_gateway.reports.tables.writing import write_tables
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind

_ENDINGS = {
    ReportFormat.HTML: ".html",
    ReportFormat.CSV: "-tables.zip",
    ReportFormat.DWCA: "-dwca.zip",
    ReportFormat.GEOJSON: ".geojson",
}
_ALL_NOTES = {
    ReportFormat.HTML: "the report's Notes on the data",
    ReportFormat.CSV: "notes.csv",
    ReportFormat.DWCA: "eml.xml",
    ReportFormat.GEOJSON: "the notes of a download of fewer volumes",
}
# Proxies and clients refuse a reply whose headers are much longer.
_MOST_HEADER_BYTES = 12_000


class ReportParameters(Selection):
    """Without `volume_ids`, it is about the task's volume alone, and compares nothing."""

    file_format: ReportFormat


REPORT = TaskKind(
    name="report",
    title="Writing a report",
    queue=Queue.REQUEST,
    role=Role.VIEWER,
    parameters=ReportParameters,
    checkpoint=Nothing,
    is_temporary=True,
)


@REPORT.step("report")
def write_report(attempt: Attempt) -> None:
    """All figures must be those of one moment, so an interrupted report is begun again."""
    backends = attempt.backends
    with attempt.transaction() as (_, task):
        asked = REPORT.parameters_of(task)
        ids = asked.volume_ids or [task.volume.id]
        stages = len(ids) + 1  # The last is storing the file.
        attempt.report(task, 0, stages)
    with tempfile.TemporaryFile(dir=backends.scratch) as file:
        with backends.db.snapshot() as session:
            volumes = chosen_volumes(session, task.project_id, ids)
            notes = _write(
                backends, session, volumes, asked, file, lambda n: attempt.report_often(n, stages)
            )
        name = f"report-{ids[0]}" if len(ids) == 1 else "report"
        filename = name + _ENDINGS[asked.file_format]
        headers = {NOTES_HEADER: as_header(notes, asked.file_format)}
        result = files.keep_output(backends, task, file, filename, headers)
    with attempt.transaction() as (_, task):
        attempt.report(task, stages, stages)
        attempt.finish_phase(task, result)


def _write(
    backends: Backends,
    session: Session,
    volumes: Sequence[t.Volume],
    asked: ReportParameters,
    file: IO[bytes],
    on_done: Callable[[int], None],
) -> list[str]:
    """Write the file, and return the notes that its reader needs."""

    def comparison() -> Compared:
        selection = Selection(**asked.model_dump(exclude={"file_format"}))
        return compare_images(session, backends.store, volumes[0].project_id, selection)

    def groups() -> dict[int, str]:
        """Every row names its volume anyway."""
        return {} if asked.by == BY_VOLUME else comparison().groups

    surveys = Surveys(session, backends.store, volumes, asked.level, on_done=on_done)
    details = details_of(session, volumes)
    match asked.file_format:
        case ReportFormat.HTML:
            has_groups = len(volumes) > 1 or asked.by != BY_VOLUME or asked.segment_m
            compared = comparison() if has_groups else None
            return write_page(session, backends.store, surveys, compared, details, file)
        case ReportFormat.CSV:
            grouped = comparison() if asked.volume_ids else None
            return write_tables(backends, session, surveys, grouped, file)
        case ReportFormat.DWCA:
            return write_darwin_core(backends, session, surveys, details, groups(), file)
        case ReportFormat.GEOJSON:
            return write_geojson(session, surveys, groups(), file)


def as_header(notes: Sequence[str], file_format: ReportFormat) -> str:
    """Where there are too many, the last are kept, since those are about the file as a whole."""
    room, kept = _MOST_HEADER_BYTES, list[str]()
    for note in reversed(notes):
        if (room := room - len(json.dumps(note)) - len(", ")) < 0:
            left_out = counted(len(notes) - len(kept), "more note")
            kept.append(f"For {left_out} on the volumes, see {_ALL_NOTES[file_format]}")
            break
        kept.append(note)
    return json.dumps(kept[::-1])
