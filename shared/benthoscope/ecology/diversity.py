"""Indices of diversity, as R's vegan defines them. Each takes the count of every taxon."""

import numpy as np

from benthoscope.arrays import Floats, Ints


def shannon(counts: Ints) -> float:
    shares = _shares(counts)
    return float((shares * np.log(1 / shares)).sum())


def simpson(counts: Ints) -> float:
    """Return the chance that two animals, drawn with replacement, are of different taxa."""
    return float(1 - (_shares(counts) ** 2).sum())


def _shares(counts: Ints) -> Floats:
    return np.asarray(counts[counts > 0] / counts.sum())
