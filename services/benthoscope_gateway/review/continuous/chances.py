"""The chance that a region shows an animal, learnt from answers that the detector has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from benthoscope.arrays import Bools, Floats

# A quick reviewer accepts about this share of other things, and overlooks this share of animals.
# Taken for animals, her slips would make thousands of hopeless regions look like a fair harvest.
_SLIPS, _OVERLOOKED = 0.01, 0.05
# The logit of the chance is a sum of four terms. These are the mean and the standard deviation of
# each one's weight, before any answer.
_PRIOR = np.array(
    [
        (0.0, 2.0),  # being a candidate
        (1.0, 0.4),  # the logit of its score
        (-3.5, 1.2),  # being one of the likeliest proposals that the detector has passed over
        (np.log(_OVERLOOKED), 0.7),  # having been rejected once
    ]
)
_ITERATIONS, _LARGEST_STEP = 25, 1.0
_DRAWS = 100


@dataclass(frozen=True)
class Chances:
    """A logistic curve from scores to chances. A passed-over proposal has the score 0."""

    weights: Floats
    covariance: Floats

    def of(self, scores: Floats, was_rejected: Bools) -> Floats:
        return np.asarray(expit(_terms(scores, was_rejected) @ self.weights))

    def plausible(self, scores: Floats, was_rejected: Bools) -> Floats:
        """Return a column of chances for each of a fixed set of curves that the answers allow."""
        rng = np.random.default_rng(0)
        draws = rng.multivariate_normal(self.weights, self.covariance, _DRAWS, method="cholesky")
        return np.asarray(expit(_terms(scores, was_rejected) @ draws.T))


def fit_chances(scores: Floats, was_rejected: Bools, hits: Bools) -> Chances:
    """Fit the curve to the outcome of each look, by Fisher scoring."""
    terms, (prior, spreads) = _terms(scores, was_rejected), _PRIOR.T
    weights, noticed = prior.copy(), 1 - _SLIPS - _OVERLOOKED
    for _ in range(_ITERATIONS):
        chances = expit(terms @ weights)
        hit_rates, slopes = _SLIPS + noticed * chances, noticed * chances * (1 - chances)
        leverage = slopes / (hit_rates * (1 - hit_rates))
        gradient = terms.T @ ((hits - hit_rates) * leverage) - (weights - prior) / spreads**2
        information = (terms.T * slopes * leverage) @ terms + np.diag(spreads**-2)
        step = np.linalg.solve(information, gradient)
        weights += step / max(np.abs(step).max() / _LARGEST_STEP, 1)
        if np.abs(step).max() < 1e-3:
            break
    return Chances(weights, np.linalg.inv(information))


def _terms(scores: Floats, was_rejected: Bools) -> Floats:
    is_candidate = scores > 0
    logits = logit(np.clip(scores, 1e-3, 1 - 1e-3))
    return np.column_stack([is_candidate, is_candidate * logits, ~is_candidate, was_rejected])
