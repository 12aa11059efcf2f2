"""A simulated reviewer who works as people do: fast, with slips, and with no memory of animals."""

import random
from collections.abc import Mapping, Sequence

import numpy as np

from benthoscope.api.client import Client
from benthoscope.api.progress import Advice
from benthoscope.api.review import Decision, Region, RejectKind, ReviewStage
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope_cli.simulation.reviewer import PAGE, Judgement, SimulatedReviewer, verdict_on

_OVERLOOKED, _ACCEPTED_BY_MISTAKE = 0.05, 0.01
_MOST_FITS = 60


class HastyReviewer(SimulatedReviewer):
    """It accepts any animal that its patch does not show as annotated, and follows the advice."""

    def __init__(self, client: Client, truth: Mapping[str, Sequence[Mark]], seed: int) -> None:
        super().__init__(client, truth)
        self._random = random.Random(seed)
        self._last_label = ""

    def wants_samples(self, job_id: int) -> bool:
        return self._client.progress(job_id, ReviewStage.PROPOSALS).advice == Advice.TOO_FEW

    def review(self, job_id: int, round_number: int, stage: ReviewStage) -> None:
        super().review(job_id, round_number, stage)
        # Before the first training, the app asks for the circles of all that was accepted.
        if stage == ReviewStage.PROPOSALS:
            proposals = self._client.regions(job_id, stage)
            unfitted = [
                region
                for region in proposals
                if region.own and region.own.decision == Decision.ACCEPT and not region.own.circle
            ]
            self.fit(job_id, sorted(unfitted, key=lambda region: region.id), round_number, stage)

    def fits_left(self) -> int:
        return _MOST_FITS - self.corrections

    def _page_size(self, job_id: int, stage: ReviewStage, held: int) -> int:
        advice = self._client.progress(job_id, stage).advice
        return PAGE if advice in (Advice.KEEP_GOING, Advice.TOO_FEW) else 0

    def _judge(self, region: Region, stage: ReviewStage) -> Judgement:
        if region.filename not in self._truth:
            return Judgement(verdict_on(region, Decision.UNSURE))
        objects, luck = self._truth[region.filename], self._random.random()
        animals = as_array(objects)
        is_ringed = np.isin(
            range(len(objects)), match_greedily(as_array(region.annotations), animals)
        )
        (index,) = match_greedily(as_array([region]), animals, is_ringed)
        if index >= 0 and luck >= _OVERLOOKED:
            animal, taken = objects[index], self._taken[region.filename]
            is_new, taken[index], self._last_label = not taken[index], True, animal.label
            return Judgement(self._accept(region, animal.label), animal if is_new else None)
        if index < 0 and luck < _ACCEPTED_BY_MISTAKE:
            return Judgement(self._accept(region, self._last_label))
        return Judgement(verdict_on(region, Decision.REJECT, reject_kind=RejectKind.LEFT_ON_PAGE))
