"""Circles as (n, 3) arrays of x, y, r. Pixel (0, 0) covers the square from 0 to 1."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.same_animal import (
    HIT,
    MAX_RADIUS_RATIO,
    TWO_POINTS_PX,
    Match,
    Suppression,
)

_PAIRS_AT_ONCE = 500_000


class Circle(Protocol):
    """Anything that has a circle, such as a region, a mark or a finding."""

    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def r(self) -> float: ...


def as_array(circles: Iterable[Circle]) -> Floats:
    return np.array([(c.x, c.y, c.r) for c in circles], dtype=np.float64).reshape(-1, 3)


def check_within(circle: Circle, filename: str, width: int, height: int) -> None:
    """Refuse a circle whose centre is off the image. Its rim may be, as animals are cut off too."""
    if not (0 <= circle.x <= width and 0 <= circle.y <= height):
        fault = f"The circle at ({circle.x:g}, {circle.y:g}) lies outside"
    elif circle.r > max(width, height):
        fault = f"A radius of {circle.r:g} px is larger than"
    else:
        return
    raise InvalidInputError(f"{fault} {filename}, which is {width} x {height} px")


def distances(a: Floats, b: Floats) -> Floats:
    """Return the distances between centres, shaped (len(a), len(b))."""
    apart: Floats = np.hypot(a[:, None, 0] - b[None, :, 0], a[:, None, 1] - b[None, :, 1])
    return apart


def similar_size(a: Floats, b: Floats, ratio: float = MAX_RADIUS_RATIO) -> Bools:
    return (a[:, None, 2] >= b[None, :, 2] / ratio) & (a[:, None, 2] <= b[None, :, 2] * ratio)


def overlapping(a: Floats, b: Floats) -> Bools:
    return distances(a, b) < a[:, None, 2] + b[None, :, 2]


def suppress(circles: Floats, scores: Floats, rule: Suppression, limit: int | None = None) -> Ints:
    """Return the indices of the circles that non-maximum suppression keeps, best first."""
    by_x = np.argsort(circles[:, 0], kind="stable")
    sorted_x, sorted_y = circles[by_x, 0], circles[by_x, 1]
    alive = np.ones(len(circles), dtype=bool)
    kept: list[int] = []
    # Only the circles in a strip around each one can be near enough.
    spans = rule.reach * rule.radius_ratio * circles[:, 2]
    starts = np.searchsorted(sorted_x, circles[:, 0] - spans)
    stops = np.searchsorted(sorted_x, circles[:, 0] + spans)
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(kept) == limit:
            break
        if not alive[index]:
            continue
        kept.append(index)
        best = circles[index : index + 1]
        strip = slice(starts[index], stops[index])
        near = by_x[strip][np.abs(sorted_y[strip] - best[0, 1]) < spans[index]]
        larger_radii = np.maximum(best[0, 2], circles[near, 2])
        is_close = distances(best, circles[near])[0] < rule.reach * larger_radii
        is_similar = similar_size(best, circles[near], rule.radius_ratio)[0]
        alive[near[is_close & is_similar]] = False
    return np.array(kept, dtype=np.intp)


def match_greedily(
    circles: Floats, targets: Floats, taken: Bools | None = None, rule: Match = HIT
) -> Ints:
    """Return, for each circle in turn, the index of the nearest free target it matches, or -1.

    Each target is matched at most once. Those that are marked in `taken` are not free.
    A radius of NaN stands for a point, which takes the size of what it is compared with.
    """
    free = np.arange(len(targets)) if taken is None else np.flatnonzero(~taken)
    matches, used = np.full(len(circles), -1, dtype=np.intp), set()
    widest = targets[free]
    widest[np.isnan(widest[:, 2]), 2] = np.nanmax(circles[:, 2], initial=TWO_POINTS_PX)
    for own, near in _in_strips(circles, widest, rule.reach):
        (x, y, r), (target_x, target_y, target_r) = circles[own].T, targets[free[near]].T
        r, target_r = shared_size(r, target_r), shared_size(target_r, r)
        offsets = np.hypot(x - target_x, y - target_y) / target_r
        is_similar = (r >= target_r / rule.radius_ratio) & (r <= target_r * rule.radius_ratio)
        hits = np.flatnonzero((offsets <= rule.reach) & is_similar)
        hits = hits[np.lexsort((near[hits], offsets[hits], own[hits]))]
        for index, target in zip(own[hits].tolist(), free[near[hits]].tolist(), strict=True):
            if matches[index] < 0 and target not in used:
                matches[index] = target
                used.add(target)
    return matches


def shared_size(radii: Floats, others: Floats) -> Floats:
    """Return the radii, with the other's in place of a point's NaN."""
    return np.where(np.isnan(radii), np.where(np.isnan(others), TWO_POINTS_PX, others), radii)


def _in_strips(circles: Floats, targets: Floats, reach: float) -> Iterator[tuple[Ints, Ints]]:
    """Yield the indices of the circles and targets that may be near enough, judging by x alone.

    The pairs come in the order of the circles, and in portions, since a mosaic has many millions.
    """
    by_x = np.argsort(targets[:, 0])
    span = reach * targets[:, 2].max(initial=0) + 1
    starts = np.searchsorted(targets[by_x, 0], circles[:, 0] - span)
    counts = np.searchsorted(targets[by_x, 0], circles[:, 0] + span) - starts
    step = max(1, _PAIRS_AT_ONCE // counts.max(initial=1))
    for first in range(0, len(circles) if counts.any() else 0, step):
        some = slice(first, first + step)
        own = np.repeat(np.arange(len(circles))[some], counts[some])
        shifts = np.repeat(starts[some] + counts[some] - counts[some].cumsum(), counts[some])
        yield own, by_x[np.arange(len(own)) + shifts]


def match_in_turns(
    circles: Floats,
    targets: Floats,
    rules: Sequence[Match],
    matches: Ints | None = None,
    on_offer: Bools | None = None,
) -> Ints:
    """Match the circles that have no target yet by each rule in turn, the strictest first.

    `matches` holds those that were made before. Only targets that are `on_offer` can be matched.
    """
    matches = np.full(len(circles), -1, np.intp) if matches is None else matches.copy()
    for rule in rules:
        waiting = matches < 0
        taken = np.zeros(len(targets), bool) if on_offer is None else ~on_offer
        taken[matches[~waiting]] = True
        if waiting.any() and not taken.all():
            matches[waiting] = match_greedily(circles[waiting], targets, taken, rule)
    return matches
