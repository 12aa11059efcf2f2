"""Circles as (n, 3) arrays of x, y, r. Pixel (0, 0) covers the square from 0 to 1."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints

# Circles whose radii differ by more than this mark different things, such as a shrimp on a sponge.
MAX_RADIUS_RATIO = 3.0


class Circle(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def r(self) -> float: ...


def as_array(circles: Iterable[Circle]) -> Floats:
    return np.array([(c.x, c.y, c.r) for c in circles], dtype=np.float64).reshape(-1, 3)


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


def claim(
    circles: Floats,
    objects: Floats,
    taken: Bools | None = None,
    reach: float = 1.0,
    ratio: float = MAX_RADIUS_RATIO,
) -> Ints:
    """For each circle in turn, the index of the nearest free object that it hits, or -1.

    A circle hits an object of similar size when its centre lies within `reach` times the object's
    radius. Each object is claimed once; those marked in `taken` are not on offer.
    """
    free = np.ones(len(objects), dtype=bool) if taken is None else ~taken
    claimed = np.full(len(circles), -1, dtype=np.intp)
    for index, circle in enumerate(circles[:, None]):
        offsets = distances(circle, objects)[0] / objects[:, 2]
        hits = np.flatnonzero(free & (offsets <= reach) & similar_size(circle, objects, ratio)[0])
        if len(hits):
            claimed[index] = hits[np.argmin(offsets[hits])]
            free[claimed[index]] = False
    return claimed
