"""From an item's answers to probabilities that can be believed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.triage.answers import Answers
from benthoscope.triage.difficulty import Difficulty
from benthoscope.triage.skills import Skills

_PROBABILITIES_AT_ONCE = 2_000_000
# Known items check the results that are at least this likely. What has been assumed of those counts
# as much as so many known items.
_CLEAR, _PRIOR_ITEMS = 0.935, 30


@dataclass(frozen=True)
class Weighing:
    """Averages over the skills that the agents may have, and allows for hard items."""

    skills: Skills
    difficulty: Difficulty

    @cached_property
    def _repeats(self) -> Floats:
        return self.difficulty.repeats(self.skills.look_alikes)

    def all_items(self, answers: Answers, weights: Floats) -> Floats:
        """Return (items, classes). `weights` has each answer's share of a vote."""
        pairs, votes = answers.by_pair(weights)
        shape = self.skills.prevalence.shape
        evidence = self.skills.evidence(*pairs).reshape(-1, shape[0] * shape[1])
        discount = self.difficulty.discount(
            answers.items, answers.agents, weights, answers.item_count
        )
        tally, probabilities = (
            answers.tally(weights),
            np.empty((answers.item_count, answers.class_count)),
        )
        step = _PROBABILITIES_AT_ONCE // evidence.shape[1]
        for start in range(0, answers.item_count, step):
            some = slice(start, start + step)
            own = (votes[some] @ evidence).reshape(-1, *shape)
            probabilities[some] = self._probabilities(own, tally[some], discount[some])
        return probabilities

    def checked(self, answers: Answers, weights: Floats) -> "Weighing":
        """Raise the share of misleading items, if the answers on known items miss too often.

        Nothing else can show a mistake that all agents share.
        """
        is_checked = (answers.known >= 0) & (
            np.bincount(answers.items, None, answers.item_count) > 1
        )
        if not is_checked.any():
            return self
        known = answers.on(is_checked)
        probabilities = self.all_items(known, weights[is_checked[answers.items]])
        is_clear = probabilities.max(axis=1) >= _CLEAR
        if known.is_machine is not None:
            # An expert rules where a person objects, so those items are no fair sample.
            objects = ~known.is_machine[known.agents] & (
                known.labels != probabilities.argmax(axis=1)[known.items]
            )
            is_clear[known.items[objects]] = False
        excess = (probabilities.max(axis=1) - (probabilities.argmax(axis=1) == known.known))[
            is_clear
        ].sum()
        misleading = self.difficulty.misleading + max(excess, 0) / (is_clear.sum() + _PRIOR_ITEMS)
        return replace(self, difficulty=replace(self.difficulty, misleading=min(misleading, 0.5)))

    def one_item(self, agents: Ints, labels: Ints, weights: Floats) -> Floats:
        """Return the chance of each class, without the cost of sparse matrices."""
        evidence = (self.skills.evidence(agents, labels) * weights[:, None, None]).sum(axis=0)
        discount = self.difficulty.discount(np.zeros_like(agents), agents, weights, 1)
        tally = np.bincount(labels, weights, evidence.shape[1])
        return np.asarray(self._probabilities(evidence[None], tally[None], discount)[0])

    def _probabilities(self, evidence: Floats, tally: Floats, discount: Floats) -> Floats:
        """`evidence` is (items, draws, classes), and `tally` has the votes for each class."""
        evidence = evidence + (np.maximum(tally - 1, 0) @ self._repeats.T)[:, None, :]
        logits = (evidence + np.log(self.skills.prevalence)) / discount[:, None, None]
        odds = np.exp(logits - logits.max(axis=2, keepdims=True))
        probabilities = (odds / odds.sum(axis=2, keepdims=True)).mean(axis=1)
        # A misleading item is truly one of the classes that look like the one it seems to be.
        instead = probabilities @ self.skills.look_alikes
        return np.asarray(probabilities + self.difficulty.misleading * (instead - probabilities))


def led_by(labels: Ints, probabilities: Floats) -> Floats:
    """Make each item's label its likeliest class. Where another is ahead, the two are level."""
    items, ahead = np.arange(len(labels)), probabilities.argmax(axis=1)
    level = (probabilities[items, ahead] + probabilities[items, labels]) / 2
    probabilities[items, ahead] = level - 1e-9
    probabilities[items, labels] = level
    return probabilities
