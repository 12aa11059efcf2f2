"""A simulated reviewer's way through a continuous review, and how long it has to wait."""

import time
from collections.abc import Sequence
from statistics import median
from typing import Any

from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope.api.progress import Advice, ReviewProgress
from benthoscope.api.review import QueuePage, Region, ReviewStage
from benthoscope.errors import BenthoscopeError
from benthoscope_cli.progress import say
from benthoscope_cli.simulation.bulk import confirm_in_bulk
from benthoscope_cli.simulation.reviewer import PAGE, SimulatedReviewer
from benthoscope_cli.workspace import Workspace

_POLL_S = 0.25
_PAGES_BETWEEN_LINES = 5


class ContinuousRun:
    """With a pace, the reviewer takes so many seconds for a patch, while the machine works on.

    Without one, it takes no time and lets the machine finish each task. The same seed then gives
    the same run.
    """

    def __init__(
        self,
        space: Workspace,
        reviewer: SimulatedReviewer,
        job_id: int,
        pace_s: float,
        started: float,
    ) -> None:
        self._space, self._client, self._reviewer = space, space.client, reviewer
        self._job_id, self._pace_s, self._started = job_id, pace_s, started
        self._first_page_at = self._looking_s = self._waited_s = 0.0
        self._turns_in_training_s: list[float] = []
        self._course: list[dict[str, object]] = []

    def run(self, in_bulk: bool) -> None:
        """Answer page after page, until the app advises stopping."""
        page = None
        while (progress := self._progress()).advice in (Advice.KEEP_GOING, Advice.WAIT):
            if progress.advice == Advice.WAIT or not (page := page or self._fetch([])):
                time.sleep(_POLL_S)
                continue
            shown_at = time.monotonic()
            self._first_page_at = self._first_page_at or shown_at
            # As in the app, the next page is fetched while this one is looked at.
            ahead = self._fetch(page.items)
            self._answer(page.items, page.round, shown_at)
            self._fit(page.round)
            page = None if in_bulk and self._confirm_in_bulk(page.round) else ahead
        if self._first_page_at:
            self._waited_s = time.monotonic() - self._first_page_at - self._looking_s
        say(f"The app advises stopping: {progress.advice.replace('_', ' ')}")

    def figures(self) -> dict[str, Any]:
        """Return its part of the report."""
        turns = self._turns_in_training_s
        return {
            "first_page_s": self._first_page_at - self._started if self._first_page_at else None,
            "waited_s": self._waited_s,
            "page_turn_in_training_s": {"median": median(turns), "most": max(turns)}
            if turns
            else None,
            "course": self._course,
        }

    def _progress(self) -> ReviewProgress:
        self._let_the_machine_finish()
        progress = self._client.progress(self._job_id)
        views, animals = len(self._reviewer.views), len(self._reviewer.accepted)
        if views and (not self._course or self._course[-1]["views"] != views):
            share = progress.share_found.share if progress.share_found else None
            entry = {"views": views, "annotations": progress.found, "animals": animals}
            self._course.append({**entry, "estimated_share_found": share})
            if len(self._course) % _PAGES_BETWEEN_LINES == 0:
                estimate = f", about {share:.0%} of all" if share else ""
                say(f"Simulated review: {progress.found} annotations in {views} views{estimate}")
        return progress

    def _let_the_machine_finish(self) -> None:
        """Wait for the job's tasks, unless there is a pace. Fail if one has failed."""
        while (task := self._client.job(self._job_id).task).state != TaskState.SUCCEEDED:
            if task.state not in ACTIVE_STATES:
                raise BenthoscopeError(task.error or f"{task.title} was cancelled")
            if self._pace_s:
                return
            self._space.wait(task)

    def _fetch(self, holding: Sequence[Region]) -> QueuePage | None:
        task, started = self._client.job(self._job_id).task, time.monotonic()
        held = [region.id for region in holding]
        page = self._client.next_page(self._job_id, limit=PAGE, holding=held)
        if task.state == TaskState.RUNNING and task.phase == Phase.TRAIN:
            self._turns_in_training_s.append(time.monotonic() - started)
        return page if page.items else None

    def _answer(self, regions: Sequence[Region], round_number: int, shown_at: float) -> None:
        self._look_at(len(regions), shown_at)
        self._reviewer.answer(self._job_id, regions, round_number, _stage_of(round_number))

    def _fit(self, round_number: int) -> None:
        self._let_the_machine_finish()
        regions = self._client.to_fit(self._job_id)[: self._reviewer.fits_left()]
        if regions:
            self._look_at(len(regions), time.monotonic())
            self._reviewer.fit(self._job_id, regions, round_number, _stage_of(round_number))

    def _confirm_in_bulk(self, round_number: int) -> bool:
        def answer(regions: list[Region]) -> None:
            self._answer(regions, round_number, time.monotonic())
            self._let_the_machine_finish()

        self._let_the_machine_finish()
        return confirm_in_bulk(self._client, self._job_id, answer)

    def _look_at(self, patches: int, shown_at: float) -> None:
        self._looking_s += patches * self._pace_s
        time.sleep(max(shown_at + patches * self._pace_s - time.monotonic(), 0))


def _stage_of(round_number: int) -> ReviewStage:
    return ReviewStage.CANDIDATES if round_number else ReviewStage.PROPOSALS
