"""Confirming a detector's surest candidates in bulk."""

from benthoscope.api.bulk import BulkCheck, BulkStatus, NewBulkCheck, SamplePage, SampleRequest
from benthoscope.api.client.transport import Transport


class BulkClient(Transport):
    def bulk_status(self, job_id: int) -> BulkStatus:
        return self._get(f"/jobs/{job_id}/bulk", BulkStatus)

    def start_bulk_check(self, job_id: int, new: NewBulkCheck | None = None) -> BulkCheck:
        return self._post(f"/jobs/{job_id}/bulk-checks", BulkCheck, new or NewBulkCheck())

    def bulk_check(self, check_id: int) -> BulkCheck:
        return self._get(f"/bulk-checks/{check_id}", BulkCheck)

    def sample_page(self, check_id: int, limit: int = 60) -> SamplePage:
        """Return the next regions of the check's sample. Answer them with `submit`."""
        return self._post(f"/bulk-checks/{check_id}/page", SamplePage, SampleRequest(limit=limit))

    def accept_in_bulk(self, check_id: int) -> BulkCheck:
        """Accept what has passed the check, in the detector's name, and wait for that."""
        return self._run_task(f"/bulk-checks/{check_id}/accept", BulkCheck)

    def close_bulk_check(self, check_id: int) -> BulkCheck:
        """End an open check without accepting anything. The answers on its sample stay."""
        return self._post(f"/bulk-checks/{check_id}/close", BulkCheck)

    def take_back_bulk(self, check_id: int) -> BulkCheck:
        """Take back all that the check has accepted, and wait for that."""
        return self._run_task(f"/bulk-checks/{check_id}/take-back", BulkCheck)
