import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.geometry.circles import distances, match_greedily, similar_size, suppress
from benthoscope.geometry.same_animal import REPEATED_FINDING, REPEATED_PROPOSAL
from benthoscope.geometry.tiles import spans

circle_lists = st.lists(
    st.tuples(st.floats(0, 300), st.floats(0, 300), st.floats(1, 80)), max_size=30
)


def array(circles):
    return np.array(circles, dtype=float).reshape(-1, 3)


@pytest.mark.parametrize(
    ("circles", "matches"),
    [
        ([], []),
        ([(110, 100, 10)], [0]),
        ([(110.1, 100, 10)], [-1]),
        ([(100, 100, 30)], [0]),
        ([(100, 100, 31)], [-1]),
        ([(100, 100, 3)], [-1]),
        ([(100, 100, 10), (101, 100, 10)], [0, -1]),
        ([(100, 108, 10), (100, 108, 10)], [1, 0]),
    ],
)
def test_circles_match_the_nearest_free_object_that_they_hit(circles, matches):
    assert (
        match_greedily(array(circles), array([(100, 100, 10), (100, 115, 10)])).tolist() == matches
    )


@given(circle_lists)
def test_suppression_equals_the_plain_greedy_rule(listed):
    circles = array(listed)
    larger = np.maximum.outer(circles[:, 2], circles[:, 2])
    clash = (distances(circles, circles) < 0.8 * larger) & similar_size(circles, circles)
    expected = []
    for index in range(len(circles)):
        if not clash[expected, index].any():
            expected.append(index)
    assert suppress(circles, -np.arange(len(circles)), REPEATED_FINDING).tolist() == expected


def test_a_small_animal_on_a_large_one_is_kept():
    assert suppress(
        array([(50, 50, 80), (55, 50, 10)]), np.array([0.9, 0.8]), REPEATED_PROPOSAL
    ).tolist() == [0, 1]


@given(st.integers(1, 40_000), st.sampled_from([(1280, 96, 32), (1536, 72, 8), (256, 32, 32)]))
def test_tile_cores_cover_an_axis_once_with_context_around_them(length, layout):
    size, margin, align = layout
    parts = spans(length, size, margin, align)
    assert [p.core_start for p in parts] == [0, *(p.core_stop for p in parts[:-1])]
    assert parts[-1].core_stop == length
    for part in parts:
        assert part.core_start < part.core_stop
        assert part.stop - part.start <= size
        assert part.start % align == part.core_start % align == 0
        assert part.start == max(part.core_start - margin, 0)
        assert part.stop == min(part.core_stop + margin, length)
