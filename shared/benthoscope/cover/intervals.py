"""95% intervals of shares: Clopper and Pearson's, at an effective number of points.

The method is that of Korn and Graubard (1998). Unlike a normal interval it holds for rare labels,
and stays between 0 and 1.
"""

from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Floats, Ints

_QUANTILE = 0.975
# A sample that shows no error of some kind may easily have missed three (the rule of three).
UNSEEN_ERRORS = 3
_TINY = 1e-12


class Bounds(NamedTuple):
    low: Floats
    high: Floats

    def within(self, other: "Bounds") -> "Bounds":
        return Bounds(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    def around(self, other: "Bounds") -> "Bounds":
        return Bounds(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def margin(self, shares: Floats) -> float:
        """Return how far the longest side of any interval reaches."""
        return float(np.maximum(shares - self.low, self.high - shares).max(initial=0))


def effective_size(shares: Floats, variances: Floats, step: Floats) -> Floats:
    """Return how many independent points would give shares these variances.

    `step` is what one more error in the sample would add to a share.
    """
    unseen = UNSEEN_ERRORS * np.maximum(step, _TINY)
    return np.asarray((shares * (1 - shares) + unseen) / (variances + unseen * step + _TINY**1.5))


def for_few_units(units: Ints | int) -> Floats:
    """Return the factor on an effective size whose variance comes from so few units."""
    student = scipy.special.stdtrit(np.maximum(np.subtract(units, 1), 1), _QUANTILE)
    return np.asarray((scipy.special.ndtri(_QUANTILE) / student) ** 2)


def bounds(shares: Floats, sizes: Floats, slack: Floats | float = 0) -> Bounds:
    """Return intervals that hold for any estimate within `slack` of the shares."""
    sizes = np.minimum(sizes, 1e9)  # beyond which the quantiles take long, and equal the shares
    least, most = np.maximum(shares - slack, 0), np.minimum(shares + slack, 1)
    low = _lowest(least * sizes, (1 - least) * sizes)
    high = 1 - _lowest((1 - most) * sizes, most * sizes)
    return Bounds(np.minimum(low, least), np.maximum(high, most))


def _lowest(hits: Floats, others: Floats) -> Floats:
    return np.asarray(scipy.special.betaincinv(np.maximum(hits, _TINY), others + 1, 1 - _QUANTILE))
