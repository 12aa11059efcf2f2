"""A simulated reviewer's way through the four stages."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benthoscope.api.jobs import Job
from benthoscope.api.progress import Advice
from benthoscope.api.review import ReviewStage
from benthoscope_cli.progress import say
from benthoscope_cli.simulation.reviewer import SimulatedReviewer
from benthoscope_cli.workspace import Workspace


class StagedRun:
    def __init__(self, space: Workspace, reviewer: SimulatedReviewer, job: Job) -> None:
        self._space, self._reviewer, self._job = space, reviewer, job
        self._seconds: dict[str, float] = defaultdict(float)

    def run(self, rounds: int, follows_advice: bool, out: Path) -> None:
        """Review the proposals, and then so many rounds, or fewer if that advice is followed."""
        space, client = self._space, self._space.client
        self._review_proposals()
        for number in range(1, rounds + 1):
            with self._timed("stage_3"):
                job = self._job = space.finish(client.train(self._job.id))
            if number < rounds:
                self._review(number, ReviewStage.CANDIDATES)
                advice = client.progress(job.id).advice
                if not (follows_advice and advice == Advice.ENOUGH_ROUNDS):
                    space.save_model(job, out / f"model-{number}")
                    continue
            if job.searched_images < len(space.images):
                with self._timed("stage_3"):
                    space.finish(client.search_rest(job.id))
            self._review(number, ReviewStage.CANDIDATES)
            return

    def figures(self) -> dict[str, Any]:
        """Return its part of the report. The reviewer waits for all of Stage III."""
        seconds = self._seconds
        return {"waited_s": seconds.get("stage_3", 0), "seconds": dict(seconds)}

    def _review_proposals(self) -> None:
        space, job = self._space, self._job
        with self._timed("stage_1"):
            job = space.finish(job)
        self._review(1, ReviewStage.PROPOSALS)
        # As in the paper, the subset grows when samples run short.
        while self._reviewer.wants_samples(job.id) and job.proposed_images < len(space.images):
            proposed = job.proposed_images
            with self._timed("stage_1"):
                job = space.finish(space.client.extend(job.id, job.settings.subset_size))
            if job.proposed_images == proposed:  # the rest cannot be read
                break
            self._review(1, ReviewStage.PROPOSALS)

    def _review(self, round_number: int, stage: ReviewStage) -> None:
        with self._timed(f"stage_{stage}"):
            self._reviewer.review(self._job.id, round_number, stage)
        accepts, views = len(self._reviewer.accepted), len(self._reviewer.views)
        say(f"Simulated stage {stage}: {accepts} accepts in {views} views so far")

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._seconds[name] += time.monotonic() - started
