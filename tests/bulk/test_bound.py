"""The bound of a check, against candidates whose errors are known."""

import numpy as np
import pytest

from benthoscope_gateway.bulk.bound import Terms, Walk, toss

SIZE = 3000
DEPTH = np.linspace(0, 1, SIZE)


def walked(terms, is_wrong, rng, stops=True):
    """She looks twice at a reject, and each time overlooks 5% and accepts 1% by mistake."""
    seems_wrong = rng.random(SIZE) < np.where(is_wrong, 0.99**2, 0.05**2)
    chances, drawn = np.zeros(0), np.zeros(0, bool)
    while True:
        walk = Walk(chances, drawn, drawn & seems_wrong[: len(drawn)], ~drawn)
        if len(drawn) == SIZE or (stops and terms.is_hopeless(walk)):
            return walk
        chance = terms.next_chance(walk)
        coins = toss(chance, 60, rng)[: SIZE - len(drawn)]
        chances, drawn = np.r_[chances, np.full(len(coins), chance)], np.r_[drawn, coins]


@pytest.mark.parametrize(
    "error_rates",
    [np.full(SIZE, 0.055), 0.3 * DEPTH**3, 0.2 * (1 - DEPTH), 1.0 * (np.abs(DEPTH - 0.4) < 0.02)],
    ids=["just too many", "rising", "falling", "all in one stretch"],
)
def test_the_bound_holds_at_every_depth_at_once_and_is_not_slack(error_rates):
    rng, terms, trials = np.random.default_rng(0), Terms.for_pool(SIZE, 0.95, 0.9), 400
    is_wrong, misses = rng.random(SIZE) < error_rates, 0
    for _ in range(trials):
        walk = walked(terms, is_wrong, rng, stops=False)
        misses += ((is_wrong & ~walk.is_drawn).cumsum() > terms.most_wrong(walk)).any()
    # A tenth may miss. The upper limit adds two standard errors.
    assert 0.03 < misses / trials < 0.13


def test_most_of_a_good_detectors_candidates_pass_and_none_of_a_poor_ones():
    rng, terms = np.random.default_rng(1), Terms.for_pool(SIZE, 0.95, 0.95)
    accepted = []
    for _ in range(30):
        is_wrong = rng.random(SIZE) < 0.005 + 0.5 * DEPTH**8
        walk = walked(terms, is_wrong, rng)
        length, count, most_wrong = terms.passed(walk) or (0, 0, 0)
        assert count == (~walk.is_drawn[:length]).sum()
        assert most_wrong <= 0.05 * count
        accepted.append(count)
    assert np.median(accepted) > SIZE / 2

    poor = walked(terms, rng.random(SIZE) < 0.2, rng)
    assert terms.passed(poor) is None
    assert poor.is_drawn.sum() <= 120


def test_candidates_that_were_answered_elsewhere_do_not_count_towards_the_precision():
    terms, drawn = Terms(0.95, 0.95, stake=0.1), np.arange(1000) % 5 == 0
    flawless = Walk(np.full(1000, 0.2), drawn, np.zeros(1000, bool), ~drawn)
    assert terms.passed(flawless) == (1000, 800, 29)
    half_left = ~drawn & (np.arange(1000) >= 500)
    assert terms.passed(Walk(flawless.chances, drawn, flawless.is_wrong, half_left)) is None
