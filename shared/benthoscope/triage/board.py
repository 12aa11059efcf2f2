"""All that a policy knows: the answers so far, who holds what, and how fast each agent is."""

import numpy as np

from benthoscope.arrays import Bools, Floats
from benthoscope.triage.answers import Answers
from benthoscope.triage.fusion import fuse

UNASKED, HELD = -1, -2


class Board:
    def __init__(self, item_count: int, class_count: int, is_machine: Bools) -> None:
        self.class_count, self.is_machine = class_count, is_machine
        # (agents, items): a label, or one of the two marks above.
        self.cells = np.full((len(is_machine), item_count), UNASKED, np.int16)
        self.known = np.full(item_count, -1)
        self.answer_counts, self._seconds = np.zeros((2, len(is_machine)))
        self.estimate()

    @property
    def paces(self) -> Floats:
        """Seconds an answer. Infinite for one who has given none yet."""
        return np.where(
            self.answer_counts, self._seconds / np.maximum(self.answer_counts, 1), np.inf
        )

    def record(self, agent: int, item: int, label: int, seconds: float) -> None:
        """The item's chances follow at once, by what is known of the agent so far."""
        self.cells[agent, item] = label
        self.answer_counts[agent] += 1
        self.item_answers[item] += 1
        self._seconds[agent] += max(seconds, 1e-6)
        chances = self.fusion.chances[item]
        chances *= self.fusion.confusion[agent, :, label]
        chances /= chances.sum()

    def estimate(self) -> None:
        """Learns the agents anew, from all answers."""
        agents, items = np.nonzero(self.cells >= 0)
        labels = self.cells[agents, items]
        self.item_answers = np.bincount(items, minlength=len(self.known))
        self.fusion = fuse(
            Answers(
                items,
                agents,
                labels,
                self.class_count,
                len(self.cells),
                self.is_machine,
                self.known,
            )
        )
