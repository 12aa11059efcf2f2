"""The cells of a substrate map."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.cover.cells import CellGrid
from benthoscope.ecology.parts import carry_shape

SIDES = st.integers(1, 60_000)


@given(SIDES, SIDES)
@settings(max_examples=40)
def test_any_image_has_few_cells_that_hold_their_centres(width, height):
    grid = CellGrid(width, height)
    assert 40 <= len(grid) <= 400
    assert [grid.cell_at(x, y) for x, y in grid.centres] == [*range(len(grid))]
    assert (grid.cell_at(-5, -5), grid.cell_at(width, height)) == (0, len(grid) - 1)


def test_a_tilted_view_gives_far_cells_more_seabed():
    grid, to_metres = CellGrid(400, 400), np.array([[1, 0, 0], [0, 1, 0], [0, 0.01, -0.5]])
    strip = shapely.box(0, 120, 400, 400) - shapely.box(30, 130, 170, 260)
    far = strip & shapely.box(0, 0, 400, 200)
    on_seabed = carry_shape(to_metres, far).area / carry_shape(to_metres, strip).area
    assert grid.shares_of(strip)[:32].sum() == pytest.approx(far.area / strip.area)
    assert grid.shares_of(strip, to_metres)[:32].sum() == pytest.approx(on_seabed)
    assert on_seabed > 2 * far.area / strip.area


def test_a_place_beside_the_allowed_cells_gets_the_nearest():
    grid = CellGrid(400, 400)
    allowed = np.arange(len(grid)) >= 32
    assert [grid.nearest_cell(120, y, allowed) for y in (10, 199, 260)] == [34, 34, 42]
