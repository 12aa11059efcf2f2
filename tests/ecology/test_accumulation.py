from itertools import combinations

import numpy as np
import pytest

from benthoscope.ecology.accumulation import rarefy
from benthoscope.ecology.longitudes import unwrapped, wrapped


def test_rarefaction_is_the_mean_over_all_subsets():
    holds = np.random.default_rng(0).random((7, 9)) < 0.3
    sizes, species = rarefy(holds.sum(axis=0), 7)
    means = [np.mean([np.any(s, axis=0).sum() for s in combinations(holds, n)]) for n in sizes]
    assert sizes.tolist() == [*range(1, 8)]
    assert species == pytest.approx(means)


def test_a_long_survey_has_few_points_and_an_empty_one_none():
    sizes, species = rarefy(np.array([1, 100_000]), 100_000)
    assert len(sizes) == 200
    assert species == pytest.approx(1 + sizes / 100_000)
    assert not rarefy(np.array([], int), 0)[0].size


@pytest.mark.parametrize(
    ("given", "expected"),
    [([179, -179], [179, 181]), ([1, -1], [1, -1]), ([-170], [-170]), ([-5, -7], [-5, -7])],
)
def test_longitudes_are_joined_the_short_way(given, expected):
    assert unwrapped(np.array(given)).tolist() == expected
    assert [*map(wrapped, expected)] == given
