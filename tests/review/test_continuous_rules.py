"""The estimate and the decisions of a continuous review, on arrays."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from benthoscope.api.progress import ShareFound
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous.chances import Signs, fit_curve
from benthoscope_gateway.review.continuous.evidence import agreement_of
from benthoscope_gateway.review.continuous.fitting import spread_over
from benthoscope_gateway.review.continuous.label_shares import left_by_given_label
from benthoscope_gateway.review.continuous.progress import advise
from benthoscope_gateway.review.continuous.schedule import Situation, Work, next_work
from benthoscope_gateway.review.continuous.share_found import (
    Agreement,
    Waiting,
    animals_left,
    share_found,
)
from benthoscope_gateway.review.summary import Entry, Fact, Summary


def signs(scores, was_rejected=False):
    return Signs(
        scores, np.zeros(len(scores)), np.zeros(len(scores), bool) | was_rejected, 0 * scores
    )


def hasty_review(seed, looks, slope):
    """Return the estimate and the true share, after so many looks at candidates, best first."""
    rng = np.random.default_rng(seed)
    scores = np.sort(expit(rng.normal(-2.5, 1.6, 8000)))[::-1]
    is_animal = rng.random(len(scores)) < expit(slope * logit(scores) + rng.uniform(-1, 0.5))
    is_seen = (np.arange(len(scores)) < looks) | (rng.random(len(scores)) < 0.01)
    hits = is_seen & (rng.random(len(scores)) < np.where(is_animal, 0.95, 0.01))
    curve = fit_curve(signs(scores[is_seen]), hits[is_seen])
    ones = np.ones((~hits).sum(), int)
    waiting = Waiting(signs(scores[~hits], is_seen[~hits]), ones, ones)
    agreement = Agreement(hits.sum(), [(hits.sum(), 0)])
    estimate = share_found(hits.sum(), curve, waiting, agreement, searched_share=1)
    return estimate, (hits & is_animal).sum() / is_animal.sum()


@pytest.mark.parametrize("slope", [1.3, 2.0])
def test_the_share_found_is_near_the_truth_in_spite_of_slips(slope):
    results = [hasty_review(seed, 2500, slope) for seed in range(10)]
    assert np.mean([abs(estimate.share - true) for estimate, true in results]) < 0.035
    assert sum(estimate.low <= true <= estimate.high for estimate, true in results) >= 7


def test_unsearched_images_and_an_earlier_detectors_misses_lower_the_share():
    curve = fit_curve(signs(np.full(100, 0.5)), np.arange(100) < 50)
    waiting = Waiting(signs(np.array([0.5])), np.array([1]), np.array([0]))

    def share(missed_before, searched_share):
        agreement = Agreement(1000, [(1000, missed_before)])
        return share_found(1000, curve, waiting, agreement, searched_share).share

    assert share(0, 1) == pytest.approx(1, abs=0.01)
    assert share(0, 0.25) == pytest.approx(0.25, abs=0.01)
    assert share(200, 1) == pytest.approx(0.8, abs=0.01)


def test_overlooked_animals_and_passed_over_proposals_are_not_counted_twice():
    agreement = Agreement(100, [(100, 10)])  # With the prior, the odds of a miss are 0.11.

    def left(unanswered, overlooked, passed_over):
        kinds = signs(np.array([0.5, 0.5, 0]), np.array([False, True, False]))
        waiting = Waiting(kinds, np.zeros(3), np.array([unanswered, overlooked, passed_over]))
        return animals_left(waiting, np.ones(3), agreement)

    assert left(100, 0, 0) == pytest.approx(100 + 22)
    assert left(100, 30, 15) == pytest.approx(100 + 30 + 22)
    assert left(100, 30, 50) == pytest.approx(100 + 30 + 50)


def test_her_slips_are_not_taken_for_animals_that_earlier_searches_missed():
    searched = Fact.TRIED | Fact.SEARCHED_BEFORE
    accept = searched | Fact.HIT_AT_FIRST | Fact.ACCEPTED | Fact.NEW_ANNOTATION
    facts = 50 * [accept | Fact.FOUND_BEFORE] + 10 * [accept] + 990 * [searched]
    summary = Summary.of([Entry(n, each, n, n, [], score=0.5) for n, each in enumerate(facts)])
    found, ((comparable, missed),) = agreement_of(summary)
    assert (found, comparable, missed) == pytest.approx((50, 50, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("share", "next_yield", "is_working", "advice"),
    [
        ((0.93, 0.91), 0.8, False, "aim_reached"),
        ((0.91, 0.87), 0.5, False, "keep_going"),
        ((0.91, 0.87), 0.15, False, "keep_going"),
        ((0.91, 0.87), 0.05, True, "aim_reached"),
        ((0.95, 0.92), None, False, "keep_going"),
        ((0.8, 0.7), 0.1, False, "keep_going"),
        ((0.8, 0.7), 0.01, True, "wait"),
        ((0.8, 0.7), 0.01, False, "dried_up"),
        (None, 0, True, "wait"),
    ],
)
def test_the_advice_follows_the_aim_and_the_yield(share, next_yield, is_working, advice):
    estimate = share and ShareFound(share=share[0], low=share[1], high=1)
    assert advise(estimate, 0.9, next_yield, is_working) == advice


PROPOSING = Situation([], False, 0.5, False, False, None, 100, has_further_images=True)
TRAINED = replace(PROPOSING, has_detector=True, has_trained_it=True)


@pytest.mark.parametrize(
    ("start", "changes", "work"),
    [
        (PROPOSING, {"by_label": [(30, 0)]}, None),
        (PROPOSING, {"by_label": [(30, 0), (6, 0)]}, Work.TRAIN),
        (PROPOSING, {"by_label": [(50, 0)], "awaits_fits": True, "hit_rate": None}, None),
        (PROPOSING, {"by_label": [(90, 0)], "awaits_fits": True}, Work.TRAIN),
        (PROPOSING, {"by_label": [(3, 0)], "hit_rate": 0.01}, Work.PROPOSE_MORE),
        (PROPOSING, {"by_label": [(12, 0)], "hit_rate": 0.01}, Work.TRAIN),
        (PROPOSING, {"hit_rate": 0, "has_further_images": False}, None),
        (TRAINED, {"by_label": [(390, 100)]}, None),
        (TRAINED, {"by_label": [(400, 100)]}, Work.TRAIN),
        (TRAINED, {"by_label": [(120, 100)], "hit_rate": 0.2}, Work.TRAIN),
        (TRAINED, {"by_label": [(110, 100)], "hit_rate": 0.2}, Work.SEARCH_MORE),
        (TRAINED, {"by_label": [(510, 500), (12, 3)], "hit_rate": 0.2}, Work.TRAIN),
        (TRAINED, {"by_label": [(410, 400)], "gain": 0.002}, Work.SEARCH_THE_REST),
        (TRAINED, {"by_label": [(410, 400)], "gain": 0.05}, None),
        (TRAINED, {"by_label": [(900, 90)], "megapixels": 9000, "has_further_images": False}, None),
    ],
)
def test_the_machine_does_what_is_due(start, changes, work):
    assert next_work(replace(start, **changes)) == work


def test_the_circles_to_fit_cover_each_label_and_its_sizes():
    by_label = {1: range(100), 2: range(100, 104)}
    chosen = spread_over(by_label, Counter(), 12)
    assert chosen == [5, 15, 25, 35, 45, 55, 65, 75, 85, 95, 101, 103]
    assert sum(each >= 100 for each in spread_over(by_label, Counter({1: 40}), 12)) == 4


def test_an_answered_regions_likeness_does_not_rest_on_its_own_answer():
    rng = np.random.default_rng(0)
    looks, flags = rng.normal(size=(50, 30)), ranking.cue_flags([None] * 50)
    rows, answered = ranking.features(looks, np.ones(50), np.full(50, 20), flags), np.arange(40)
    accepted = looks[:40, 0] > 0
    without = ranking.likeness(rows, answered[1:], accepted[1:])
    assert ranking.likeness(rows, answered, accepted)[0] == pytest.approx(without[0], abs=1e-4)


def test_a_label_that_the_detector_confuses_with_others_gets_no_figure():
    fish, ray, shark = 1, 2, 3
    confusion = Counter({(fish, fish): 90, (fish, shark): 10, (ray, ray): 10, (ray, shark): 10})
    confusion[ray, fish] = 5
    assert left_by_given_label({fish: 100, ray: 50}, confusion) == {fish: 90 + 10}
