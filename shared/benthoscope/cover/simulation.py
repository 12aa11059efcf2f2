"""Judges the estimator and the classifier on points whose labels are all known."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.cover.classifier import cross_fit
from benthoscope.cover.estimation import CoverEstimator
from benthoscope.cover.intervals import Bounds
from benthoscope.cover.sample import UNLABELLED, Points

# The least cover of the labels that the headline figures are about.
COMMON = 0.05
_ROUNDING = 1e-9


class Trial(NamedTuple):
    accuracy: float  # on the points that stayed unlabelled
    shares: Floats
    corrected: Bounds  # the labelling intervals
    alone: Bounds  # the same intervals from the same sample, without the machine


class Outcome(NamedTuple):
    """The arrays have an entry for each column."""

    accuracy: float
    true_shares: Floats
    mean_shares: Floats
    coverages: Floats  # the share of the trials whose interval holds the true cover
    widths: Floats
    widths_alone: Floats

    @property
    def is_common(self) -> Bools:
        return np.asarray(self.true_shares >= COMMON - _ROUNDING)


def true_shares(images: Ints, classes: Ints, columns: Ints) -> Floats:
    """Return the cover that labelling every point gives."""
    points = Points(images, classes, np.zeros(len(images), bool))
    return np.asarray(CoverEstimator(points, columns).whole().shares[0])


def trials(
    images: Ints, classes: Ints, columns: Ints, embeddings: Floats, labelled: int, seed: int
) -> Iterator[Trial]:
    """Yield trials in which a simulated person labels a new random sample, and nothing else."""
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(len(images))
        sample, others = order[:labelled], order[labelled:]
        fitted = cross_fit(embeddings[sample], classes[sample], len(columns))
        of_others = fitted.probabilities(embeddings[others])
        answers = np.concatenate([classes[sample], np.full(len(others), UNLABELLED)])
        points = Points(images[order], answers, np.zeros(len(order), bool))
        probabilities = np.concatenate([fitted.held_out, of_others])
        corrected = CoverEstimator(points, columns, probabilities).whole()
        yield Trial(
            accuracy=float(np.mean(of_others.argmax(axis=1) == classes[others])),
            shares=corrected.shares[0],
            corrected=corrected.labelling,
            alone=CoverEstimator(points, columns).whole().labelling,
        )


def judge(done: Iterable[Trial], truth: Floats) -> Outcome:
    accuracies, shares, corrected, alone = map(np.array, zip(*done, strict=True))
    lows, highs = corrected[:, 0, 0], corrected[:, 1, 0]
    return Outcome(
        accuracy=float(accuracies.mean()),
        true_shares=truth,
        mean_shares=shares.mean(axis=0),
        coverages=((lows <= truth + _ROUNDING) & (truth - _ROUNDING <= highs)).mean(axis=0),
        widths=(highs - lows).mean(axis=0),
        widths_alone=(alone[:, 1, 0] - alone[:, 0, 0]).mean(axis=0),
    )
