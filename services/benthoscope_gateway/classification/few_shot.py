"""Sorting many regions from a few examples, fast enough to be redone after each correction."""

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.evaluation import confidence
from benthoscope.evaluation.stretches import blocks_of, touching

_RIDGE = 0.3
# Turns the regression's 0 to 1 into logits, until held-out examples say better.
_LOGIT_SCALE = 5.0
# A chain of overlapping images is held out in about so many blocks.
_BLOCKS = 10


class FewShotClassifier:
    """Ridge regression, in which each class weighs the same.

    `truth` is (examples, classes), and `stretches` says which examples may show the same animal.
    """

    def __init__(self, examples: Floats, truth: Bools, stretches: Ints) -> None:
        shares = 1 / (truth @ truth.sum(axis=0)) / truth.shape[1]
        self._centre = (shares @ examples).astype(np.float32)
        centred = examples - self._centre
        gram = centred @ centred.T
        spread = max(float(shares @ gram.diagonal()), 1e-9)
        inverse = np.linalg.inv(gram / spread + np.diag(_RIDGE / (shares * len(shares))))
        targets = truth - 1 / truth.shape[1]
        duals = inverse @ targets
        held_out = targets - _held_out_errors(inverse, duals, stretches)
        # A class with one example cannot be tested on a held-out one.
        is_testable = truth @ truth.sum(axis=0) > 1
        scale = _LOGIT_SCALE
        if is_testable.any():
            scale *= confidence.logit_scale(scale * held_out[is_testable], truth[is_testable])
        self._weights = centred.T @ (duals * scale / spread).astype(np.float32)

    def probabilities(self, embeddings: Floats) -> Floats:
        return confidence.probabilities_of(
            embeddings @ self._weights - self._centre @ self._weights
        )


def _held_out_errors(inverse: Floats, duals: Floats, stretches: Ints) -> Floats:
    """Return each example's error, had it been left out with all that may show its animal."""
    blocks = blocks_of(stretches, max(len(np.unique(stretches[:, 1])) // _BLOCKS, 1))
    errors = np.empty_like(duals)
    for block in range(blocks.max() + 1):
        is_own = blocks == block
        is_out = touching(stretches, is_own)
        left_out = np.linalg.solve(inverse[np.ix_(is_out, is_out)], duals[is_out])
        errors[is_own] = left_out[is_own[is_out]]
    return errors
