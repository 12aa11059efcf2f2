"""The intervals between transects, on counts that are drawn directly."""

import numpy as np
import pytest
import scipy.stats

from benthoscope.ecology.ratios import density_interval, mean_interval


def test_transects_that_are_alike_give_the_exact_interval_of_a_poisson_count():
    _, low, high = density_interval(np.array([5.0, 10, 15]), np.array([1.0, 2, 3]))
    assert (low, high) == pytest.approx(scipy.stats.chi2.ppf([0.025, 0.975], [60, 62]) / 12)


@pytest.mark.parametrize("transects", [2, 5, 20])
@pytest.mark.parametrize(("mean", "between", "clump"), [(100, 0.7, 2), (1, 0.5, 4)])
def test_they_hold_the_density_of_skewed_and_of_rare_counts(transects, mean, between, clump):
    rng, variance, held = np.random.default_rng(0), np.log1p(between**2), 0
    for areas in rng.lognormal(0, 0.5, (500, transects)):
        factors = rng.lognormal(-variance / 2, variance**0.5, transects)
        counts = clump * rng.poisson(mean * areas * factors / clump)
        _, low, high = density_interval(1.0 * counts, areas, clump)
        held += low <= mean <= high
    assert held >= 0.92 * 500


@pytest.mark.parametrize("transects", [3, 12])
def test_they_hold_a_mean_length_that_differs_between_transects(transects):
    rng, held = np.random.default_rng(0), 0
    for means in rng.normal(10, 1.5, (300, transects)):
        _, low, high = mean_interval(rng.gamma(9, m / 9, rng.integers(1, 40)) for m in means)
        held += low <= 10 <= high
    assert held >= 0.92 * 300
