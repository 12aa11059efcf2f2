"""Keeps regions that may show one animal off one page of the queue."""

from collections.abc import Iterable

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.duplicates import Places, fit, in_view
from benthoscope.geometry.same_animal import ON_ANNOTATION


class Spacing:
    """Tracks which rows should wait for the answers on the rows that have been taken.

    A row that waits loses nothing. When its turn comes, its patch shows whether the animal has
    been annotated meanwhile.
    """

    def __init__(self, places: Places, sides: Floats, held: Ints, keep_order: bool = False) -> None:
        """With `keep_order`, a row waits only if it lies on the same animal as a taken one."""
        self._places, self._sides, self._keep_order = places, sides, keep_order
        # A row is crowded if its patch shows a taken row, or the other way round.
        self.is_crowded: Bools = np.zeros(len(places), bool)
        self._is_on_taken_animal: Bools = np.zeros(len(places), bool)
        for row in held.tolist():
            self._take(row)

    @classmethod
    def far_apart(cls, count: int) -> "Spacing":
        """Return a spacing in which no row waits for another."""
        places = Places(np.arange(count), np.ones((count, 3)), np.zeros(count, bool))
        return cls(places, np.ones(count), np.array([], np.intp))

    def pick(self, rows: Iterable[int], count: int, crowded_too: bool = False) -> Ints:
        """Take the first rows that need not wait."""
        waits = self._is_on_taken_animal if crowded_too or self._keep_order else self.is_crowded
        picked: list[int] = []
        for row in rows:
            if len(picked) >= count:
                break
            if not waits[row]:
                picked.append(row)
                self._take(row)
        return np.array(picked, np.intp)

    def _take(self, row: int) -> None:
        near = np.flatnonzero(self._places.image_ids == self._places.image_ids[row])
        own, side = self._places[row : row + 1], self._sides[row : row + 1]
        others = self._places[near]
        is_same = fit(ON_ANNOTATION, own, others)
        is_seen = in_view(own, side, others) | in_view(others, self._sides[near], own)
        self._is_on_taken_animal[near[is_same]] = True
        self.is_crowded[near[is_same | is_seen]] = True
