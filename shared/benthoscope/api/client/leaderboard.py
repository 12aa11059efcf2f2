"""Scoring models on a test set, and reading its leaderboard."""

from collections.abc import Iterator, Mapping

from benthoscope.api.client.transport import Transport, given
from benthoscope.api.fields import Page
from benthoscope.api.leaderboard import (
    Entered,
    Leaderboard,
    Mistake,
    MistakeKind,
    NewEntry,
    OutsideEntry,
)


class LeaderboardClient(Transport):
    def leaderboard(self, test_set_id: int, level: str | None = None) -> Leaderboard:
        path = f"/test-sets/{test_set_id}/leaderboard"
        return self._get(path, Leaderboard, **given({"level": level}))

    def score_model(self, test_set_id: int, model_id: int) -> Entered:
        """Run one of the project's detectors or classifiers on the test set, and wait for that."""
        path = f"/test-sets/{test_set_id}/entries"
        return self._run_task(path, Entered, NewEntry(model_id=model_id))

    def score_predictions(
        self,
        test_set_id: int,
        entry: OutsideEntry,
        data: bytes,
        within: str | None = None,
        file_format: str | None = None,
        answers: Mapping[str, str] | None = None,
    ) -> Entered:
        """Enter another program's predictions. The file is read as by `import_file`."""
        reading = {
            "from": file_format,
            "answer": [f"{question}={choice}" for question, choice in (answers or {}).items()],
        }
        path = f"/test-sets/{test_set_id}/predictions"
        return self._run_task(
            path, Entered, data, within=within, **entry.model_dump(mode="json"), **reading
        )

    def mistakes(
        self,
        test_set_id: int,
        entry_id: int,
        kind: MistakeKind,
        label_id: int | None = None,
        level: str | None = None,
    ) -> Iterator[Mistake]:
        """List an entry's mistakes of one kind, with the highest scores first."""
        path = f"/test-sets/{test_set_id}/entries/{entry_id}/mistakes"
        filters = given({"label_id": label_id, "level": level})
        return self._all(path, Page[Mistake], kind=str(kind), **filters)

    def delete_entry(self, test_set_id: int, entry_id: int) -> None:
        self._send("DELETE", f"/test-sets/{test_set_id}/entries/{entry_id}")
