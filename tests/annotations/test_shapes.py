"""The geometry type, for every shape."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.api import geometry as api
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.messages import from_message, to_message
from benthoscope.geometry.shapes import MIN_RADIUS_PX, Disc, Geometry, Shape

UNIT_SHAPES = {
    Shape.POINT: [(0, 0)],
    Shape.RECTANGLE: [(-2, -1), (2, -1), (2, 1), (-2, 1)],
    Shape.ELLIPSE: [(-2, 0), (0, -1), (2, 0), (0, 1)],
    Shape.POLYGON: [(0, 0), (2, 0), (1, 1), (1, 3), (-1, 2)],
    Shape.LINE: [(0, 0), (1, 2), (3, 2)],
}
coordinates = st.integers(0, 400_000).map(lambda n: n / 100)
circles = st.builds(Disc, coordinates, coordinates, st.integers(50, 30_000).map(lambda n: n / 100))


@st.composite
def geometries(draw, shapes=tuple(Shape)):
    shape, (x, y, size) = draw(st.sampled_from(shapes)), draw(circles)
    if shape == Shape.CIRCLE:
        return Geometry(shape, (x, y, size))
    angle = draw(st.floats(0, math.tau))
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    vertices = size * np.array(UNIT_SHAPES[shape]) @ turn + (x, y)
    return Geometry.checked(shape, vertices.round(2).ravel().tolist())


outlined = geometries(tuple(shape for shape in UNIT_SHAPES if shape != Shape.POINT))


@given(outlined, circles)
def test_a_shape_follows_its_circle_without_changing_its_kind_or_proportions(geometry, circle):
    before = geometry.circle
    moved = geometry.following(before, circle)
    scale = circle.r / before.r
    assert moved.shape == geometry.shape
    offsets = moved.vertices - circle[:2]
    np.testing.assert_allclose(offsets, scale * (geometry.vertices - before[:2]), atol=1e-4)
    if min(before.r, circle.r) > MIN_RADIUS_PX:
        assert moved.circle == pytest.approx(circle, abs=1e-4)


@given(outlined, circles)
def test_moving_a_shape_back_restores_it(geometry, circle):
    back = geometry.following(geometry.circle, circle).following(circle, geometry.circle)
    assert back.points == pytest.approx(geometry.points, abs=1e-3)
    assert geometry.following(geometry.circle, geometry.circle) == geometry


@pytest.mark.parametrize(
    ("circle", "expected"),
    [
        (Disc(52, 60, 10), Geometry(Shape.POINT, (52, 60))),
        (Disc(50, 60, 10), Geometry(Shape.CIRCLE, (50, 60, 10))),
        (Disc(52, 60, 25), Geometry(Shape.CIRCLE, (52, 60, 25))),
    ],
)
def test_a_point_stays_one_until_it_is_given_a_size(circle, expected):
    point = Geometry(Shape.POINT, (50, 60))
    assert point.following(point.circle, circle) == expected


@given(geometries())
def test_json_the_api_and_the_proto_keep_a_geometry(geometry):
    assert Geometry.from_json(geometry.to_json()) == geometry
    message = to_message(geometry)
    assert from_message(message.FromString(message.SerializeToString())) == geometry
    sent = api.Geometry.of(geometry).model_dump_json()
    assert api.Geometry.model_validate_json(sent).checked() == geometry


@given(geometries(), st.sampled_from([0.25, 1, 3]), coordinates, coordinates)
def test_a_box_is_transformed_as_its_shape_is(geometry, scale, across, down):
    expected = scale * np.array(geometry.box) + (across, down, across, down)
    assert geometry.transformed(scale, across, down).box == pytest.approx(expected)


@given(outlined)
def test_a_tool_that_lacks_a_shape_gets_one_with_the_same_extent(geometry):
    stand_in = geometry.limited_to([Shape.POLYGON, Shape.LINE])
    assert stand_in.shape == (Shape.POLYGON if geometry.has_area else Shape.LINE)
    assert stand_in.box == geometry.box


@pytest.mark.parametrize(
    ("shape", "points", "expected"),
    [
        (Shape.POLYGON, [0, 0, 4, 0, 0, 3, 0, 0], Geometry(Shape.POLYGON, (0, 0, 4, 0, 0, 3))),
        (Shape.POLYGON, [0, 0, 4, 0, 0, 0], Geometry(Shape.LINE, (0, 0, 4, 0))),
        (Shape.RECTANGLE, [1, 1, 5, 1, 5, 1, 1, 1], Geometry(Shape.LINE, (1, 1, 5, 1))),
        (Shape.ELLIPSE, [2, 3] * 4, Geometry(Shape.POINT, (2, 3))),
    ],
)
def test_a_collapsed_shape_becomes_what_it_is(shape, points, expected):
    assert Geometry.checked(shape, points) == expected


@pytest.mark.parametrize(
    ("shape", "points"),
    [
        (Shape.CIRCLE, [1, 1, 0]),
        (Shape.POINT, [1, 1, 1]),
        (Shape.RECTANGLE, [0, 0, 9, 9]),
        (Shape.POLYGON, []),
        (Shape.LINE, [0, 0, 9]),
        (Shape.LINE, [0, 0, 9, math.nan]),
        (Shape.LINE, [0, 0, 9, 1e9]),
    ],
)
def test_impossible_numbers_are_refused(shape, points):
    with pytest.raises(InvalidInputError):
        Geometry.checked(shape, points)


def test_a_move_with_a_rounded_radius_keeps_the_size():
    box = Geometry.of_box(0, 0, 38.37, 53.05)
    x, y, r = box.circle
    moved = box.following(box.circle, Disc(x + 50, y, round(r, 1))).box
    assert moved == pytest.approx((50, 0, 88.37, 53.05))
