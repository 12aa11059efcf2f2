"""A flat seabed as a tilted pinhole camera sees it.

The camera's axes are x to the right, y down the image and z along the line of sight. A normal is
the unit vector from the camera straight to the seabed. Places on the seabed are measured from the
point beneath the camera, with x to the right and y backwards, so that nothing is mirrored.
"""

import math
from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.geometry.homographies import carry_points

Normal = tuple[float, float, float]

# As multiples of the distance at the image's near edge. By default the strip ends where an animal
# looks two thirds as large as it does there. Beyond the other, a degree of tilt changes too much.
_USUAL_REACH, _FARTHEST_REACH = 1.5, 5
# How far a corner's scale may differ from the centre's. It bounds a badly measured slight tilt.
_MOST_SLIGHT_CHANGE = 0.3
# Fields of view in water. A lens that is wider than the common one differs less than the narrowest.
COMMON_VIEW_DEG, _NARROWEST_VIEW_DEG = 60, 40


def focal_length(field_of_view_deg: float) -> float:
    """Return it in widths of the image."""
    return 0.5 / math.tan(math.radians(field_of_view_deg) / 2)


def normal_by_tilt(tilt_deg: float) -> Normal:
    """Return the normal for a camera that is tilted towards its image's top."""
    return 0, math.sin(math.radians(tilt_deg)), math.cos(math.radians(tilt_deg))


def normal_by_gradient(gradient: complex, field_of_view_deg: float) -> Normal:
    """Take a gradient as `tilts` measures it."""
    slope = gradient * focal_length(field_of_view_deg)
    length = math.hypot(abs(slope), 1)
    return slope.real / length, slope.imag / length, 1 / length


def degrees_between(one: Normal, other: Normal = (0, 0, 1)) -> float:
    """Return the angle between two normals. For one alone, that is its tilt."""
    return math.degrees(math.acos(min(1, sum(a * b for a, b in zip(one, other, strict=True)))))


class Plane:
    """The seabed in one camera's images. Its measures are for a camera that is one metre high."""

    def __init__(
        self,
        size_wh: tuple[int, int],
        field_of_view_deg: float,
        normal: Normal,
        near_share: float | None = None,
    ) -> None:
        width, height = size_wh
        focal_px, down = width * focal_length(field_of_view_deg), np.array(normal, float)
        self._to_rays = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, focal_px]])
        right = np.array([1, 0, 0]) - down[0] * down
        right /= np.linalg.norm(right)
        self._matrix = np.array([right, np.cross(down, right), down]) @ self._to_rays / focal_px
        self.tilt_deg = degrees_between(normal)

        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
        # How far each corner lies from the near edge, as a share of the image.
        along = corners @ (down[:2] if down[:2].any() else (0, 1))
        shares = (along.max() - along) / np.ptp(along)
        nearness = _nearness(self._matrix, corners)
        usual, farthest = (_share_within(nearness, r) for r in (_USUAL_REACH, _FARTHEST_REACH))
        self.near_share = min(near_share or usual, farthest)
        self.near_strip = _cut(corners, self.near_share - shares)
        self.strip_m2 = _area(carry_points(self._matrix, self.near_strip))
        # It is that of the default strip, so that moving the strip changes no frame's scale.
        default = _cut(corners, usual - shares)
        self.metres_per_px = math.sqrt(_area(carry_points(self._matrix, default)) / _area(default))

    def to_metres(self, height_m: float) -> Floats:
        return np.asarray(self._matrix * [[height_m], [height_m], [1]])

    def height_by_lasers(self, dots: Sequence[float], spacing_m: float) -> float | None:
        """Return the camera's height from two lasers that are parallel to its line of sight."""
        points = np.reshape(dots, (2, 2))
        nearness = _nearness(self._matrix, points)
        if nearness.min() <= 0:
            return None
        beside = (points + self._to_rays[:2, 2]) / self._to_rays[2, 2] / nearness[:, None]
        return spacing_m / math.dist(*beside) if np.ptp(beside, axis=0).any() else None


def levelling(
    size_wh: tuple[int, int], gradient: complex, field_of_view_deg: float | None
) -> Floats:
    """Return the matrix that undoes a slight tilt. Its unit is a pixel across the image's centre.

    Only the foreshortening needs the field of view. Without that, it is left in.
    """
    width, height = size_wh
    change = (abs(gradient.real) + abs(gradient.imag) * height / width) / 2
    gradient /= max(1, change / _MOST_SLIGHT_CHANGE)
    slope, matrix = np.array([gradient.real, gradient.imag]), np.eye(3)
    matrix[2, :2] = slope / width
    if field_of_view_deg:
        slope *= focal_length(field_of_view_deg)
        # This stretches by one over the tilt's cosine, towards the horizon.
        matrix[:2, :2] += np.outer(slope, slope) / (1 + math.hypot(1, *slope))
    matrix[:, 2] -= matrix[:, :2] @ (width / 2, height / 2)
    return matrix


def common_view_error(gradient: complex) -> float:
    """Return by what share an area may be wrong, if it is levelled as for the common lens."""
    common, narrowest = (
        normal_by_gradient(gradient, each)[2] for each in (COMMON_VIEW_DEG, _NARROWEST_VIEW_DEG)
    )
    return 1 - narrowest / common


def on_seabed(to_metres: Floats, near_strip: Floats, points: Floats) -> Floats | None:
    """Return points, shaped (n, 2), in metres, or None if one is too far away to measure."""
    least = _nearness(to_metres, near_strip).max() / _FARTHEST_REACH
    return carry_points(to_metres, points) if _nearness(to_metres, points).min() >= least else None


def image_area(matrix: Floats, size_wh: tuple[int, int]) -> float:
    """Return the area of a whole image, which shows no horizon, once the matrix has carried it."""
    return _area(carry_points(matrix, np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * size_wh))


def flat_error(size_wh: tuple[int, int], field_of_view_deg: float, normal: Normal) -> float:
    """Return by what share a frame's area exceeds what the scale across its centre would give."""
    focal, aspect = focal_length(field_of_view_deg), size_wh[1] / size_wh[0]
    corners = np.array([[-1, -aspect], [1, -aspect], [1, aspect], [-1, aspect]]) / 2
    nearness = 1 + corners @ normal[:2] / normal[2] / focal
    if nearness.min() <= 0:
        return math.inf
    return _area(corners / nearness[:, None]) / aspect / normal[2] - 1


def _nearness(to_metres: Floats, points: Floats) -> Floats:
    """Return the camera's height over each point's distance along the line of sight."""
    return np.asarray(points @ to_metres[2, :2] + to_metres[2, 2])


def _share_within(nearness: Floats, reach: float) -> float:
    """Take the corners' nearness, and return the share of the image within this reach."""
    allowed, whole = nearness.max() * (1 - 1 / reach), np.ptp(nearness)
    return 1.0 if whole <= allowed else float(allowed / whole)


def _cut(corners: Floats, margins: Floats) -> Floats:
    """Return the part of a convex polygon in which a linear margin is not negative."""
    kept = []
    for this in range(len(corners)):
        (start, end), (before, after) = corners[[this - 1, this]], margins[[this - 1, this]]
        if before * after < 0:
            kept.append(start + (end - start) * before / (before - after))
        if after >= 0:
            kept.append(end)
    return np.array(kept)


def _area(corners: Floats) -> float:
    (x, y), (next_x, next_y) = corners.T, np.roll(corners, -1, axis=0).T
    return float(abs(x @ next_y - y @ next_x) / 2)
