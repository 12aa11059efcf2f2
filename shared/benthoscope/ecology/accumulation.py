"""How the number of species grows with the number of samples."""

import numpy as np
import scipy

from benthoscope.arrays import Floats, Ints


def rarefy(incidences: Ints, samples: int, most_points: int = 200) -> tuple[Ints, Floats]:
    """Return sample sizes, and the mean number of species over all subsets of each size.

    `incidences` has, for each species, the number of samples that hold it. A sample may be
    a single animal.
    """
    sizes = np.unique(np.linspace(1, samples, min(samples, most_points)).round().astype(int))
    return sizes, expected_species(incidences, samples, sizes)


def expected_species(incidences: Ints, samples: int, sizes: Ints) -> Floats:
    """Return the mean number of species over all subsets of each of these sizes."""
    lacking = samples - np.asarray(incidences, int)[:, None]
    can_miss = lacking >= sizes
    # The probability that a subset is drawn wholly from the samples without the species.
    log_missed = _log_falling(np.maximum(lacking, sizes), sizes) - _log_falling(samples, sizes)
    return np.asarray((1 - can_miss * np.exp(log_missed)).sum(axis=0))


def _log_falling(n: Ints | int, k: Ints) -> Floats:
    """Return the logarithm of the falling factorial n! / (n - k)!."""
    return np.asarray(scipy.special.gammaln(n + 1) - scipy.special.gammaln(n - k + 1))
