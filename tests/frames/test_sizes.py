"""Lengths, widths and areas of shapes whose sizes can be worked out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.ecology.sizes import measure

BOX = [(0, 0), (40, 0), (40, 30), (0, 30)]


def ellipse(corners):
    angles = np.linspace(0, math.tau, corners, endpoint=False)
    return np.column_stack([30 * np.cos(angles), 10 * np.sin(angles)])


SHAPES = {
    "box": (BOX, (50, 30, 1200)),
    "triangle": ([(0, 0), (4, 0), (0, 3)], (5, 2.4, 6)),
    "L": ([(0, 0), (4, 0), (4, 1), (1, 1), (1, 4), (0, 4)], (32**0.5, 5 / 2**0.5, 7)),
    "bow tie": ([(0, 0), (40, 30), (40, 0), (0, 30)], (50, 30, 600)),
    "bow tie with a corner in its knot": (
        [(0, 0), (20, 15), (40, 30), (40, 0), (20, 15), (0, 30)],
        (50, 30, 600),
    ),
    "box that is drawn twice": (BOX * 2, (50, 30, 1200)),
    "ellipse": (ellipse(200), (60, 20, 300 * math.pi)),
    "ellipse of many corners": (ellipse(3000), (60, 20, 300 * math.pi)),
    "sliver": ([(0, 0), (3, 4), (6, 8)], (10, 0, 0)),
}


@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(angle=st.floats(0, math.tau), shift=st.floats(0, 1e6), is_reversed=st.booleans())
def test_sizes_are_those_known_by_hand_wherever_a_shape_lies(name, angle, shift, is_reversed):
    vertices, expected = SHAPES[name]
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    moved = np.array(vertices, float)[:: -1 if is_reversed else 1] @ turn + shift
    assert measure(moved) == pytest.approx(expected, rel=2e-3, abs=1e-4)


def test_a_maps_pixels_may_be_oblong():
    """A pixel is 4 m across and 1 m down, so the unit is 2 m, and the box is 160 by 30 m."""
    measures = measure(np.array(BOX, float), [4, 0, 0, -1])
    assert measures == pytest.approx((math.hypot(80, 15), 15, 1200))
