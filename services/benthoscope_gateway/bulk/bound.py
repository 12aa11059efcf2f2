"""How many of the candidates that nobody has looked at can be wrong.

A check walks down the candidates, best first, and draws each for a look by the toss of a coin. Give
a wrong candidate the factor exp(stake) if it is not drawn, and a factor below 1 if it is, so that
its expected factor is 1. The running product is then a martingale, whatever the candidates are. By
Ville's inequality, it stays below 1 / (1 - confidence) along the whole walk with that confidence.

Solved for the wrong ones that were not drawn, this bounds them at every depth at once. So the walk
may stop anywhere, and a coin's chance may follow from earlier answers. Only the stake is fixed
beforehand.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints

# The share of wrong candidates that a reviewer is allowed to accept by mistake, in two looks.
_SLIPS = 0.02
# The rest of these constants bear only on how many looks a check takes, and never on its validity.
_STAKE_FACTOR = 1.3
_MOST_STAKE = 0.2
_MOST_STAKE_TIMES_POOL = 800  # keeps the sample of a huge pool to some 1,500
_RECENT_DRAWS = 100
# The chance of a draw, in multiples of the least that the stake allows: where nothing is wrong, and
# what is added where errors are as common as the precision permits.
_BASE, _SPREAD = 1.6, 0.4


@dataclass(frozen=True)
class Walk:
    """Parallel arrays, with a row for each candidate that has been passed, in that order."""

    chances: Floats  # with which it was drawn
    is_drawn: Bools
    is_wrong: Bools  # it was drawn, and was not found to be right
    is_acceptable: Bools  # it was not drawn, and still waits for an answer

    def first(self, length: int) -> "Walk":
        return Walk(*(values[:length] for values in vars(self).values()))


class Passed(NamedTuple):
    """The start of a walk that may be accepted."""

    length: int
    acceptable: int
    most_wrong: int


@dataclass(frozen=True)
class Terms:
    """What is fixed before the first coin is tossed."""

    precision: float
    confidence: float
    stake: float

    @classmethod
    def for_pool(cls, size: int, precision: float, confidence: float) -> Self:
        """Choose the stake. A higher one gives a tighter bound, and needs a denser sample."""
        balanced = _STAKE_FACTOR * math.sqrt(-math.log1p(-confidence) / ((1 - precision) * size))
        return cls(precision, confidence, min(balanced, _MOST_STAKE, _MOST_STAKE_TIMES_POOL / size))

    @property
    def margin(self) -> float:
        """How many may be wrong even if the sample has no error."""
        return -math.log1p(-self.confidence) / self.stake

    @property
    def _least_chance(self) -> float:
        """At this chance, one error in the sample would make the bound infinite."""
        return -math.expm1(-self.stake) / (1 - _SLIPS * math.exp(-self.stake))

    def can_pass(self, size: int) -> bool:
        """Return whether so many candidates are enough, if none of them is wrong."""
        return (1 - self.precision) * size * (1 - _BASE * self._least_chance) >= self.margin

    def most_wrong(self, walk: Walk) -> Ints:
        """Return, for each depth, the bound on the wrong ones so far that were not drawn."""
        chances, charges = walk.chances[walk.is_wrong], np.zeros(len(walk.chances))
        rest = 1 - (1 - chances) * math.exp(self.stake) - chances * _SLIPS
        charges[walk.is_wrong] = -np.log(rest / (chances * (1 - _SLIPS))) / self.stake
        return np.asarray(np.floor(self.margin + charges.cumsum()), np.intp)

    def passed(self, walk: Walk) -> Passed | None:
        """Return the longest start of the walk whose acceptable ones reach the precision."""
        passing = np.flatnonzero((self._spare(walk) >= 0) & walk.is_acceptable)
        if not len(passing):
            return None
        length = int(passing[-1]) + 1
        acceptable = int(walk.is_acceptable[:length].sum())
        return Passed(length, acceptable, int(self.most_wrong(walk)[length - 1]))

    def next_chance(self, walk: Walk) -> float:
        """Return the chance for the next stretch. Where errors are common, more are drawn."""
        errors = min(_recent_error_rate(walk) / (1 - self.precision), 2)
        return self._least_chance * (_BASE + _SPREAD * errors)

    def is_hopeless(self, walk: Walk) -> bool:
        """Return whether the bound is out of reach, and going on would take it further away."""
        if not len(walk.chances):
            return False
        is_behind = self._spare(walk)[-1] < -self.margin / 2
        return bool(is_behind and _recent_error_rate(walk) > 1.2 * (1 - self.precision))

    def _spare(self, walk: Walk) -> Floats:
        """Return, for each depth, how many more could be wrong without missing the precision."""
        # The small addition makes up for rounding, as in 1 - 0.9.
        allowed = (1 - self.precision) * walk.is_acceptable.cumsum() + 1e-9
        return np.asarray(allowed - self.most_wrong(walk))


def toss(chance: float, draws: int, rng: np.random.Generator) -> Bools:
    """Return which candidates of the next stretch are drawn. It ends with the last of `draws`."""
    drawn = rng.geometric(chance, draws).cumsum() - 1
    is_drawn = np.zeros(drawn[-1] + 1, bool)
    is_drawn[drawn] = True
    return is_drawn


def _recent_error_rate(walk: Walk) -> float:
    return float(walk.is_wrong[walk.is_drawn][-_RECENT_DRAWS:].sum() / _RECENT_DRAWS)
