"""Measuring how a camera is tilted against the seabed, from its motion or from its lasers.

On a flat seabed, things look larger in proportion to 1 + Re(conj(g) z) at the point z = x + iy,
which is measured from the image's centre in its widths. Motion and lasers both give that gradient
g. It places the horizon, but is an angle only together with the field of view, which neither gives.
"""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.ecology.planes import focal_length
from benthoscope.ecology.spots import Spot

FEWEST_SAMPLES = 8
# Of the image's width. Over a shorter step, the stretch is lost in the error of the measurement.
SHORTEST_STEP = 0.1
# A camera that turns further between two frames also swings its view too far aside.
_MOST_TURN = np.radians(20)
_ITERATIONS, _TURNINGS_BACK = 6, 3
# From a median absolute deviation to the standard error of a median.
_ERROR_OF_A_MEDIAN = 1.4826 * 1.2533
# How far the dots may lie from where the lasers' layout puts them, as a share of their spread.
_MOST_MISFIT = 0.04
_SAME_DOT = 0.01  # of the image's width


class Gradient(NamedTuple):
    """The median of many measurements, which boulders and a rocking camera scatter."""

    value: complex
    error: float  # its standard error, in the direction in which that is larger

    @classmethod
    def of(cls, samples: Sequence[complex]) -> "Gradient | None":
        if len(samples) < FEWEST_SAMPLES:
            return None
        parts = np.array(samples, complex).view(float).reshape(-1, 2)
        middle = np.median(parts, axis=0)
        deviation = float(np.median(abs(parts - middle), axis=0).max())
        return cls(complex(*middle), _ERROR_OF_A_MEDIAN * deviation / math.sqrt(len(parts)))

    def nearest_to(self, other: complex, errors: float) -> complex:
        """Return the gradient within so many standard errors that is most like the other one."""
        gap, slack = other - self.value, errors * self.error
        return other if abs(gap) <= slack else self.value + gap * slack / abs(gap)


def step_of(motion: Floats, size_wh: tuple[int, int]) -> float:
    """Return how far a motion in pixels moves the image's centre, in widths."""
    x, y, depth = (motion @ (size_wh[0] / 2, size_wh[1] / 2, 1)).tolist()
    if not depth:
        return math.inf
    return math.hypot(x / depth - size_wh[0] / 2, y / depth - size_wh[1] / 2) / size_wh[0]


def gradients_by_motion(
    motions: Floats, size_wh: tuple[int, int], field_of_view_deg: float
) -> list[complex | None]:
    """Take motions in pixels, shaped (n, 3, 3), and return the gradient that each one shows.

    The field of view serves only to take out how a turning vehicle swings its view aside.
    """
    (width, height), focal = size_wh, focal_length(field_of_view_deg)
    lens = np.array([[focal * width, 0, width / 2], [0, focal * width, height / 2], [0, 0, 1]])
    matrices = np.linalg.inv(lens) @ motions @ lens
    with np.errstate(all="ignore"):
        slopes, turns = _by_stretch(matrices)
        is_straight = abs(turns) < _MOST_TURN
        headings = np.zeros_like(turns)
        for _ in range(_TURNINGS_BACK):
            # A change of heading reads as a turn that is larger by one over the tilt's cosine.
            headings += turns / np.hypot(abs(slopes), 1)
            slopes, turns = _by_stretch(_about_normals(slopes, -headings) @ matrices)
    gradients, is_valid = slopes / focal, is_straight & np.isfinite(slopes)
    return [g if ok else None for g, ok in zip(gradients.tolist(), is_valid.tolist(), strict=True)]


def _by_stretch(matrices: Floats) -> tuple[Floats, Floats]:
    """Return each motion's gradient, and how far it turns the image, in radians.

    Seabed that moves by t towards a tilted camera grows more in length than in width. As a complex
    number, that stretch is t g / 2. Rolling, zooming and rising stretch nothing. Nor do pitching
    and a distorting lens, at the point that the motion carries to its mirror image in the centre.
    """
    by_x, by_y, shift = (matrices[:, 0] + 1j * matrices[:, 1]).T
    depth_by_x, depth_by_y, depth = matrices[:, 2].T

    def carried(points: Floats) -> tuple[Floats, Floats]:
        depths = depth_by_x * points.real + depth_by_y * points.imag + depth
        return (by_x * points.real + by_y * points.imag + shift) / depths, depths

    start = np.zeros_like(shift)
    for _ in range(_ITERATIONS):
        start = (start - carried(start)[0]) / 2
    end, depths = carried(start)
    along_x, along_y = (by_x - end * depth_by_x) / depths, (by_y - end * depth_by_y) / depths
    even, stretch = (along_x - 1j * along_y) / 2, (along_x + 1j * along_y) / 2
    similarity = even
    for _ in range(_ITERATIONS):
        step = end * abs(similarity) / similarity - start
        local = 2 * stretch / similarity / step
        similarity = even / (1 + step * local.conj() / 2)
    return local / (1 - (local.conj() * start).real), np.angle(similarity)


def _about_normals(slopes: Floats, radians: Floats) -> Floats:
    """Return the rotations about the seabed's normals, by Rodrigues' formula."""
    lengths = np.hypot(abs(slopes), 1)
    normals = np.column_stack([slopes.real, slopes.imag, np.ones(len(slopes))]) / lengths[:, None]
    crossing, angles = np.cross(np.eye(3), normals[:, None]), radians[:, None, None]
    return np.asarray(
        np.eye(3) + np.sin(angles) * crossing + (1 - np.cos(angles)) * crossing @ crossing
    )


class LaserFit(NamedTuple):
    gradient: complex
    spacing_m: float  # between the lasers of the pair that gives the scale, by the layout


def fit_lasers(
    spots: Sequence[Spot], pair: Sequence[float], layout: Floats, size_wh: tuple[int, int]
) -> LaserFit | None:
    """Return what one frame's dots show, or None unless they fit the lasers' layout.

    `pair` has two dots that are known to be lasers, as x, y, x, y. The others are the strongest
    spots of their colour. `layout` has the metres to the right of the lens and above it.
    """
    centre, width = complex(*size_wh) / 2, size_wh[0]
    known = (np.array(pair, float).view(complex) - centre) / width
    strongest = sorted(spots, key=lambda spot: -spot.strength)
    places = (np.array([complex(spot.x, spot.y) for spot in strongest]) - centre) / width
    is_known = abs(places[:, None] - known).min(axis=1) < _SAME_DOT
    if not is_known.any():
        return None
    colours = np.array([spot.colour for spot in strongest])
    others = places[~is_known & (colours == colours[is_known][0])]
    dots = np.concatenate([known, others[: len(layout) - 2]])
    if len(dots) < len(layout):
        return None
    lasers = _in_order_of(dots, layout[:, 0] - 1j * layout[:, 1])
    # A beam's dot lies at v + place * (a + b x + c y), where v is the point that the beams run to.
    ones = np.ones_like(dots)
    terms = np.column_stack([ones, 1j * ones, lasers, lasers * dots.real, lasers * dots.imag])
    solution, _, rank, _ = np.linalg.lstsq(
        np.vstack([terms.real, terms.imag]), np.concatenate([dots.real, dots.imag])
    )
    misfit, (a, b, c) = abs(terms @ solution - dots).max(), solution[2:]
    if rank < len(solution) or a <= 0 or misfit > _MOST_MISFIT * dots.std():
        return None
    return LaserFit(complex(b, c) / a, abs(lasers[1] - lasers[0]))


def _in_order_of(dots: Floats, lasers: Floats) -> Floats:
    """Return each dot's laser. A tilt bends their pattern, but does not turn it."""
    orders = np.array([*permutations(lasers - lasers.mean())])
    likeness = (orders.conj() @ (dots - dots.mean())).real
    return np.asarray(orders[likeness.argmax()] + lasers.mean())
