"""Intervals for a model's figures, from resampling blocks of images.

Images that may overlap form one block. All models are given the same resamples, so that the
difference between two has an interval of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy

from benthoscope.arrays import Floats

RESAMPLES = 1000
# Fewer blocks say too little of how images differ.
FEWEST_BLOCKS = 5
_Z = 1.959964
_ROUNDING = 1e-9


class Bounded(NamedTuple):
    """A figure with its 95% interval, which is None if it rests on too few blocks."""

    value: float
    low: float | None
    high: float | None


def block_weights(blocks: int, seed: int = 0) -> Floats:
    """Return how often each block is drawn, as (blocks, 1 + RESAMPLES). The first column is 1."""
    drawn = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.column_stack([np.ones(blocks), drawn.T])


@dataclass(frozen=True)
class Resampled:
    """A share between 0 and 1, as measured and in each resample."""

    values: Floats  # by the columns of `block_weights`. NaN where a resample has nothing to count.
    blocks: int  # that hold any of the animals
    # How far the interval reaches at least. If every animal was found, all resamples agree, and
    # would promise that none is ever missed.
    least_below: float = 0
    least_above: float = 0

    @classmethod
    def of(cls, values: Floats, blocks: int, trials: float) -> Self:
        """Make one whose interval is no narrower than Wilson's for so many independent trials."""
        share, pull = float(values[0]), _Z**2 / trials
        middle = (share + pull / 2) / (1 + pull)
        reach = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
        return cls(values, blocks, share - middle + reach, middle + reach - share)

    @classmethod
    def mean(cls, shares: Sequence[Self], blocks: int) -> Self:
        values = np.array([share.values for share in shares])
        return cls(
            ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0)),
            blocks,
            math.hypot(*(share.least_below for share in shares)) / len(shares),
            math.hypot(*(share.least_above for share in shares)) / len(shares),
        )

    @property
    def value(self) -> float:
        return float(self.values[0])

    def bounded(self) -> Bounded:
        value, low, high = _percentiles(self.values, self.blocks)
        if low is None or high is None:
            return Bounded(value, None, None)
        low, high = min(low, value - self.least_below), max(high, value + self.least_above)
        return Bounded(value, max(low, 0), min(high, 1))

    def minus(self, other: "Resampled") -> Bounded:
        """Return the difference from another model's share on the same resamples.

        It is no surer than the two shares allow, as in Newcombe's interval for paired shares.
        """
        value, low, high = _percentiles(self.values - other.values, self.blocks)
        if low is None or high is None:
            return Bounded(value, None, None)
        alike = _correlation(self.values, other.values)

        def reach(a: float, b: float) -> float:
            return math.sqrt(max(a**2 + b**2 - 2 * alike * a * b, 0))

        low = min(low, value - reach(self.least_below, other.least_above))
        high = max(high, value + reach(self.least_above, other.least_below))
        return Bounded(value, max(low, -1), min(high, 1))


def _correlation(a: Floats, b: Floats) -> float:
    """Return 0 if either is the same in every resample."""
    both = np.array([a, b])[:, np.isfinite(a + b)]
    return float(np.corrcoef(both)[0, 1]) if both.std(axis=1).min() > _ROUNDING else 0


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, with NaN where there is nothing to divide by."""
    shares: Floats = np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    return shares


def _percentiles(values: Floats, blocks: int) -> Bounded:
    value = float(values[0])
    if blocks < FEWEST_BLOCKS:
        return Bounded(value, None, None)
    # Plain percentiles are too close for few blocks. These lie as far out as Student's t does.
    reach = scipy.special.stdtrit(blocks - 1, 0.975) * math.sqrt(blocks / (blocks - 1))
    tail = float(scipy.special.ndtr(-reach))
    low, high = np.nanquantile(values, [tail, 1 - tail]).tolist()
    return Bounded(value, min(low, value), max(high, value))
