"""A simulated reviewer, who knows the truth but answers only on the regions that it is shown."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.progress import Advice
from benthoscope.api.review import Circle, Decision, NewVerdict, Region, RejectKind, ReviewStage
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope_cli.simulation.goals import SampleGoal, TotalGoal

AGENT_NAME = "simulated reviewer"
PAGE = 60
_RADIUS_TOLERANCE = 0.25


class View(NamedTuple):
    round: int
    stage: int
    filename: str
    x: float
    y: float
    r: float
    verdict: str


class Judgement(NamedTuple):
    verdict: NewVerdict
    new_animal: Mark | None = None  # that it annotates for the first time


@dataclass
class _Review:
    views: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    resized: int = 0


class SimulatedReviewer:
    """The flawless reviewer. It knows every duplicate, and fits each circle that it accepts."""

    def __init__(
        self,
        client: Client,
        truth: Mapping[str, Sequence[Mark]],
        goal: SampleGoal | None = None,
    ) -> None:
        self._client, self._truth, self._goal = client, truth, goal or TotalGoal()
        self._taken = {name: np.zeros(len(marks), dtype=bool) for name, marks in truth.items()}
        self._label_ids: dict[str, list[int]] = {"": []}
        self._reviews = defaultdict[tuple[int, int], _Review](_Review)
        self.views: list[View] = []
        self.accepted: list[Mark] = []
        self.corrections = 0
        client.act_as(AGENT_NAME)

    def wants_samples(self, job_id: int) -> bool:
        """Return whether Stage II should go on to further images."""
        return self._goal.missing(self.accepted) > 0

    def review(self, job_id: int, round_number: int, stage: ReviewStage) -> None:
        """Review until Stage II has enough accepts, or until the app advises ending Stage IV."""

        def fetch(holding: list[Region]) -> list[Region]:
            size = self._page_size(job_id, stage, len(holding))
            held = [region.id for region in holding]
            return self._client.next_page(job_id, stage, size, held).items if size > 0 else []

        page = fetch([])
        while page:
            # As in the app, the next page is fetched before this one is answered.
            ahead = fetch(page)
            self.answer(job_id, page, round_number, stage)
            page = ahead or fetch([])

    def answer(
        self, job_id: int, page: Sequence[Region], round_number: int, stage: ReviewStage
    ) -> None:
        judgements = [self._judge(region, stage) for region in page]
        self._client.submit([each.verdict for each in judgements], job_id)
        for region, (verdict, animal) in zip(page, judgements, strict=True):
            review = self._note(region, verdict.decision.value, round_number, stage)
            self.corrections += verdict.circle is not None
            if animal:
                self.accepted.append(animal)
                review.labels[animal.label] += 1
                review.resized += abs(region.r / animal.r - 1) > _RADIUS_TOLERANCE

    def fit(
        self, job_id: int, regions: Sequence[Region], round_number: int, stage: ReviewStage
    ) -> None:
        """Fit the circles of annotations. One that turns out to show no animal is rejected."""
        verdicts = []
        for region in regions[: self.fits_left()]:
            objects = self._truth.get(region.filename, [])
            (index,) = match_greedily(as_array([region]), as_array(objects))
            if index >= 0:
                verdicts.append(self._accept(region, objects[index].label, objects[index]))
            else:
                verdicts.append(verdict_on(region, Decision.REJECT))
            self._note(region, "fit", round_number, stage)
        self._client.submit(verdicts, job_id)
        self.corrections += len(verdicts)

    def fits_left(self) -> int | None:
        """Return how many more circles it is willing to fit, if there is a limit."""
        return None

    def summary(self) -> list[dict[str, object]]:
        """Count each round and stage: views, accepts, and accepts whose radius was over 25% off."""
        return [
            {
                "round": round_number,
                "stage": stage,
                "views": review.views,
                "accepts": review.labels.total(),
                "labels": dict(review.labels),
                "resized": review.resized,
            }
            for (round_number, stage), review in self._reviews.items()
        ]

    def _note(self, region: Region, verdict: str, number: int, stage: ReviewStage) -> _Review:
        circle = region.x, region.y, region.r
        self.views.append(View(number, stage.value, region.filename, *circle, verdict))
        self._reviews[number, stage.value].views += 1
        return self._reviews[number, stage.value]

    def _page_size(self, job_id: int, stage: ReviewStage, held: int) -> int:
        if stage == ReviewStage.PROPOSALS:
            most = self._goal.most_to_fetch(self.accepted, held)
            return PAGE if most is None else min(PAGE, most)
        return PAGE if self._client.progress(job_id, stage).advice == Advice.KEEP_GOING else 0

    def _judge(self, region: Region, stage: ReviewStage) -> Judgement:
        if region.filename not in self._truth:
            return Judgement(verdict_on(region, Decision.UNSURE))
        objects, taken = self._truth[region.filename], self._taken[region.filename]
        shown = as_array([region])
        (index,) = match_greedily(shown, as_array(objects), taken)
        if index < 0:
            duplicate = match_greedily(shown, as_array(objects))[0] >= 0
            kind = RejectKind.DUPLICATE if duplicate else RejectKind.BACKGROUND
            return Judgement(verdict_on(region, Decision.REJECT, reject_kind=kind))
        found = objects[index]
        if stage == ReviewStage.PROPOSALS and not self._goal.wants(found.label, self.accepted):
            return Judgement(verdict_on(region, Decision.UNSURE))
        taken[index] = True
        return Judgement(self._accept(region, found.label, found), found)

    def _accept(self, region: Region, label: str, fitted_to: Mark | None = None) -> NewVerdict:
        if label not in self._label_ids:
            self._label_ids[label] = [self._client.label(label).id]
        circle = Circle(x=fitted_to.x, y=fitted_to.y, r=fitted_to.r) if fitted_to else None
        return verdict_on(region, Decision.ACCEPT, label_ids=self._label_ids[label], circle=circle)


def verdict_on(region: Region, decision: Decision, **fields: Any) -> NewVerdict:
    return NewVerdict(key=uuid.uuid4().hex, region_id=region.id, decision=decision, **fields)
