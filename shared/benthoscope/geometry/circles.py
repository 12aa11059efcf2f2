"""Circles as (n, 3) arrays of x, y, r. Pixel (0, 0) covers the square from 0 to 1."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.errors import InvalidInputError

# Circles whose radii differ by more than this mark different things, such as a shrimp on a sponge.
MAX_RADIUS_RATIO = 3.0
# The reach and ratio within which two circles are the same but for rounding, or the same animal.
EXACT, CLOSE = (0.02, 1.02), (0.5, 1.7)
# For a point, which says nothing of size.
CENTRAL = 0.5, float("inf")


class Circle(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def r(self) -> float: ...


def as_array(circles: Iterable[Circle]) -> Floats:
    return np.array([(c.x, c.y, c.r) for c in circles], dtype=np.float64).reshape(-1, 3)


def check_within(circle: Circle, filename: str, width: int, height: int) -> None:
    """A circle may reach over the edge, as animals do, but its centre may not."""
    image = f"{filename}, which is {width} x {height} px"
    if not (0 <= circle.x <= width and 0 <= circle.y <= height):
        raise InvalidInputError(f"The circle at ({circle.x:g}, {circle.y:g}) lies outside {image}")
    if circle.r > max(width, height):
        raise InvalidInputError(f"A radius of {circle.r:g} px is larger than {image}")


def distances(a: Floats, b: Floats) -> Floats:
    """Distances between centres, shaped (len(a), len(b))."""
    apart: Floats = np.hypot(a[:, None, 0] - b[None, :, 0], a[:, None, 1] - b[None, :, 1])
    return apart


def similar_size(a: Floats, b: Floats, ratio: float = MAX_RADIUS_RATIO) -> Bools:
    return (a[:, None, 2] >= b[None, :, 2] / ratio) & (a[:, None, 2] <= b[None, :, 2] * ratio)


def overlapping(a: Floats, b: Floats) -> Bools:
    return distances(a, b) < a[:, None, 2] + b[None, :, 2]


def suppress(circles: Floats, scores: Floats, reach: float, limit: int | None = None) -> Ints:
    """Indices of the circles to keep, best first.

    A circle gives way to a better one of similar size whose centre is nearer than `reach` times
    the larger radius.
    """
    by_x = np.argsort(circles[:, 0], kind="stable")
    sorted_x, sorted_y = circles[by_x, 0], circles[by_x, 1]
    alive = np.ones(len(circles), dtype=bool)
    kept: list[int] = []
    spans = reach * MAX_RADIUS_RATIO * circles[:, 2]
    starts, stops = (np.searchsorted(sorted_x, circles[:, 0] + side * spans) for side in (-1, 1))
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(kept) == limit:
            break
        if not alive[index]:
            continue
        kept.append(index)
        best = circles[index : index + 1]
        strip = slice(starts[index], stops[index])
        near = by_x[strip][np.abs(sorted_y[strip] - best[0, 1]) < spans[index]]
        close = distances(best, circles[near]) < reach * np.maximum(best[0, 2], circles[near, 2])
        alive[near[(close & similar_size(best, circles[near]))[0]]] = False
    return np.array(kept, dtype=np.intp)


def match_greedily(
    circles: Floats,
    objects: Floats,
    taken: Bools | None = None,
    reach: float = 1.0,
    ratio: float = MAX_RADIUS_RATIO,
) -> Ints:
    """For each circle in turn, the index of the nearest free object that it hits, or -1.

    A circle hits an object of similar size when its centre lies within `reach` times the object's
    radius. Each object is matches once; those marked in `taken` are not on offer.
    """
    free = np.ones(len(objects), dtype=bool) if taken is None else ~taken
    matches = np.full(len(circles), -1, dtype=np.intp)
    by_x = np.argsort(objects[:, 0])
    span = reach * objects[:, 2].max(initial=0) + 1
    starts, stops = (np.searchsorted(objects[by_x, 0], circles[:, 0] + s) for s in (-span, span))
    for index in np.flatnonzero(starts < stops):
        circle, near = circles[index : index + 1], np.sort(by_x[starts[index] : stops[index]])
        offsets = distances(circle, objects[near])[0] / objects[near, 2]
        hits = free[near] & (offsets <= reach) & similar_size(circle, objects[near], ratio)[0]
        if hits.any():
            matches[index] = near[hits][np.argmin(offsets[hits])]
            free[matches[index]] = False
    return matches


def match_in_turns(
    circles: Floats,
    objects: Floats,
    rules: Sequence[tuple[float, float]],
    matches: Ints | None = None,
    on_offer: Bools | None = None,
) -> Ints:
    """Those that have `matches` nothing yet match_greedily by each reach and ratio in turn."""
    matches = np.full(len(circles), -1, np.intp) if matches is None else matches.copy()
    for reach, ratio in rules:
        taken = np.isin(np.arange(len(objects)), matches)
        taken |= False if on_offer is None else ~on_offer
        if not taken.all():
            waiting = matches < 0
            matches[waiting] = match_greedily(circles[waiting], objects, taken, reach, ratio)
    return matches


claim = match_greedily
