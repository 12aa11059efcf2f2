"""A survey's total from the machine's counts on all units, and an audit of a random sample.

It is the difference estimator of prediction-powered inference (Angelopoulos et al. 2023). Misses
are few and clumped, so a normal interval would be too short above. Misses and surplus each get a
gamma interval (Fay and Feuer 1997), and those are combined as by Zou and Donner (2008).

Small units may be drawn less often than large ones, by sequential Poisson sampling (Ohlsson 1998).
Their errors are then multiplied by `expansions`.
"""

import bisect
import math
from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Floats, Ints

QUANTILE = 0.975
_ROUNDING = 1e-9
# It bounds how many misses one in a sliver can stand for.
_LEAST_WEIGHT = 0.2


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Coverage(NamedTuple):
    share: float  # of the intervals that hold the true total
    width_ratio: float | None  # of their mean width to that from the sample alone


class FrozenCounts(NamedTuple):
    """The machine's counts on all units."""

    units: int
    total: float
    sd: float  # between units
    most_unreviewed: float = 0  # the most unreviewed candidates that any one unit counts


def weight_of_share(share: float) -> float:
    """Return how likely a part of a frame is to be drawn, against a whole frame.

    If misses are spread at random, the square root gives the narrowest interval (Neyman 1934).
    """
    return max(math.sqrt(share), _LEAST_WEIGHT)


def random_order(weights: Floats, rng: np.random.Generator) -> Ints:
    """Return an order whose first few hold each unit with a chance that follows its weight."""
    return np.argsort(rng.random(len(weights)) / weights)


def expansions(weights: Floats, drawn: Floats) -> Floats:
    """Return how many times less likely each drawn unit was to be drawn than the average one.

    `weights` are those of all units, and `drawn` those of the sample.
    """
    size, heaviest_first = len(drawn), np.sort(weights)[::-1]
    # No chance exceeds 1, so the heaviest units may be certain, and the others share the rest.
    factors = (size - np.arange(size)) / heaviest_first[::-1].cumsum()[::-1][:size]
    certain = np.argmax(factors * heaviest_first[:size] <= 1 + _ROUNDING)
    return np.asarray(size / len(weights) / np.minimum(factors[certain] * drawn, 1))


def corrected_total(frozen: FrozenCounts, errors: Floats) -> Estimate:
    """Estimate the survey's total. `errors` has each audited unit's count less its frozen one."""
    value = frozen.total + frozen.units * float(errors.mean())
    below, above = _margins(frozen, errors, len(errors))
    return Estimate(max(value, 0), max(value - below, 0), max(value + above, 0))


def recall(
    frozen: FrozenCounts, found: float, missed: Ints, expansion: Floats | float = 1.0
) -> Estimate:
    """Estimate the share of the animals that were found.

    `found` is the number that were rightly found. `missed` has each audited unit's other animals.
    """
    estimate = corrected_total(frozen._replace(total=0), missed * np.asarray(expansion, float))
    # The survey has at least the misses that the audit has seen.
    misses = (max(each, float(missed.sum())) for each in estimate)
    value, high, low = (found / (found + each) if found else 0 for each in misses)
    return Estimate(value, low, high)


def units_needed(frozen: FrozenCounts, errors: Floats, margin: float) -> int:
    """Return the sample size that gives this margin on both sides, if more units are like these."""

    def is_enough(size: int) -> bool:
        return max(_margins(frozen, errors, size)) <= margin

    return len(errors) + bisect.bisect_left(range(len(errors), frozen.units), True, key=is_enough)


def _margins(frozen: FrozenCounts, errors: Floats, size: int) -> tuple[float, float]:
    """Return the margins below and above the total, for `size` units with errors like these."""
    if size >= frozen.units:
        return 0, 0
    misses, surplus = np.maximum(errors, 0), np.maximum(-errors, 0)
    # A sample may hold none of the worst units. One may miss as many as units differ by.
    less, more = _gamma_margins(misses, size, frozen.sd)
    # And all that nobody has reviewed in one may be false, as in a cloud of sediment.
    less_surplus, more_surplus = _gamma_margins(surplus, size, frozen.most_unreviewed)
    # A unit has misses or a surplus and never both, so the two sums err in opposite ways.
    joint = scipy.special.ndtri(QUANTILE) * math.sqrt(2 * size * misses.mean() * surplus.mean())
    to_the_survey = math.sqrt(frozen.units * (frozen.units - size)) / size
    return (
        to_the_survey * math.hypot(less, more_surplus, joint),
        to_the_survey * math.hypot(more, less_surplus, joint),
    )


def _gamma_margins(counts: Floats, size: int, unseen: float) -> tuple[float, float]:
    """Return the margins of a sum. The upper one allows for one more clump of at least `unseen`."""
    total = size * float(counts.mean())
    clump = max(counts.var(ddof=1) / counts.mean(), 1) if total else 1
    variance, more = total * clump, max(clump, unseen)
    low = gamma_quantile(total, variance, 1 - QUANTILE) if total else 0
    return total - low, gamma_quantile(total + more, variance + more**2, QUANTILE) - total


def gamma_quantile(mean: float, variance: float, share: float) -> float:
    return float(variance / mean * scipy.special.gammaincinv(mean**2 / variance, share))


def simulate_audits(
    found: Ints,
    likely: Ints,
    true: Ints,
    size: int,
    audits: int,
    seed: int,
    weights: Floats | None = None,
) -> Coverage:
    """Repeat an audit by a simulated auditor who sees every animal, and judge the intervals.

    Their width is compared with that of Student's interval from the sample alone. `weights`
    are those of the random order, if they differ.
    """
    rng, units, predicted = np.random.default_rng(seed), len(true), found + likely
    weights = np.ones(units) if weights is None else weights
    samples = np.array([random_order(weights, rng)[:size] for _ in range(audits)])
    factors = np.array([expansions(weights, weights[sample]) for sample in samples])
    frozen, errors = (
        FrozenCounts(units, predicted.sum(), predicted.std(), likely.max()),
        true - predicted,
    )
    estimates = np.array([corrected_total(frozen, own) for own in errors[samples] * factors])
    _, lows, highs = estimates.T
    share = float(np.mean((lows <= true.sum() + 1e-6) & (true.sum() - 1e-6 <= highs)))
    if size >= units:
        return Coverage(share, None)
    spread = (true[samples] * factors).std(axis=1, ddof=1).mean() * math.sqrt(
        units * (units - size) / size
    )
    alone = 2 * scipy.special.stdtrit(size - 1, QUANTILE) * spread
    return Coverage(share, float((highs - lows).mean() / alone) if alone else None)
