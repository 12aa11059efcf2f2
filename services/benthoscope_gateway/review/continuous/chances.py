"""The chance that a region shows an animal, learnt from answers that the detector has not seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from benthoscope.arrays import Bools, Floats

# A quick reviewer accepts about this share of other things, and overlooks this share of animals.
# Taken for animals, her slips would make thousands of hopeless regions look like a fair harvest.
SLIPS, _OVERLOOKED = 0.01, 0.05
# The logit of the chance is a sum of six terms. These are the mean and the standard deviation of
# each one's weight, before any answer.
_PRIOR = np.array(
    [
        (0.0, 2.0),  # being a candidate
        (1.0, 0.4),  # the logit of its score
        (1.5, 0.5),  # its likeness
        (-3.5, 1.2),  # being one of the likeliest proposals that the detector has passed over
        (0.5, 0.5),  # the persistence of its track
        (np.log(_OVERLOOKED), 0.7),  # having been rejected once
    ]
)
_ITERATIONS, _LARGEST_STEP = 25, 1.0
_DRAWS = 100


class Signs(NamedTuple):
    """What speaks for each of some regions."""

    scores: Floats  # 0 for a proposal that the detector has passed over
    likeness: Floats  # to her accepts, which learns from each page and not only in each round
    was_rejected: Bools
    persistence: Floats


@dataclass(frozen=True)
class Curve:
    """A logistic curve from signs to chances."""

    weights: Floats
    covariance: Floats

    @property
    def overlooked(self) -> float:
        """The share of animals that a look misses. Fruitless second looks bring it down."""
        return min(float(np.exp(self.weights[-1])), _OVERLOOKED)

    def chances(self, signs: Signs) -> Floats:
        return np.asarray(expit(_terms(signs) @ self.weights))

    def plausible_chances(self, signs: Signs) -> Floats:
        """Return a column for each of a fixed set of curves that the answers allow."""
        rng = np.random.default_rng(0)
        draws = rng.multivariate_normal(self.weights, self.covariance, _DRAWS, method="cholesky")
        return np.asarray(expit(_terms(signs) @ draws.T))


def fit_curve(signs: Signs, hits: Bools) -> Curve:
    """Fit the curve to the outcome of each look, by Fisher scoring."""
    terms, (prior, spreads) = _terms(signs), _PRIOR.T
    weights, noticed = prior.copy(), 1 - SLIPS - _OVERLOOKED
    for _ in range(_ITERATIONS):
        chances = expit(terms @ weights)
        hit_rates, slopes = SLIPS + noticed * chances, noticed * chances * (1 - chances)
        leverage = slopes / (hit_rates * (1 - hit_rates))
        gradient = terms.T @ ((hits - hit_rates) * leverage) - (weights - prior) / spreads**2
        information = (terms.T * slopes * leverage) @ terms + np.diag(spreads**-2)
        step = np.linalg.solve(information, gradient)
        weights += step / max(np.abs(step).max() / _LARGEST_STEP, 1)
        if np.abs(step).max() < 1e-3:
            break
    return Curve(weights, np.linalg.inv(information))


def _terms(signs: Signs) -> Floats:
    is_candidate = signs.scores > 0
    logits = logit(np.clip(signs.scores, 1e-3, 1 - 1e-3))
    of_candidates = (is_candidate * each for each in (1, logits, signs.likeness))
    return np.column_stack([*of_candidates, ~is_candidate, signs.persistence, signs.was_rejected])
