"""The cover of single images, most of which have too few sampled points to stand alone.

Such an image gets the machine's cover, corrected by the whole sample and a little by its own
points. Its interval allows for the machine erring alike on all of an image, as far as pairs of
sampled points on one image cannot rule that out. It holds on average over images.
"""

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.cover.estimation import Cover, CoverEstimator, Totals, divided, sum_by
from benthoscope.cover.intervals import UNSEEN_ERRORS

# The correlation between errors on one image that is assumed at the least.
_LEAST_LIKENESS = 0.1
# A classifier that leaves more of the answers' variance says too little about an image.
_MOST_UNEXPLAINED = 0.8


def image_cover(estimator: CoverEstimator) -> Cover:
    images = np.arange(len(estimator.sizes))
    own = estimator.totals(images)
    if not is_machine_useful(estimator):
        return estimator.cover_of(images, own)
    borrowed, stands = _borrowed_totals(estimator), own.is_known[:, None]
    totals = Totals(
        weights=np.where(stands, own.weights, borrowed.weights),
        variances=np.where(stands, own.variances, borrowed.variances),
        step=np.where(stands, own.step, borrowed.step),
        slack=np.where(stands, own.slack, borrowed.slack),
        is_known=own.is_known | borrowed.is_known,
    )
    return estimator.cover_of(images, totals)


def is_machine_useful(estimator: CoverEstimator) -> bool:
    if not estimator.is_predicted.any():
        return False
    left, at_first = estimator.errors.var(axis=0).sum(), estimator.answers.var(axis=0).sum()
    return bool(left < _MOST_UNEXPLAINED * at_first)


def _borrowed_totals(estimator: CoverEstimator) -> Totals:
    count, sizes, points = len(estimator.sizes), estimator.sizes[:, None], estimator.open[:, None]
    sampled = np.bincount(estimator.sampled_images, minlength=count)[:, None]
    mean_error = estimator.errors.mean(axis=0)
    errors = estimator.errors - mean_error
    own_errors = divided(sum_by(estimator.sampled_images, errors, count), sampled)
    trust = sampled / (sampled + 1 / _LEAST_LIKENESS - 1)
    estimated = estimator.corrected(mean_error + trust * own_errors)
    totals = estimator.possible(np.arange(count), estimated)

    shares, seabed = estimator.shares_of(totals)
    overall, _ = estimator.shares_of(estimator.answers.mean(axis=0, keepdims=True))
    deviations = estimator.deviations(errors, overall)
    usual, likeness = deviations.var(axis=0), _likeness(estimator, deviations)
    unseen = UNSEEN_ERRORS / len(errors)
    usual += unseen
    # The machine errs more about a label where there is more of it.
    spread = usual * np.maximum(shares * (1 - shares) / (overall * (1 - overall) + unseen), 1)
    of_points = divided(trust**2, sampled) + divided(np.ones(1), points)
    variances = spread * (likeness * (1 - trust) ** 2 + (1 - likeness) * of_points)
    variances += usual / len(errors)
    return Totals(
        weights=totals,
        variances=variances * divided(points, sizes * seabed) ** 2,
        step=divided(1 / sizes, seabed),
        slack=np.zeros((count, 1)),
        is_known=estimator.is_predicted,
    )


def _likeness(estimator: CoverEstimator, deviations: Floats) -> Floats:
    """Return an upper bound of the correlation between two errors on one image, by column."""
    sampled = np.bincount(estimator.sampled_images)
    pairs = (sampled * (sampled - 1)).sum() / 2
    sums, squares = sum_by(estimator.sampled_images, deviations, len(sampled)), deviations**2
    products = ((sums**2).sum(axis=0) - squares.sum(axis=0)) / 2
    expected = pairs * squares.mean(axis=0)
    # A rare label has few errors to tell by, so it gets at least the figure of all labels.
    seen = np.maximum(divided(products, expected), divided(products.sum(), expected.sum()))
    return np.asarray(np.clip(np.maximum(seen, 0) + 2 / np.sqrt(max(pairs, 1)), _LEAST_LIKENESS, 1))
