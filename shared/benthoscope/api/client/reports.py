"""Reports on one volume or on several, their details and their figures."""

from collections.abc import Sequence
from typing import IO

from benthoscope.api import reports
from benthoscope.api.client.comparison import query_of
from benthoscope.api.client.transport import Transport
from benthoscope.api.comparison import Selection
from benthoscope.api.ecology import ReportFormat


class ReportsClient(Transport):
    def report_to(
        self,
        file: IO[bytes],
        volume_id: int | Selection,
        file_format: str = ReportFormat.HTML,
        level: str | None = None,
    ) -> list[str]:
        """Write the report on a volume or a selection, and return the notes for its reader."""
        if isinstance(volume_id, Selection):
            path, query = f"/projects/{self.project_id()}/report", query_of(volume_id)
        else:
            path, query = f"/volumes/{volume_id}/report", {}
        query |= {"level": level} if level else {}
        return self._download_task(path, file, format=str(file_format), **query)

    def report_details(self, volume_ids: Sequence[int] = ()) -> reports.StatedDetails:
        path = f"/projects/{self.project_id()}/report-details"
        return self._get(path, reports.StatedDetails, volume_id=[*volume_ids])

    def set_report_details(
        self, volume_ids: Sequence[int], details: reports.ReportDetails
    ) -> reports.StatedDetails:
        """Replace the title, authors and licence of the report on exactly these volumes."""
        path, query = f"/projects/{self.project_id()}/report-details", {"volume_id": [*volume_ids]}
        return self._post(path, reports.StatedDetails, details, "PUT", params=query)

    def comparison_figures(self, selection: Selection | None = None) -> reports.ComparisonFigures:
        path = f"/projects/{self.project_id()}/comparison/figures"
        return self._get(path, reports.ComparisonFigures, **query_of(selection or Selection()))
