"""Where sample points lie."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.api.cover import PointDesign
from benthoscope.cover.placing import open_area, place_points, spaced_frames

DESIGNS = [PointDesign.RANDOM, PointDesign.STRATIFIED, PointDesign.GRID]


def test_a_grid_has_a_point_in_the_middle_of_each_cell_in_reading_order():
    points = place_points(open_area((400, 300), 0.1), 6, PointDesign.GRID, 0, "a")
    assert points.tolist() == [[x, y] for y in (90, 210) for x in (93, 200, 306)]


def test_stratified_points_have_a_cell_each_and_follow_the_seed_and_the_image():
    area = open_area((500, 400), 0)
    a, again, other_seed, other_image = (
        place_points(area, 20, PointDesign.STRATIFIED, seed, name)
        for seed, name in ((1, "a"), (1, "a"), (2, "a"), (1, "b"))
    )
    assert (a // 100).tolist() == [[x, y] for y in range(4) for x in range(5)]
    assert a.tolist() == again.tolist() != other_seed.tolist() != other_image.tolist() != a.tolist()


@settings(max_examples=60)
@given(
    st.sampled_from(DESIGNS),
    st.integers(1, 200),
    st.tuples(st.integers(200, 3000), st.integers(200, 3000)),
    st.floats(0, 0.25),
    st.floats(0, 0.5),
)
def test_an_image_gets_all_its_points_inside_the_margin_and_outside_zones(
    design, count, size, margin, edge
):
    zone = edge, 0.3, edge + 0.2, 0.6
    x, y = (place_points(open_area(size, margin, [zone]), count, design, 0, "a") / size).T
    assert len(x) == count
    assert np.abs(np.array([x, y]) - 0.5).max() <= 0.5 - margin + 1 / min(size)
    assert not ((zone[0] <= x) & (x <= zone[2]) & (zone[1] <= y) & (y <= zone[3])).any()


@pytest.mark.parametrize("design", DESIGNS[:2])
@pytest.mark.parametrize("zones", [[], [(0, 0, 0.5, 0.5)]])
def test_every_part_of_the_seabed_gets_its_share_of_the_points(design, zones):
    """No even grid has 7 cells, so the rows differ."""
    area = open_area((600, 600), 0, zones)
    points = np.concatenate([place_points(area, 7, design, seed, "a") for seed in range(600)])
    counts = np.histogram2d(*points.T, bins=4, range=[[0, 600]] * 2)[0]
    open_cells = counts[counts > 0]
    assert len(open_cells) == (12 if zones else 16)
    assert np.abs(open_cells - open_cells.mean()).max() < 3.5 * open_cells.mean() ** 0.5


def test_an_image_without_room_gets_no_points():
    covered = open_area((100, 100), 0, [(0, 0, 1, 1)])
    speck = open_area((100, 100), 0, within=[shapely.box(0, 0, 2, 2)])
    assert [len(place_points(a, 5, PointDesign.RANDOM, 0, "a")) for a in (covered, speck)] == [0, 0]


def test_frames_are_chosen_by_the_seabed_that_has_gone_by():
    assert spaced_frames([1, 0.9, 0, 0.6]) == [True, True, False, True]
    assert sum(spaced_frames([0.1] * 100)) == sum(spaced_frames([0.01] * 500 + [0.25] * 20)) == 10
    assert sum(spaced_frames([1 / 3] * 3)) == 1
