"""From a classifier's scores to chances that can be believed."""

import numpy as np
from scipy import special

from benthoscope.arrays import Bools, Floats

_SHARPNESSES = np.geomspace(1 / 8, 8, 49)
_BINS = 10


def probabilities_of(logits: Floats, is_multiple: bool = False) -> Floats:
    """A softmax over the classes, or with `is_multiple` a sigmoid for each."""
    return np.asarray(special.expit(logits) if is_multiple else special.softmax(logits, axis=1))


def sharpness(logits: Floats, truth: Bools, is_multiple: bool = False) -> float:
    """Temperature scaling (Guo et al. 2017): the factor that best fits held-out logits."""

    def surprise(factor: float) -> float:
        probabilities = probabilities_of(logits * factor, is_multiple)
        right = (
            np.where(truth, probabilities, 1 - probabilities)
            if is_multiple
            else (probabilities * truth).sum(1)
        )
        # The prior keeps a few examples that are all named rightly from promising certainty.
        return float(2 * np.log(factor) ** 2 - np.log(right + 1e-4).sum())

    return float(min(_SHARPNESSES, key=surprise))


def calibration_error(confidences: Floats, right: Bools) -> float:
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))
