"""The length, width and area of an outline, in the units of its vertices."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from benthoscope.arrays import Floats
from benthoscope.ecology.scale import by_ground_steps

# Beyond this many, comparing every pair of edges or corners would take too long.
_MOST_CORNERS = 512
_SCANLINES = 1024


class Measures(NamedTuple):
    length: float  # the longest distance across it, known as the maximum Feret diameter
    width: float  # the narrowest gap that it passes through, or the minimum Feret diameter
    area: float


def measure(vertices: Floats, ground_steps: Sequence[float] | None = None) -> Measures:
    """Measure a polygon whose vertices are shaped (n, 2).

    A map's pixels may not be square. With its steps, the unit is a square of the same area.
    """
    # Far from the origin, as on a mosaic, the products below would lose their precision.
    vertices = vertices - vertices[0]
    if ground_steps:
        vertices = vertices @ np.reshape(ground_steps, (2, 2)) / by_ground_steps(ground_steps)
    return Measures(*_diameters(vertices), _area(vertices))


def _diameters(vertices: Floats) -> tuple[float, float]:
    """Return the largest and the smallest distance between two parallel lines that touch it."""
    indices = cv2.convexHull(vertices.astype(np.float32), returnPoints=False)
    hull = vertices[np.asarray(indices, np.intp).ravel()]
    corners = hull[:, 0] + 1j * hull[:, 1]
    edges = _following(corners) - corners
    if not edges.any():
        return 0.0, 0.0
    if len(corners) > _MOST_CORNERS:
        turns = np.exp(1j * np.linspace(0, np.pi, _MOST_CORNERS, endpoint=False))
        spans = [np.ptp((corners * turn).real) for turn in turns]
        return float(max(spans)), float(min(spans))
    # The narrowest gap always lies along an edge of the hull.
    edges = edges[edges != 0]
    across = (corners * (edges.conj() / abs(edges))[:, None]).imag
    return float(abs(corners - corners[:, None]).max()), float(np.ptp(across, axis=1).min())


def _area(vertices: Floats) -> float:
    """Return the area that the outline goes around. What it goes around twice counts once."""
    if len(vertices) > _MOST_CORNERS or _crosses_itself(vertices):
        return _scanned_area(vertices)
    (x, y), (next_x, next_y) = vertices.T, _following(vertices).T
    return float(abs(x @ next_y - y @ next_x) / 2)


def _crosses_itself(vertices: Floats) -> bool:
    """Return whether two edges cross, or may do so at a vertex that lies on another edge."""
    corners = vertices[:, 0] + 1j * vertices[:, 1]
    edges = _following(corners) - corners
    # For each edge, on which side of it each vertex lies.
    sides = ((corners - corners[:, None]) * edges.conj()[:, None]).imag
    ends = sides, _following(sides.T).T
    reaches = (ends[0] * ends[1] <= 0) & (ends[0] != ends[1])
    meets = np.triu(reaches & reaches.T, 2)
    meets[0, -1] = False  # The last edge ends where the first begins.
    return bool(meets.any())


def _scanned_area(vertices: Floats) -> float:
    """Add up what lies inside along many level lines, since loops would cancel each other out."""
    (x, y), (next_x, next_y) = vertices.T, _following(vertices).T
    step = np.ptp(y) / _SCANLINES
    levels = y.min() + step * (np.arange(_SCANLINES) + 0.5)
    inside = 0.0
    for some in np.array_split(levels, min(1 + len(x) // _MOST_CORNERS, _SCANLINES)):
        line, edge = np.nonzero((y <= some[:, None]) != (next_y <= some[:, None]))
        rise = next_y[edge] - y[edge]
        at = x[edge] + (some[line] - y[edge]) / rise * (next_x[edge] - x[edge])
        order = np.lexsort((at, line))
        # Along each line, the outline goes up as often as down, so the sum ends at 0.
        windings = np.cumsum(np.sign(rise[order]))[:-1]
        inside += np.diff(at[order])[windings != 0].sum()
    return float(inside * step)


def _following(values: NDArray[Any]) -> NDArray[Any]:
    """Return each vertex's successor."""
    return np.concatenate([values[1:], values[:1]])
