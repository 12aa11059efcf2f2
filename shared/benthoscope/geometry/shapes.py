"""The shapes that other tools draw, and the circle that stands for each."""

import math
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.errors import InvalidInputError

# A smaller shape is as good as a point, and no circle could be expected to match it.
MIN_RADIUS_PX = 10.0
MAX_VERTICES = 100_000
_MAX_COORDINATE = 1e7
_ROUND_CORNERS = 24

Box = tuple[float, float, float, float]  # left, top, right, bottom


class Shape(StrEnum):
    """All but the first two have an outline: x, y, x, y, ..."""

    CIRCLE = "circle"
    POINT = "point"
    RECTANGLE = "rectangle"  # four corners in order, at any angle
    ELLIPSE = "ellipse"  # the four ends of its axes, in order
    POLYGON = "polygon"  # without a repeat of the first vertex
    LINE = "line"


_COUNTS = {Shape.CIRCLE: 3, Shape.POINT: 2, Shape.RECTANGLE: 8, Shape.ELLIPSE: 8}


def checked(shape: Shape, numbers: Sequence[float]) -> tuple[Shape, tuple[float, ...]]:
    """The shape in our form. One that has collapsed becomes the line or point that it is."""
    count = len(numbers)
    if count != _COUNTS.get(shape, min(max(count - count % 2, 2), 2 * MAX_VERTICES)):
        raise InvalidInputError(f"a {shape} cannot be made of {count} numbers")
    if not all(abs(number) <= _MAX_COORDINATE for number in numbers):
        raise InvalidInputError(f"a {shape} has a coordinate beyond any image")
    if shape == Shape.CIRCLE:
        if numbers[2] <= 0:
            raise InvalidInputError("the radius must be positive")
        return shape, tuple(numbers)
    vertices = list(zip(numbers[::2], numbers[1::2], strict=True))
    distinct = list(dict.fromkeys(vertices))
    if len(distinct) == 1:
        shape, vertices = Shape.POINT, distinct
    elif shape != Shape.LINE and len(distinct) < (3 if shape == Shape.POLYGON else 4):
        shape, vertices = Shape.LINE, distinct
    elif shape == Shape.POLYGON and vertices[0] == vertices[-1]:
        vertices.pop()
    return shape, tuple(number for vertex in vertices for number in vertex)


def circle_of(shape: Shape, numbers: Sequence[float]) -> tuple[float, float, float]:
    """The middle of the shape, and half of its longer side or axis."""
    if shape == Shape.CIRCLE:
        return numbers[0], numbers[1], numbers[2]
    xs, ys = numbers[::2], numbers[1::2]
    if shape in (Shape.RECTANGLE, Shape.ELLIPSE):
        a, b, c, d = zip(xs, ys, strict=True)
        spans = ((a, b), (b, c)) if shape == Shape.RECTANGLE else ((a, c), (b, d))
        length = max(math.dist(*span) for span in spans)
    else:
        length = max(max(xs) - min(xs), max(ys) - min(ys))
    return (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(length / 2, MIN_RADIUS_PX)


def corners(box: Box) -> tuple[float, ...]:
    left, top, right, bottom = box
    return left, top, right, top, right, bottom, left, bottom


def polygon_of(shape: Shape, numbers: Sequence[float]) -> Floats:
    """Vertices as (n, 2). Round shapes are approximated."""
    if shape == Shape.CIRCLE:
        centre, axes = np.array(numbers[:2]), np.eye(2) * numbers[2]
    elif shape == Shape.ELLIPSE:
        ends = np.reshape(numbers, (4, 2))
        centre, axes = ends.mean(axis=0), (ends[:2] - ends[2:]) / 2
    else:
        return np.reshape(np.array(numbers, float), (-1, 2))
    angles = np.linspace(0, math.tau, _ROUND_CORNERS, endpoint=False)
    vertices: Floats = centre + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
    return vertices


def box_of(shape: Shape, numbers: Sequence[float]) -> Box:
    vertices = polygon_of(shape, numbers)
    (left, top), (right, bottom) = vertices.min(axis=0).tolist(), vertices.max(axis=0).tolist()
    return left, top, right, bottom


def as_drawn(numbers: Sequence[float]) -> Shape:
    """What a polygon stands for, from tools that write boxes as polygons."""
    xs, ys = numbers[::2], numbers[1::2]
    is_box = len(numbers) == 8 and len(set(xs)) == len(set(ys)) == 2
    upright = is_box and all(xs[i] == xs[i - 1] or ys[i] == ys[i - 1] for i in range(4))
    return Shape.RECTANGLE if upright else Shape.POLYGON
