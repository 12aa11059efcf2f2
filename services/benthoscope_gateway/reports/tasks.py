"""Writing a report, as a task."""

import json
import tempfile

from pydantic import BaseModel

from benthoscope.api.accounts import Role
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.darwin_core.publishing import write_darwin_core
from benthoscope_gateway.reports.page.page import page
from benthoscope_gateway.reports.survey import survey_of
from benthoscope_gateway.reports.tables import write_tables
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind

_FILENAMES = {
    ReportFormat.HTML: "report-{}.html",
    ReportFormat.CSV: "report-{}-tables.zip",
    ReportFormat.DWCA: "report-{}-dwca.zip",
}
# Progress is counted in these stages: working out the figures, writing the file, and storing it.
_STAGES = 3


class ReportParameters(BaseModel):
    file_format: ReportFormat
    level: str | None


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
        asked, volume_id = REPORT.parameters_of(task), task.volume.id
        attempt.report(task, 0, _STAGES)
    with tempfile.TemporaryFile(dir=backends.scratch) as file:
        with backends.db.snapshot() as session:
            volume = session.get_one(t.Volume, volume_id)
            survey = survey_of(session, backends.store, volume, asked.level)
            attempt.report_often(1, _STAGES)
            notes = survey.notes
            match asked.file_format:
                case ReportFormat.HTML:
                    file.write(page(session, backends.store, survey).encode())
                case ReportFormat.CSV:
                    write_tables(session, survey, file)
                case ReportFormat.DWCA:
                    notes = write_darwin_core(backends, session, survey, file)
        attempt.report_often(2, _STAGES)
        filename = _FILENAMES[asked.file_format].format(volume_id)
        result = files.keep_output(
            backends, task, file, filename, {NOTES_HEADER: json.dumps(notes)}
        )
    with attempt.transaction() as (_, task):
        attempt.report(task, _STAGES, _STAGES)
        attempt.finish_phase(task, result)
