"""Sorting many regions from a few examples, fast enough to be redone after each correction."""

import numpy as np

from benthoscope import confidence
from benthoscope.arrays import Bools, Floats

_RIDGE = 0.3
# Turns the regression's 0 to 1 into logits, until held-out examples say better.
_LOGIT_SCALE = 5.0


class Sorter:
    """Ridge regression, in which each class weighs the same. `truth` is (examples, classes)."""

    def __init__(self, examples: Floats, truth: Bools) -> None:
        shares = 1 / (truth @ truth.sum(axis=0)) / truth.shape[1]
        self._centre = (shares @ examples).astype(np.float32)
        centred = examples - self._centre
        gram = centred @ centred.T
        spread = max(float(shares @ gram.diagonal()), 1e-9)
        inverse = np.linalg.inv(gram / spread + np.diag(_RIDGE / (shares * len(shares))))
        targets = truth - 1 / truth.shape[1]
        duals = inverse @ targets
        # What each example would have been given, had it been left out.
        held_out = targets - duals / inverse.diagonal()[:, None]
        telling = truth @ truth.sum(axis=0) > 1
        scale = _LOGIT_SCALE
        if telling.any():
            scale *= confidence.sharpness(scale * held_out[telling], truth[telling])
        self._weights = centred.T @ (duals * scale / spread).astype(np.float32)

    def chances(self, features: Floats) -> Floats:
        return confidence.chances_of(features @ self._weights - self._centre @ self._weights)
