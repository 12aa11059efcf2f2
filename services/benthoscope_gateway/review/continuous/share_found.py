"""Estimates how many animals are still to be found, and so the share that has been."""

from typing import NamedTuple

import numpy as np

from benthoscope.api.progress import ShareFound
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope_gateway.review.continuous.chances import Chances

# The curve is carried far beyond the scores that she has answered. Experience puts this further
# doubt on the number of animals left, as the standard deviation of its logarithm.
_DOUBT = 0.25
_RANGE = 0.1, 0.9  # quantiles


class Waiting(NamedTuple):
    """The regions that may still turn out to be animals, in groups of equal ones."""

    scores: Floats
    was_rejected: Bools
    label_ids: Ints  # as predicted, or 0
    counts: Ints


class Agreement(NamedTuple):
    """The animals that she has found since the detector was trained."""

    found: int
    comparable: int  # on images that the search before had been through too
    missed_before: int  # of those


def animals_left(in_queue: Floats, agreement: Agreement) -> Floats:
    """Add the animals that the detector has missed to those that are expected in its queue.

    The search before missed some of this one's finds. This one is taken to miss as large a share
    of the animals that it has not been taught, as in the Lincoln-Petersen estimate.
    """
    missed_for_each = (agreement.missed_before + 1) / (
        agreement.comparable - agreement.missed_before + 10
    )
    return in_queue + (agreement.found + in_queue) * missed_for_each


def share_found(
    found: int, chances: Chances, waiting: Waiting, agreement: Agreement, searched_share: float
) -> ShareFound:
    """The searched images are a random sample, so the others hold as many animals each."""
    kinds = waiting.scores, waiting.was_rejected
    left = animals_left(waiting.counts @ chances.of(*kinds), agreement)
    plausible = animals_left(waiting.counts @ chances.plausible(*kinds), agreement)
    plausible *= np.random.default_rng(1).lognormal(0, _DOUBT, len(plausible))
    fewest, most = np.quantile(plausible, _RANGE)
    share, low, high = (
        round(searched_share * found / (found + each), 3)
        for each in (left, max(most, left), min(fewest, left))
    )
    return ShareFound(share=share, low=low, high=high)


def left_by_label(chances: Chances, waiting: Waiting, agreement: Agreement) -> dict[int, float]:
    """Share out all the animals left as the predicted labels do those in the queue."""
    expected = waiting.counts * chances.of(waiting.scores, waiting.was_rejected)
    is_candidate = waiting.scores > 0
    scale = float(animals_left(expected.sum(), agreement)) / max(expected[is_candidate].sum(), 1)
    label_ids, groups = np.unique(waiting.label_ids[is_candidate], return_inverse=True)
    sums = scale * np.bincount(groups, expected[is_candidate])
    return dict(zip(label_ids.tolist(), sums.tolist(), strict=True))
