"""A survey's total from the machine's counts on all units, and an audit of a random sample.

It is the difference estimator of prediction-powered inference (Angelopoulos et al. 2023). Misses
are few and clumped, so a normal interval would be too short above. Misses and surplus each get a
gamma interval (Fay and Feuer 1997), and those are combined as by Zou and Donner (2008).
"""

import bisect
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from benthoscope.arrays import Floats, Ints

_QUANTILE = 0.975


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Coverage(NamedTuple):
    share: float  # of the intervals that hold the true total
    width_ratio: float | None  # of their mean width to that from the sample alone


def corrected_total(predicted: float, units: int, errors: Ints) -> Estimate:
    """`predicted` sums all units. `errors` has each audited unit's count less its prediction."""
    value = predicted + units * float(errors.mean())
    below, above = _margins(errors, len(errors), units)
    return Estimate(max(value, 0), max(value - below, 0), max(value + above, 0))


def recall(total: float, units: int, missed: Ints) -> Estimate:
    """`missed` has each audited unit's animals that had not been found."""
    misses = corrected_total(0, units, missed)
    found = max(total - misses.value, 0)
    value, high, low = (found / (found + each) if found else 0 for each in misses)
    return Estimate(value, low, high)


def units_needed(margin: float, units: int, errors: Ints) -> int:
    """For an interval of that half width, if further units turn out like these."""

    def is_enough(size: int) -> bool:
        return sum(_margins(errors, size, units)) <= 2 * margin

    return len(errors) + bisect.bisect_left(range(len(errors), units), True, key=is_enough)


def _margins(errors: Ints, size: int, units: int) -> tuple[float, float]:
    """Below and above the total, for a sample of `size` that has the moments of `errors`."""
    if size >= units:
        return 0, 0
    t = special.stdtrit(size - 1, _QUANTILE)
    misses, surplus = np.maximum(errors, 0), np.maximum(-errors, 0)
    less, more = _gamma_margins(misses, size, t)
    less_surplus, more_surplus = _gamma_margins(surplus, size, t)
    # A unit has misses or a surplus and never both, so the two sums err in opposite ways.
    joint = t * math.sqrt(2 * size * misses.mean() * surplus.mean())
    to_the_survey = math.sqrt(units * (units - size)) / size
    return (
        to_the_survey * math.hypot(less, more_surplus, joint),
        to_the_survey * math.hypot(more, less_surplus, joint),
    )


def _gamma_margins(counts: Ints, size: int, t: float) -> tuple[float, float]:
    """Of their sum. Even a sample without any leaves room for some."""
    total, tail = size * float(counts.mean()), special.ndtr(-t)
    clump = max(counts.var(ddof=1) / counts.mean(), 1) if total else 1
    low = clump * special.gammaincinv(total / clump, tail) if total else 0
    return total - low, clump * special.gammaincinv(total / clump + 1, 1 - tail) - total


def simulate_audits(predicted: Ints, true: Ints, size: int, audits: int, seed: int) -> Coverage:
    """With a simulated auditor who sees every animal. The comparison is Student's interval."""
    rng, units = np.random.default_rng(seed), len(true)
    samples = np.array([rng.permutation(units)[:size] for _ in range(audits)])
    estimates: Floats = np.array(
        [corrected_total(float(predicted.sum()), units, (true - predicted)[s]) for s in samples]
    )
    _, lows, highs = estimates.T
    share = float(np.mean((lows <= true.sum() + 1e-6) & (true.sum() - 1e-6 <= highs)))
    if size >= units:
        return Coverage(share, None)
    spread = true[samples].std(axis=1, ddof=1).mean() * math.sqrt(units * (units - size) / size)
    alone = 2 * special.stdtrit(size - 1, _QUANTILE) * spread
    return Coverage(share, float((highs - lows).mean() / alone) if alone else None)
