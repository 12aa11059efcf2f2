"""The intervals between transects, on counts that are drawn directly."""

import numpy as np
import pytest
import scipy.stats

from benthoscope.ecology.estimation import Estimate
from benthoscope.ecology.ratios import density_interval, mean_interval, with_errors


def test_the_limits_follow_the_formula_of_the_methods():
    # Y = 30 and A = 4, so V = 2 * 2.5**2 + 2 * 30 = 72.5 and p = 30 * 2 / 6 = 10.
    _, low, high = density_interval(np.array([5.0, 10, 15]), np.array([1.0, 1, 2]))
    expected = [
        scipy.stats.gamma.ppf(share, mean**2 / variance, scale=variance / mean) / 4
        for share, mean, variance in ((0.025, 30, 172.5), (0.975, 32, 476.5))
    ]
    assert [low, high] == pytest.approx(expected)
    selected = density_interval(np.array([5.0, 10, 15]), np.array([1.0, 1, 2]), is_selected=True)
    low = scipy.stats.gamma.ppf(0.025, 28**2 / 172.5, scale=172.5 / 28) / 4
    assert selected[1:] == pytest.approx((low, high))


def test_none_found_allows_for_twice_the_poisson_limit_and_two_transects_give_usable_limits():
    areas = np.array([15.81, 17.76])
    assert density_interval(np.zeros(2), areas) == pytest.approx((0, 0, 2 * 3.689 / 33.57), 1e-3)
    many = density_interval(np.array([44.0, 87]), areas)
    assert many == pytest.approx((3.9, 1.41, 11.16), abs=0.01)


@pytest.mark.parametrize("transects", [2, 3, 5, 12, 60])
def test_one_more_animal_raises_the_upper_limit_and_any_give_a_lower_one(transects):
    rng = np.random.default_rng(0)
    for _ in range(400):
        areas = rng.lognormal(0, rng.choice([0, 0.3, 2]), transects)
        factors = rng.lognormal(0, rng.choice([0, 0.3, 2]), transects)
        counts = np.round(10 ** rng.uniform(-2, 4) * areas * factors)
        # On a poor transect, it lessens the spread the most.
        poor = rng.choice([0, areas.argmax()])
        counts[poor] = np.floor(counts[poor] * rng.choice([0, 0.3, 1]))
        before = density_interval(counts, areas)
        counts[poor] += 1
        value, low, high = after = density_interval(counts, areas)
        assert value / 40 < low < value < high > before.high
        assert with_errors(after, [Estimate(value, 0, value)]).low > value / 40


@pytest.mark.parametrize("transects", [2, 5, 20])
@pytest.mark.parametrize(("mean", "between", "clump"), [(100, 0.7, 2), (1, 0.5, 2)])
def test_they_hold_the_density_of_skewed_and_of_rare_counts(transects, mean, between, clump):
    rng, variance, held = np.random.default_rng(0), np.log1p(between**2), 0
    for areas in rng.lognormal(0, 0.5, (500, transects)):
        factors = rng.lognormal(-variance / 2, variance**0.5, transects)
        counts = clump * rng.poisson(mean * areas * factors / clump)
        _, low, high = density_interval(1.0 * counts, areas)
        held += low <= mean <= high
    assert held >= 0.92 * 500


@pytest.mark.parametrize("transects", [3, 12])
def test_they_hold_a_mean_length_that_differs_between_transects(transects):
    rng, held = np.random.default_rng(0), 0
    for means in rng.normal(10, 1.5, (300, transects)):
        _, low, high = mean_interval([rng.gamma(9, m / 9, rng.integers(1, 40)) for m in means])
        held += low <= 10 <= high
    assert held >= 0.92 * 300
