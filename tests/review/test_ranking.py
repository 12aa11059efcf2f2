from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from benthoscope.api.paper import PaperSettings
from benthoscope.models.cues import Cue
from benthoscope_gateway.review import ranking, sizing
from benthoscope_gateway.review.progress import (
    advise_by_quota,
    advise_on_candidates,
    advise_on_proposals,
    poor_hit_rate,
)

NONE = np.array([], np.intp)


def rows_of(embeddings, cues=None):
    scores = np.linspace(3, 0.1, len(embeddings))
    flags = ranking.cue_flags(cues or [None] * len(embeddings))
    return ranking.features(embeddings, scores, np.full(len(embeddings), 20.0), flags)


def test_each_cue_is_tried_on_the_first_pages_and_her_answers_decide_among_them():
    cues = [Cue.NOVELTY] * 300 + [Cue.DARK, Cue.BRIGHT] * 100 + [Cue.NOVELTY] * 500
    rows, flags, seen = rows_of(np.empty((1000, 0)), cues), ranking.cue_flags(cues), NONE
    pages = []
    for _ in range(4):
        priority = ranking.priorities(rows, seen, np.array([cues[i] == Cue.DARK for i in seen]))
        page, _ = ranking.compose_page(rows, priority, seen, 50, 0, cues=flags)
        pages.append(Counter(cues[i] for i in page))
        seen = np.concatenate([seen, page])
    assert pages[0] == {Cue.NOVELTY: 40, Cue.DARK: 5, Cue.BRIGHT: 5}
    assert pages[1][Cue.BRIGHT] == 5
    assert pages[2] == {Cue.DARK: 50}


def test_a_rare_kind_is_shown_although_the_common_one_ranks_higher():
    looks = np.random.default_rng(0).normal(size=(900, 16))
    looks[:600, 0] += 8
    looks[880:883, 1] += 8
    rows, seen = rows_of(looks), np.r_[0:25, 600:625]
    priority = ranking.priorities(rows, seen, seen < 600)
    best, unusual = ranking.compose_page(rows, priority, seen, 50, 0.1)
    assert (len(best), best.max() < 600) == (45, True)
    assert {880, 881, 882} & set(unusual)


@given(
    st.integers(0, 60),
    st.integers(0, 60),
    st.integers(1, 40),
    st.sampled_from([0, 4]),
    st.sampled_from([0.1, 1]),
)
def test_a_page_is_full_and_holds_nothing_twice_or_seen(count, seen_count, size, dimensions, share):
    # Equal embeddings are the hard case: no distance tells the chosen from the rest.
    rows, seen = rows_of(np.ones((count, dimensions))), np.arange(min(seen_count, count))
    priority = ranking.priorities(rows, seen, seen % 2 == 0)
    cues = ranking.cue_flags([[*Cue][index % len(Cue)] for index in range(count)])
    page = ranking.compose_page(rows, priority, seen, size, share, cues=cues)
    page = np.concatenate(page).tolist()
    assert len(set(page) - set(seen.tolist())) == len(page) == min(size, count - len(seen))


@given(st.integers(0, 700), st.integers(1, 100))
def test_the_farthest_points_are_those_that_comparing_all_pairs_gives(known_count, count):
    rng = np.random.default_rng(known_count)
    points, known = rng.normal(size=(100, 6)), rng.normal(size=(known_count + 1, 6))
    for index in ranking.farthest(points, known, count):
        assert index == cdist(points, known).min(axis=1).argmax()
        known = np.vstack([known, points[index]])


def test_the_expected_yield_follows_a_falling_hit_rate():
    hits = np.random.default_rng(0).random(1400) < 0.9 * 0.5 ** (np.arange(1400) / 500)
    assert ranking.expected_hits(hits[:1200], 200) == pytest.approx(hits[1200:].sum(), rel=0.3)
    assert ranking.expected_hits(hits[:399], 200) is None
    assert ranking.expected_hits(np.append(hits, [True] * 30), 200) is None
    assert ranking.expected_hits(np.zeros(400, bool), 200) == 0


def test_without_answers_the_scores_decide():
    rows = rows_of(np.random.default_rng(0).normal(size=(30, 4)))
    best, _ = ranking.compose_page(rows, ranking.priorities(rows, NONE, NONE > 0), NONE, 10, 0.1)
    assert best.tolist() == list(range(9))


@pytest.mark.parametrize(
    ("accepts", "dried_up", "remaining", "advice"),
    [
        (0, True, 0, "too_few"),
        (20, True, 900, "too_few"),
        (20, True, 0, "train"),
        (150, False, 900, "keep_going"),
        (150, True, 900, "train"),
        (600, False, 900, "train"),
    ],
)
def test_when_training_is_worth_starting(accepts, dried_up, remaining, advice):
    assert advise_on_proposals(accepts, dried_up, remaining) == advice


@pytest.mark.parametrize(
    ("added", "dried_up", "remaining", "advice"),
    [
        (10, False, 900, "keep_going"),
        (300, True, 900, "train"),
        (300, False, 0, "train"),
        (10, True, 900, "enough_rounds"),
    ],
)
def test_when_another_round_is_worth_it(added, dried_up, remaining, advice):
    assert advise_on_candidates(1000, added, dried_up, remaining) == advice


@pytest.mark.parametrize(
    ("stage", "by_label", "remaining", "advice"),
    [
        (2, [], 900, "too_few"),
        (2, [900, 599], 900, "keep_going"),
        (2, [900, 600], 900, "train"),
        (2, [20], 0, "train"),
        (4, [900], 1, "keep_going"),
        (4, [900], 0, "enough_rounds"),
    ],
)
def test_the_paper_takes_600_a_class_then_every_candidate(stage, by_label, remaining, advice):
    assert advise_by_quota(PaperSettings().accepts_per_class, stage, by_label, remaining) == advice


def test_radii_are_learnt_kind_by_kind():
    """Only the disc of one kind stands out, and not its arms."""
    rng = np.random.default_rng(0)
    has_arms, sides = np.arange(300) % 2, rng.uniform(50, 150, 300)
    looks = rng.normal(5, 1, (300, 32)) + 3 * has_arms[:, None]
    radii = sides / 3 * np.where(has_arms, 1.6, 0.9)
    assert sizing.fitted_radii(looks, sides, radii[:200]) == pytest.approx(radii[200:], rel=0.2)


def test_review_ends_sooner_only_where_another_round_can_follow():
    assert poor_hit_rate(1 / 2, is_repeatable=True) == 1 / 7
    assert poor_hit_rate(1, is_repeatable=True) == 0.4
    assert poor_hit_rate(0.1, is_repeatable=True) == poor_hit_rate(0.8, is_repeatable=False) == 0.1


def test_the_smallest_animals_keep_their_radius():
    looks = np.random.default_rng(0).random((40, 8))
    assert sizing.fitted_radii(looks, np.full(40, 48), np.full(30, 4)) == pytest.approx(4)
