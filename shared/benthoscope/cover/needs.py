"""How much more work a precision needs, if what comes is like what has been seen.

A precision is how far the longer side of any label's interval may reach, as a share of 1.
"""

import bisect
from typing import NamedTuple

import numpy as np

from benthoscope.cover.estimation import Cover, CoverEstimator
from benthoscope.cover.intervals import bounds, for_few_units

_MOST_UNITS = 10**9
# Labelling a point is worth a mention if it lets so many labelled ones into the sample.
_WORTHWHILE_GAIN = 0.2


class NextPoints(NamedTuple):
    to_label: int  # the unlabelled points of the lowest ranks
    joining: int  # the labelled points that wait behind them, and then join the sample


def next_points(estimator: CoverEstimator, least_sample: int = 0) -> NextPoints:
    """Return the work that brings the waiting points in, and gives a sample of some size.

    Labelled points that lie far apart, as chosen ones do, are not worth working towards.
    """
    is_labelled = estimator.points.is_labelled[~estimator.points.is_prior]
    # For each number of points that she may label next, from 0, the size of the whole run.
    runs = np.append(np.flatnonzero(~is_labelled), len(is_labelled))
    to_label = np.arange(len(runs))
    joining = np.maximum(runs - to_label - len(estimator.sample.labelled), 0)
    is_enough = runs >= min(least_sample, len(is_labelled))
    best = np.where(is_enough, joining - _WORTHWHILE_GAIN * to_label, -np.inf).argmax()
    return NextPoints(int(best), int(joining[best]))


def more_points(estimator: CoverEstimator, whole: Cover, precision: float) -> int:
    """Return how many more points of the sample must be labelled, for the labelling intervals."""
    if whole.labelling.margin(whole.shares) <= precision:
        return 0
    is_missing = ~estimator.points.is_labelled[~estimator.points.is_prior]
    count, sampled = len(is_missing), len(estimator.sample.labelled)
    if not estimator.has_sample:
        return int(is_missing.sum())

    def is_enough(size: int) -> bool:
        gain = (1 / sampled - 1 / count) / (1 / size - 1 / count)
        sizes, half_a_point = gain * whole.labelling_sizes, 0.5 / len(estimator.points.images)
        return bounds(whole.shares, sizes, half_a_point).margin(whole.shares) <= precision

    first = sampled + len(estimator.sample.gaps)
    size = first + bisect.bisect_left(range(first, count), True, key=is_enough)
    return max(int(is_missing[:size].sum()), 1)


def more_units(whole: Cover, precision: float) -> int | None:
    """Return how many more images or transects the total intervals need. One cannot tell."""
    units = int(whole.units[0])
    if units < 2:
        return None
    if whole.total.margin(whole.shares) <= precision:
        return 0

    def is_enough(size: int) -> bool:
        gain = size / units * for_few_units(size) / for_few_units(units)
        sizes = np.asarray(gain * whole.total_sizes)
        return bounds(whole.shares, sizes).margin(whole.shares) <= precision

    return 1 + bisect.bisect_left(range(units + 1, _MOST_UNITS), True, key=is_enough)
