"""A measured motion between two frames, with the perspective that an oblique camera gives it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Floats
from benthoscope.ecology.path import Motion
from benthoscope.geometry.homographies import area_factors, carry_points

# To show perspective, so many points must spread this far in every direction, as their standard
# deviation in widths of the frame. Two rows of tiles in a narrow overlap do not.
_FEWEST_POINTS, _LEAST_SPREAD = 16, 0.055
# Twice the logarithm of how much likelier the points must be with perspective. Chance gives 4.
_LEAST_EVIDENCE = 30
_OUTLIER = 3  # times the median error
# No camera that sees the seabed in both frames changes an area, or stretches it, by more.
_MOST_AREA_CHANGE, _MOST_STRETCH = 40, 2


class Registration(NamedTuple):
    """Both parts carry points from an earlier frame's centre, in its widths, to a later one's."""

    motion: Motion  # the nearest shift, turn and zoom
    # A 3 x 3 matrix, or None if the overlap is too narrow to tell whether there is perspective.
    # Where a wide overlap shows none, it equals the motion.
    homography: Floats | None = None

    def in_pixels(self, from_wh: tuple[int, int], to_wh: tuple[int, int]) -> Floats:
        """Return the matrix that carries pixels between frames of these widths and heights."""
        if self.homography is None:
            return self.motion.in_pixels(from_wh, to_wh)
        (from_width, from_height), (width, height) = from_wh, to_wh
        centred = np.array([[1, 0, -from_width / 2], [0, 1, -from_height / 2], [0, 0, from_width]])
        placed = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
        return np.asarray(placed @ self.homography @ centred / from_width)

    def columns(self) -> dict[str, Any]:
        """Return the numbers that are stored, by the names that `of` takes."""
        matrix = self.homography
        numbers = None if matrix is None else matrix.round(6).ravel().tolist()
        return {"motion": self.motion.numbers(), "homography": numbers}

    @classmethod
    def of(
        cls, motion: Sequence[float], homography: Sequence[float] | None = None
    ) -> "Registration":
        matrix = None if homography is None else np.reshape(homography, (3, 3))
        return cls(Motion.of(motion), matrix)

    @property
    def matrix(self) -> Floats:
        return _matrix_of(self.motion) if self.homography is None else self.homography


def fit_registration(before: Floats, after: Floats, aspect: float) -> Registration | None:
    """Fit the motion of matched points, of which up to half may be wrong.

    The points are in widths from their frame's centre. `aspect` is the earlier frame's height over
    its width. Perspective is kept only if the points clearly show it, since its errors would
    otherwise pile up along a path.
    """
    similarity = cv2.estimateAffinePartial2D(before, after, method=cv2.LMEDS)[0]
    if similarity is None:
        return None
    motion = Motion(complex(*similarity[:, 0]), complex(*similarity[:, 2]))
    if not _is_wide(before):
        return Registration(motion)
    flat = _matrix_of(motion)
    homography = cv2.findHomography(before, after, cv2.LMEDS)[0]
    if homography is None or not is_plausible(homography, before.mean(axis=0), aspect):
        return Registration(motion)
    errors, flat_errors = (
        np.hypot(*(carry_points(each, before) - after).T) + 1e-6 for each in (homography, flat)
    )
    most = _OUTLIER * np.median(errors)
    if not _is_wide(before[errors < most]):
        return Registration(motion)
    loss, flat_loss = (np.mean(np.minimum(each, most) ** 2) for each in (errors, flat_errors))
    if 2 * len(before) * np.log(flat_loss / loss) < _LEAST_EVIDENCE:
        return Registration(motion, flat)
    return Registration(_nearest_motion(before[errors < most], after[errors < most]), homography)


def is_plausible(homography: Floats, shared: Floats, aspect: float) -> bool:
    """Return whether a camera can have moved so. `shared` is a point that both frames show."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [0.5, aspect / 2]
    factors = area_factors(homography, corners)
    if np.linalg.det(homography) <= 0 or not all(abs(np.log(factors)) < np.log(_MOST_AREA_CHANGE)):
        return False
    slopes = homography[:2, :2] - carry_points(homography, shared[None]).T * homography[2, :2]
    longest, shortest = np.linalg.svd(slopes, compute_uv=False)
    return bool(longest < _MOST_STRETCH * shortest)


def _is_wide(points: Floats) -> bool:
    if len(points) < _FEWEST_POINTS:
        return False
    return bool(np.linalg.eigvalsh(np.cov(points.T))[0] > _LEAST_SPREAD**2)


def _nearest_motion(before: Floats, after: Floats) -> Motion:
    starts, ends = before @ [1, 1j], after @ [1, 1j]
    turn, shift = np.linalg.lstsq(np.column_stack([starts, np.ones_like(starts)]), ends)[0]
    return Motion(complex(turn), complex(shift))


def _matrix_of(motion: Motion) -> Floats:
    turn, shift = motion
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )
