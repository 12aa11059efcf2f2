import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benthoscope.ecology import estimation
from benthoscope.ecology.estimation import FrozenCounts

samples = st.lists(st.integers(-5, 40), min_size=10, max_size=60).map(np.array)


@given(samples, st.integers(0, 5000))
def test_the_interval_holds_its_estimate_and_closes_when_all_is_audited(errors, unaudited):
    units = len(errors) + unaudited
    value, low, high = estimation.corrected_total(FrozenCounts(units, 10 * units, 3), errors)
    assert value == pytest.approx(units * (10 + errors.mean()))
    assert low < value < high if unaudited else low == value == high


def test_a_large_sample_gives_the_textbook_interval():
    errors = np.random.default_rng(0).normal(1, 6, 4000).round().astype(int)
    margin = 10_000 * stats.sem(errors) * 1.96 * np.sqrt(1 - 4000 / 10_000)
    value, low, high = estimation.corrected_total(FrozenCounts(10_000, 50_000, 3), errors)
    assert [value - low, high - value] == pytest.approx([margin] * 2, rel=0.03)


def test_a_sample_without_a_miss_does_not_claim_that_there_is_none():
    recall = estimation.recall(FrozenCounts(1000, 5000, 0), 5000, np.zeros(30, int))
    assert (recall.value, recall.high) == (1, 1)
    assert 0.96 < recall.low < 0.98


@pytest.mark.parametrize(("recall", "false"), [(0.6, 0), (0.85, 0), (0.85, 0.5), (0.98, 0)])
def test_intervals_cover_clumped_animals_in_images_of_uneven_difficulty(recall, false):
    rng = np.random.default_rng(1)
    true = rng.negative_binomial(2, 0.25, 400)
    found = rng.binomial(true, rng.beta(8 * recall, 8 * (1 - recall), 400)) + rng.poisson(
        false, 400
    )
    coverage = estimation.simulate_audits(found, 0 * found, true, 30, 500, 0)
    assert coverage.share >= 0.92
    assert coverage.width_ratio < (0.5 if recall > 0.8 else 0.7)


@pytest.mark.parametrize("size", [10, 30])
def test_intervals_cover_misses_that_lie_in_a_few_images(size):
    rng = np.random.default_rng(2)
    true = rng.negative_binomial(2, 0.25, 400)
    found = rng.binomial(true, rng.beta(1.9, 0.1, 400))
    assert estimation.simulate_audits(found, 0 * found, true, size, 500, 0).share >= 0.94


def test_intervals_cover_false_candidates_that_lie_in_a_few_images():
    true = np.random.default_rng(3).poisson(5, 250)
    clouds = 80 * (np.arange(250) < 3)
    assert estimation.simulate_audits(true, clouds, true, 30, 500, 0).share >= 0.94


def test_the_units_that_are_said_to_be_needed_give_that_precision():
    frozen, errors = FrozenCounts(1000, 5000, 3), np.random.default_rng(0).poisson(1.5, 30) * 2
    needed = estimation.units_needed(frozen, errors, 300)
    value, low, high = estimation.corrected_total(frozen, np.resize(errors, needed))
    assert max(high - value, value - low) == pytest.approx(300, rel=0.05)
    assert estimation.units_needed(frozen, errors, 1e6) == 30
    assert estimation.units_needed(frozen, errors, 0) == 1000
