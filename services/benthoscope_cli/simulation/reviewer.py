"""A simulated reviewer, who knows the truth but answers only on the regions that it is shown."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.ecology import AUDIT_SIZE, FrameCounts
from benthoscope.api.progress import Advice
from benthoscope.api.review import (
    Circle,
    Decision,
    NewVerdict,
    Region,
    RejectKind,
    ReviewStage,
)
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope_cli.simulation.goals import SampleGoal, TotalGoal

AGENT_NAME = "simulated reviewer"
_PAGE = 60
_RADIUS_TOLERANCE = 0.25


class View(NamedTuple):
    round: int
    stage: int
    filename: str
    x: float
    y: float
    r: float
    verdict: str


class SimulatedReviewer:
    def __init__(
        self,
        client: Client,
        truth: Mapping[str, Sequence[Mark]],
        goal: SampleGoal | None = None,
    ) -> None:
        self._client, self._truth, self._goal = client, truth, goal or TotalGoal()
        self._taken = {name: np.zeros(len(marks), dtype=bool) for name, marks in truth.items()}
        self._label_ids: dict[str, list[int]] = {"": []}
        self.views: list[View] = []
        self.accepted: list[Mark] = []
        self._resized: list[bool] = []
        client.act_as(AGENT_NAME)

    def samples_wanted(self) -> int:
        """Return how many more accepts Stage II aims at. The paper counts them class by class."""
        return self._goal.missing(self.accepted)

    def review(self, job_id: int, round_number: int, stage: ReviewStage) -> None:
        """Review until Stage II has enough accepts, or until the app advises ending Stage IV."""

        def fetch(holding: list[Region]) -> list[Region]:
            if stage == ReviewStage.PROPOSALS:
                most = self._goal.most_to_fetch(self.accepted, len(holding))
                size = _PAGE if most is None else min(_PAGE, most)
            else:
                advice = self._client.progress(job_id, stage).advice
                size = _PAGE if advice == Advice.KEEP_GOING else 0
            held = [region.id for region in holding]
            return self._client.next_page(job_id, stage, size, held).items if size > 0 else []

        page = fetch([])
        while page:
            # As in the app, the next page is fetched before this one is answered.
            ahead = fetch(page)
            verdicts = [self._judge(region, stage) for region in page]
            self._client.submit(verdicts, job_id)
            self.views += [
                View(round_number, stage.value, r.filename, r.x, r.y, r.r, verdict.decision.value)
                for r, verdict in zip(page, verdicts, strict=True)
            ]
            page = ahead or fetch([])

    def summary(self) -> list[dict[str, object]]:
        """Count each round and stage: views, accepts, and accepts whose radius was over 25% off."""
        views = Counter((view.round, view.stage) for view in self.views)
        labels: dict[tuple[int, int], Counter[str]] = {key: Counter() for key in views}
        resized: Counter[tuple[int, int]] = Counter()
        accepts = (view for view in self.views if view.verdict == Decision.ACCEPT)
        for view, found, was_off in zip(accepts, self.accepted, self._resized, strict=True):
            labels[view.round, view.stage][found.label] += 1
            resized[view.round, view.stage] += was_off
        return [
            {
                "round": key[0],
                "stage": key[1],
                "views": views[key],
                "accepts": counts.total(),
                "labels": dict(counts),
                "resized": resized[key],
            }
            for key, counts in labels.items()
        ]

    def _judge(self, region: Region, stage: ReviewStage) -> NewVerdict:
        verdict = partial(NewVerdict, key=uuid.uuid4().hex, region_id=region.id)
        if region.filename not in self._truth:
            return verdict(decision=Decision.UNSURE)
        objects, taken = self._truth[region.filename], self._taken[region.filename]
        shown = as_array([region])
        (index,) = match_greedily(shown, as_array(objects), taken)
        if index < 0:
            duplicate = match_greedily(shown, as_array(objects))[0] >= 0
            kind = RejectKind.DUPLICATE if duplicate else RejectKind.BACKGROUND
            return verdict(decision=Decision.REJECT, reject_kind=kind)
        found = objects[index]
        if stage == ReviewStage.PROPOSALS and not self._goal.wants(found.label, self.accepted):
            return verdict(decision=Decision.UNSURE)
        taken[index] = True
        self.accepted.append(found)
        self._resized.append(abs(region.r / found.r - 1) > _RADIUS_TOLERANCE)
        if found.label not in self._label_ids:
            self._label_ids[found.label] = [self._client.label(found.label).id]
        circle = Circle(x=found.x, y=found.y, r=found.r)
        return verdict(
            decision=Decision.ACCEPT, label_ids=self._label_ids[found.label], circle=circle
        )


def simulated_audits(
    frames: Iterable[FrameCounts], truth: Mapping[str, Sequence[Mark]], audits: int, seed: int
) -> dict[str, float | None]:
    """Return the coverage and width of the audit's interval for all labels, for the report."""
    # SciPy is slow to import, which the other commands should not pay for.
    from benthoscope.ecology.estimation import simulate_audits

    if not audits:
        return {}
    rows = [(f.found, f.likely, len(truth[f.filename])) for f in frames if f.filename in truth]
    found, likely, true = np.array(rows).T
    coverage = simulate_audits(found, likely, true, AUDIT_SIZE, audits, seed)
    return {"audit_coverage": coverage.share, "audit_width_ratio": coverage.width_ratio}
