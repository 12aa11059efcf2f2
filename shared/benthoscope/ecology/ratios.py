"""Densities and means over transects of unequal size, with the transect as the unit.

The figure is the ratio of two sums, such as animals over area. Its variance is the jackknife's,
which leaves out one transect at a time, and so stays honest when one transect is most of the area.

Counts are skewed: a few transects that all miss the rich patches give a low figure and a small
spread at once. So a density has a gamma interval (Fay and Feuer 1997), which reaches further up
than down. Its variance is first widened by Student's t, as by Korn and Graubard (1998).
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from benthoscope.arrays import Floats
from benthoscope.ecology.estimation import QUANTILE, Estimate, gamma_quantile


def density_interval(
    counts: Floats, areas: Floats, clump: float = 1, weight: float = 1
) -> Estimate:
    """Estimate a density from two or more transects.

    The upper limit allows for one more patch as rich as the richest transect's surplus, and at
    least for one more `clump` of animals, so that none found is not none there.
    `weight` is how many of the `counts` stand for one animal that has been seen.
    """
    area, total = float(areas.sum()), float(counts.sum())
    widening = _widening(areas)
    # Transects cannot be more alike than animals that are scattered at random make them.
    variance = max(_variance(counts, areas) * area**2 * widening, total * weight)
    richest = float((counts - areas * total / area).max())
    more = max(variance / total if total else widening, clump * weight, richest)
    low = gamma_quantile(total, variance, 1 - QUANTILE) if total else 0
    high = gamma_quantile(total + more, variance + more**2, QUANTILE)
    return Estimate(total / area, low / area, high / area)


def mean_interval(by_transect: Iterable[Floats]) -> Estimate:
    """Estimate the mean of positive values, such as lengths, from two or more transects."""
    values = [*by_transect]
    sums, sizes = np.array([own.sum() for own in values]), np.array([*map(len, values)], float)
    mean = float(sums.sum() / sizes.sum())
    of_animals = float(np.concatenate(values).var(ddof=1) / sizes.sum())
    variance = max(_variance(sums, sizes) * _widening(sizes), of_animals)
    if not variance:
        return Estimate(mean, mean, mean)
    high = gamma_quantile(mean + variance / mean, variance + (variance / mean) ** 2, QUANTILE)
    return Estimate(mean, gamma_quantile(mean, variance, 1 - QUANTILE), high)


def with_errors(estimate: Estimate, others: Iterable[Estimate]) -> Estimate:
    """Add the errors of independent parts of the figure, side by side (Zou and Donner 2008)."""
    parts = [estimate, *others]
    below = math.hypot(*(each.value - each.low for each in parts))
    above = math.hypot(*(each.high - each.value for each in parts))
    return Estimate(estimate.value, max(estimate.value - below, 0), estimate.value + above)


def _variance(sums: Floats, sizes: Floats) -> float:
    size, units = sizes.sum(), len(sizes)
    shifts = (sums - sizes * sums.sum() / size) / (size - sizes)
    return float((units - 1) / units * (shifts**2).sum())


def _widening(sizes: Floats) -> float:
    """Return the factor on a variance from so few units. Unequal ones count as fewer."""
    degrees = max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 1)
    return float(scipy.special.stdtrit(degrees, QUANTILE) / scipy.special.ndtri(QUANTILE)) ** 2
