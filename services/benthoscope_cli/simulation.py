"""A simulated reviewer, who knows the truth but answers only on the regions that it is shown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.review import Circle, Decision, NewVerdict, Region, RejectKind, ReviewStage
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, claim

AGENT_NAME = "simulated reviewer"
STAGE_II_ACCEPTS = 600
_PAGE = 60


class View(NamedTuple):
    round: int
    stage: int
    filename: str
    x: float
    y: float
    r: float
    verdict: str


class SimulatedReviewer:
    def __init__(self, client: Client, truth: Mapping[str, Sequence[Mark]]) -> None:
        self._client, self._truth = client, truth
        self._taken = {name: np.zeros(len(marks), dtype=bool) for name, marks in truth.items()}
        self._label_ids: dict[str, list[int]] = {"": []}
        self.views: list[View] = []
        self.accepted: list[Mark] = []
        client.act_as(AGENT_NAME)

    def review(self, job_id: int, round_number: int, stage: ReviewStage) -> None:
        """Answer until the queue is empty or, in Stage II, until there are enough accepts."""

        def fetch(holding: list[Region]) -> list[Region]:
            # The last pages shrink, so that nothing is shown that will not be answered.
            wanted = STAGE_II_ACCEPTS - len(self.accepted) - len(holding)
            size = min(_PAGE, wanted) if stage == ReviewStage.PROPOSALS else _PAGE
            held = [region.id for region in holding]
            return self._client.next_page(job_id, stage, size, held).items if size > 0 else []

        page = fetch([])
        while page:
            # As in the app, the next page is fetched before this one is answered.
            ahead = fetch(page)
            verdicts = [self._judge(region) for region in page]
            self._client.submit(verdicts, job_id)
            self.views += [
                View(round_number, stage.value, r.filename, r.x, r.y, r.r, verdict.decision.value)
                for r, verdict in zip(page, verdicts, strict=True)
            ]
            page = ahead or fetch([])

    def summary(self) -> list[dict[str, object]]:
        """Views and accepts for each round and stage."""
        views = Counter((view.round, view.stage) for view in self.views)
        labels: dict[tuple[int, int], Counter[str]] = {key: Counter() for key in views}
        accepts = (view for view in self.views if view.verdict == Decision.ACCEPT)
        for view, found in zip(accepts, self.accepted, strict=True):
            labels[view.round, view.stage][found.label] += 1
        return [
            {"round": r, "stage": s, "views": views[r, s], "accepts": n.total(), "labels": dict(n)}
            for (r, s), n in labels.items()
        ]

    def _judge(self, region: Region) -> NewVerdict:
        verdict = partial(NewVerdict, key=f"region-{region.id}", region_id=region.id)
        if region.filename not in self._truth:
            return verdict(decision=Decision.UNSURE)
        objects, taken = self._truth[region.filename], self._taken[region.filename]
        shown = as_array([region])
        (index,) = claim(shown, as_array(objects), taken)
        if index < 0:
            duplicate = claim(shown, as_array(objects))[0] >= 0
            kind = RejectKind.DUPLICATE if duplicate else RejectKind.BACKGROUND
            return verdict(decision=Decision.REJECT, reject_kind=kind)
        taken[index] = True
        found = objects[index]
        self.accepted.append(found)
        if found.label not in self._label_ids:
            self._label_ids[found.label] = [self._client.label(found.label).id]
        circle = Circle(x=found.x, y=found.y, r=found.r)
        return verdict(
            decision=Decision.ACCEPT, label_ids=self._label_ids[found.label], circle=circle
        )
