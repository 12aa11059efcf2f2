"""Densities and means over transects of unequal size, with the transect as the unit.

Counts are skewed: a few transects that all miss the rich patches give a low figure and a small
spread at once. So a density has a gamma interval (Fay and Feuer 1997), which reaches further up
than down, and its variance has a part for the patches that so few transects may not show.

Student's t would do that job badly. It multiplies whatever spread a few counts happen to have, so
one more animal on the poorest transect would lower the upper limit.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import scipy

from benthoscope.arrays import Floats
from benthoscope.ecology.estimation import QUANTILE, Estimate, gamma_quantile

FEWEST_FOR_A_MEAN = 3  # transects. With two, Student's t is 12.7 and the limits are erratic.
# Animals are taken to come in pairs. The limits for scattered ones are too narrow for rare taxa.
_CLUMP = 2
# The lower limit of a count of one. At worst, all that were found are one patch.
_LEAST_SHARE = -math.log(QUANTILE)


def density_interval(
    counts: Floats, areas: Floats, weight: float = 1, is_selected: bool = False
) -> Estimate:
    """Estimate a density from two or more transects. One more animal never lowers the upper limit.

    `weight` is how many of the `counts` stand for one animal that has been seen. A figure that
    is given only where enough were seen `is_selected`, and tends to be a lucky one for a rare
    taxon. Its lower limit takes one clump away.
    """
    area, total, largest = float(areas.sum()), float(counts.sum()), float(areas.max())
    clump = _CLUMP * weight
    variance = float(((counts - areas * total / area) ** 2).sum()) + clump * total
    # What one more transect would add to the estimate if it were twice as rich as the mean.
    patch = total * largest / (area + largest)
    fewest = total - clump * is_selected
    low = _LEAST_SHARE * total
    if fewest > 0:
        low = max(gamma_quantile(fewest, min(variance + patch**2, total**2), 1 - QUANTILE), low)
    high = gamma_quantile(total + clump, variance + (2 * patch) ** 2 + clump**2, QUANTILE)
    return Estimate(total / area, low / area, high / area)


def mean_interval(by_transect: Sequence[Floats]) -> Estimate:
    """Estimate the mean of positive values, such as lengths, on a logarithmic scale.

    The jackknife leaves out one transect at a time, so it holds when one has most of the values.
    """
    sums = np.array([own.sum() for own in by_transect])
    sizes, units = np.array([*map(len, by_transect)]), len(by_transect)
    mean = float(sums.sum() / sizes.sum())
    shifts = (sums - sizes * mean) / (sizes.sum() - sizes)
    between = math.sqrt((units - 1) / units * (shifts**2).sum())
    of_animals = np.concatenate(by_transect).std(ddof=1) / math.sqrt(sizes.sum())
    margin = max(
        scipy.special.stdtrit(units - 1, QUANTILE) * between,
        scipy.special.ndtri(QUANTILE) * of_animals,
    )
    factor = math.exp(margin / mean) if margin else 1
    return Estimate(mean, mean / factor, mean * factor)


def with_errors(estimate: Estimate, others: Iterable[Estimate]) -> Estimate:
    """Add the errors of independent parts of the figure, side by side (Zou and Donner 2008)."""
    parts, value = [estimate, *others], estimate.value
    below = math.hypot(*(each.value - each.low for each in parts))
    above = math.hypot(*(each.high - each.value for each in parts))
    return Estimate(value, max(value - below, _LEAST_SHARE * value), value + above)
