"""Estimates how many animals are still to be found, and so the share that has been."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from benthoscope.api.progress import ShareFound
from benthoscope.arrays import Floats, Ints
from benthoscope_gateway.review.continuous.chances import Curve, Signs

# The curve is carried beyond the scores that she has answered, and early on far beyond. That adds
# doubt to the number of animals left. These are standard deviations of its logarithm.
_LEAST_DOUBT, _MOST_DOUBT = 0.25, 0.55
_RANGE = 0.1, 0.9  # quantiles
# Before any evidence, a search is taken to miss one animal for each ten that it finds.
_PRIOR_MISSED, _PRIOR_FOUND = 1, 10


class Waiting(NamedTuple):
    """The regions that may still turn out to be animals."""

    signs: Signs
    label_ids: Ints  # as predicted, or 0
    weights: Floats  # how many regions each stands for


class Agreement(NamedTuple):
    """The animals that she has found since the detector was trained, less her likely slips."""

    found: float
    # For Stage I and for the detector before: how many of them lie on images that it has searched,
    # and how many of those it has missed.
    earlier_searches: Sequence[tuple[float, float]]


def animals_left(waiting: Waiting, chances: Floats, agreement: Agreement) -> Floats:
    """Add the animals that the detector has missed to those that are expected in its queue.

    An earlier search missed some of this one's finds. This one is taken to miss as large a share of
    the animals that it has not been taught, as in the Lincoln-Petersen estimate. Stage I misses
    more than a detector, and two detectors miss much the same, so the truth lies between the two.
    The proposals that it has passed over are among its misses. `chances` has a column a curve.
    """
    odds = [
        (missed + _PRIOR_MISSED) / (comparable - missed + _PRIOR_FOUND)
        for comparable, missed in agreement.earlier_searches or [(0, 0)]
    ]
    is_candidate, was_rejected = waiting.signs.scores > 0, waiting.signs.was_rejected
    unanswered, overlooked, passed_over = (
        (waiting.weights * which) @ chances
        for which in (is_candidate & ~was_rejected, is_candidate & was_rejected, ~is_candidate)
    )
    missed = (agreement.found + unanswered) * geometric_mean(odds)
    return np.asarray(unanswered + overlooked + np.maximum(passed_over, missed))


def share_found(
    found: int, curve: Curve, waiting: Waiting, agreement: Agreement, searched_share: float
) -> ShareFound:
    """The searched images are a random sample, so the others hold as many animals each."""
    plausible = animals_left(waiting, curve.plausible_chances(waiting.signs), agreement)
    left = float(plausible.mean())
    doubt = np.clip(left / (found + left), _LEAST_DOUBT, _MOST_DOUBT)
    plausible *= np.random.default_rng(1).lognormal(0, doubt, len(plausible))
    fewest, most = np.quantile(plausible, _RANGE).tolist()
    share, low, high = (
        round(searched_share * found / (found + each), 3)
        for each in (left, max(most, left), min(fewest, left))
    )
    return ShareFound(share=share, low=low, high=high)


def left_by_label(curve: Curve, waiting: Waiting, agreement: Agreement) -> dict[int, float]:
    """Share out all the animals left as the predicted labels do those in the queue."""
    chances = curve.plausible_chances(waiting.signs).mean(axis=1)
    expected, is_candidate = waiting.weights * chances, waiting.signs.scores > 0
    scale = float(animals_left(waiting, chances, agreement)) / max(expected[is_candidate].sum(), 1)
    label_ids, groups = np.unique(waiting.label_ids[is_candidate], return_inverse=True)
    sums = scale * np.bincount(groups, expected[is_candidate])
    return dict(zip(label_ids.tolist(), sums.tolist(), strict=True))
