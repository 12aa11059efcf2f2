"""Triages, in which several people answer the same questions."""

from collections.abc import Iterator, Sequence
from typing import IO

from benthoscope.api import triage
from benthoscope.api.client.transport import PATIENT, Transport, given
from benthoscope.api.fields import Page


class TriageClient(Transport):
    def create_triage(self, volume_id: int, new: triage.NewTriage) -> triage.StartedTriage:
        path = f"/volumes/{volume_id}/triages"
        return self._post(path, triage.StartedTriage, new, timeout=PATIENT)

    def triages(self, volume_id: int) -> Iterator[triage.Triage]:
        return self._all(f"/volumes/{volume_id}/triages", Page[triage.Triage])

    def get_triage(self, triage_id: int) -> triage.Triage:
        return self._get(f"/triages/{triage_id}", triage.Triage)

    def discard_triage(self, triage_id: int) -> None:
        self._send("DELETE", f"/triages/{triage_id}", timeout=PATIENT)

    def triage_progress(self, triage_id: int) -> triage.TriageProgress:
        return self._get(f"/triages/{triage_id}/progress", triage.TriageProgress)

    def lease(
        self, triage_id: int, limit: int = 10, manner: triage.Manner = triage.Manner.CAREFUL
    ) -> triage.Lease:
        request = triage.LeaseRequest(limit=limit, manner=manner)
        return self._post(f"/triages/{triage_id}/lease", triage.Lease, request)

    def answer(
        self,
        triage_id: int,
        answers: Sequence[triage.NewAnswer],
        manner: triage.Manner = triage.Manner.CAREFUL,
        keep_late: bool = False,
    ) -> list[triage.Receipt]:
        batch = triage.AnswerBatch(answers=list(answers), manner=manner, keep_late=keep_late)
        return self._post(f"/triages/{triage_id}/answers", triage.Receipts, batch).items

    def leave(self, triage_id: int, manner: triage.Manner = triage.Manner.CAREFUL) -> None:
        self._send("DELETE", f"/triages/{triage_id}/lease", params={"manner": manner})

    def triage_items(
        self, triage_id: int, state: triage.ItemState | None = None
    ) -> Iterator[triage.TriageItem]:
        path = f"/triages/{triage_id}/items"
        return self._all(path, Page[triage.TriageItem], **given({"state": state}))

    def rule(self, triage_id: int, item_id: int, choice: int | None) -> triage.TriageItem:
        path = f"/triages/{triage_id}/items/{item_id}/ruling"
        return self._post(path, triage.TriageItem, triage.Ruling(choice=choice), "PUT")

    def finish_triage(self, triage_id: int, allow_loss: int = 0) -> triage.Triage:
        path = f"/triages/{triage_id}/finish"
        return self._run_task(path, triage.Triage, allow_loss=allow_loss or None)

    def export_triage(self, triage_id: int, file: IO[bytes]) -> None:
        self._download(f"/triages/{triage_id}/export", file)
