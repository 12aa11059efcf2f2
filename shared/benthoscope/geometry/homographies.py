"""Carrying points and circles from one view of a plane to another, by a 3 x 3 matrix."""

import numpy as np

from benthoscope.arrays import Floats


def carry_points(matrix: Floats, points: Floats) -> Floats:
    """Return where points, shaped (n, 2), lie in the other view, or NaN beyond its horizon."""
    carried = points @ matrix[:, :2].T + matrix[:, 2]
    depths = carried[:, 2:]
    return np.asarray(carried[:, :2] / np.where(depths > 0, depths, np.nan))


def area_factors(matrix: Floats, points: Floats) -> Floats:
    """Return the area in the other view of a small unit square at each point."""
    depths = points @ matrix[2, :2] + matrix[2, 2]
    return np.asarray(abs(np.linalg.det(matrix)) / np.where(depths > 0, depths, np.nan) ** 3)


def carry_circles(matrix: Floats, circles: Floats) -> Floats:
    """Return circles, shaped (n, 3), in the other view, each with the area that it has there."""
    centres = circles[:, :2]
    radii = circles[:, 2] * np.sqrt(area_factors(matrix, centres))
    return np.column_stack([carry_points(matrix, centres), radii])
