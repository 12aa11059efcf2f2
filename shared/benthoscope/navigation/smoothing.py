"""How far a vehicle has gone, from positions that jitter.

The sum of the steps between raw fixes is several times too long, and grows during a halt. So wild
fixes are left out, the others are smoothed by as much as their own noise calls for, and the result
is reduced to the corners that the remaining noise cannot explain.

Points are in metres from the Earth's centre, so the poles and the 180th meridian need no care.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Bools, Floats, Ints

_RADIUS_M, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694379990e-3
# Fewer fixes cannot tell noise from manoeuvres, and are taken as they are.
FEWEST_FIXES = 12
_MEDIAN_OF, _PASSES = 11, 3
_WILD_SIGMAS, _WILD_AT_LEAST_M = 5, 3.0
_FINEST_STEP_S = 0.5
# The errors of acoustic and satellite positions are alike for about this long.
_DRIFT_S = 30
# Fixes that are steady over a few seconds do not drift by much more. Their vehicle is manoeuvring.
_JITTER_S, _MOST_DRIFT = 3, 3
_MOST_NOISE_M = 15
# The path is smoothed over the time in which the vehicle goes this many times its noise.
_WIDTH_SIGMAS, _WIDEST_S, _WIDEST_STEPS = 3, 20, 2
_CORNER_SIGMAS, _CORNER_AT_LEAST_M = 4, 0.02
_SAME_PLACE_CORNERS = 1.5
_LONGEST_LEG = 1024  # points, which bounds the work of finding corners


class Smoothed(NamedTuple):
    points: Floats
    along_m: Floats  # the length of the path up to each point


def points_of(latitudes: Floats, longitudes: Floats) -> Floats:
    """Return x, y and z on the WGS 84 ellipsoid."""
    phi, lam = np.radians(latitudes), np.radians(longitudes)
    radius = _RADIUS_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(phi) ** 2)
    flat, z = radius * np.cos(phi), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(phi)
    return np.column_stack([flat * np.cos(lam), flat * np.sin(lam), z])


def runs_of(seconds: Floats, max_gap_s: float) -> list[slice]:
    """Split rising times wherever they are further apart than this."""
    ends = [*(np.flatnonzero(np.diff(seconds) > max_gap_s) + 1).tolist(), len(seconds)]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False) if end > start]


def are_wild(seconds: Floats, points: Floats) -> Bools:
    """Mark the fixes that lie far from those around them. Times rise, and have no long gap."""
    is_wild = np.zeros(len(points), bool)
    # Several wild fixes close together hide each other at first.
    for _ in range(_PASSES):
        tame = np.flatnonzero(~is_wild)
        is_wild[tame] = found = _stand_out(seconds[tame], points[tame])
        if not found.any():
            break
    return is_wild


def _stand_out(seconds: Floats, points: Floats) -> Bools:
    # Many loggers repeat the last fix until there is a new one.
    is_new = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    seconds, fixes = seconds[is_new], points[is_new] - points[0]
    if len(fixes) < FEWEST_FIXES:
        return np.zeros(len(points), bool)
    steps = np.diff(fixes, axis=0)
    # Without the vehicle's own motion, the median also holds at the ends and beside a short gap.
    velocities = _running_median(steps / np.diff(seconds)[:, None])
    expected = np.cumsum(velocities * np.diff(seconds)[:, None], axis=0)
    surprises = fixes - np.vstack([np.zeros(3), expected])
    misses = _lengths(surprises - _running_median(surprises))
    # At a sharp turn, a fix is off the median by a few of its steps.
    # A wild fix makes two long steps, so the usual step is taken from the shorter ones.
    stride = scipy.ndimage.percentile_filter(_lengths(steps), 30, _MEDIAN_OF, mode="mirror")
    limit = _WILD_SIGMAS * _noise_m(fixes, 1) + 2 * np.r_[stride[0], stride]
    is_wild: Bools = (misses > np.maximum(limit, _WILD_AT_LEAST_M))[np.cumsum(is_new) - 1]
    return is_wild


def smoothed(seconds: Floats, points: Floats) -> Smoothed:
    """Smooth fixes whose times rise without a long gap, and of which none is wild."""
    if len(points) < FEWEST_FIXES:
        return Smoothed(points, np.r_[0, np.cumsum(_lengths(np.diff(points, axis=0)))])
    times, even = _evenly_timed(seconds, points - points[0])
    step_s = times[1] - times[0]
    short, lag = (max(1, min(round(s / step_s), len(even) // 8)) for s in (_JITTER_S, _DRIFT_S))
    jitter_m = max(_noise_m(even, 1), _noise_m(even, short))
    drift_m = min(_noise_m(even, lag), _MOST_DRIFT * jitter_m)
    noise_m = min(max(jitter_m, drift_m), _MOST_NOISE_M)
    span = min(max(2 * lag, 4), len(even) - 1)
    speed = np.percentile(_lengths(even[span:] - even[:-span]), 75) / span  # metres a step
    widest = max(_WIDEST_S / step_s, _WIDEST_STEPS)
    width = min(_WIDTH_SIGMAS * noise_m / max(speed, 1e-9), widest)
    smooth = _local_lines(even, width)
    # What is left of independent errors, or of errors that drift, whichever is more.
    independent_m = noise_m / math.sqrt(max(1, 2 * math.sqrt(math.pi) * width))
    drifting_m = math.sqrt(max(0, noise_m**2 - _noise_m(even, 1) ** 2))
    left_m = math.hypot(independent_m, drifting_m)
    tolerance_m = max(_CORNER_SIGMAS * left_m, _CORNER_AT_LEAST_M)
    corners = _corners(smooth, tolerance_m)
    places = _fitted(even, corners)
    along_m = _along(smooth, corners, places, _SAME_PLACE_CORNERS * tolerance_m)
    return Smoothed(_at(seconds, times, smooth) + points[0], np.interp(seconds, times, along_m))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def _at(wanted: Floats, times: Floats, points: Floats) -> Floats:
    return np.column_stack([np.interp(wanted, times, column) for column in points.T])


def _running_median(values: Floats) -> Floats:
    median = scipy.ndimage.median_filter
    return np.column_stack([median(column, _MEDIAN_OF, mode="mirror") for column in values.T])


def _noise_m(points: Floats, lag: int) -> float:
    """Estimate the error along one axis from third differences, which steady turns hardly have."""
    if len(points) <= 3 * lag:
        return 0
    for _ in range(3):
        points = points[lag:] - points[:-lag]
    # Such a difference has 20 times the variance, and its median length is 1.18 deviations.
    return float(np.median(_lengths(points))) / (1.1774 * math.sqrt(20))


def _evenly_timed(seconds: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Return even times and the points at them. Very frequent fixes are averaged."""
    duration_s = seconds[-1] - seconds[0]
    usual_s = max(float(np.median(np.diff(seconds))), duration_s / (4 * len(seconds)))
    step_s = max(usual_s, min(_FINEST_STEP_S, duration_s / FEWEST_FIXES))
    times = np.linspace(seconds[0], seconds[-1], max(2, round(duration_s / step_s) + 1))
    if (together := int(step_s / usual_s)) > 1:
        mean = scipy.ndimage.uniform_filter1d
        seconds = mean(seconds - times[0], together, mode="nearest") + times[0]
        points = mean(points, together, axis=0, mode="nearest")
    return times, _at(times, seconds, points)


def _local_lines(points: Floats, width: float) -> Floats:
    """Fit a line around each point, with Gaussian weights. Unlike a mean, it keeps the ends."""
    if width < 0.5:
        return points
    offsets = np.arange(-math.ceil(3 * width), math.ceil(3 * width) + 1)
    weights = np.exp(-0.5 * (offsets / width) ** 2)

    def summed(values: Floats, power: int) -> Floats:
        kernel = weights * offsets**power
        return np.asarray(scipy.ndimage.correlate1d(values, kernel, axis=0, mode="constant"))

    s0, s1, s2 = (summed(np.ones((len(points), 1)), power) for power in range(3))
    return np.asarray((s2 * summed(points, 0) - s1 * summed(points, 1)) / (s0 * s2 - s1**2))


def _corners(points: Floats, tolerance_m: float) -> Ints:
    """Return the points between which steady motion explains all the others.

    This is Douglas and Peucker's method with distances at equal times, which also finds the halts
    and the reversals on a straight line. All legs are split at once.
    """
    is_corner = np.zeros(len(points), bool)
    is_corner[::_LONGEST_LEG] = is_corner[-1] = True
    unsettled = np.arange(len(points))
    while len(unsettled):
        own, starts = points[unsettled], np.flatnonzero(is_corner[unsettled])
        misses = _lengths(own - _at(unsettled, unsettled[starts], own[starts]))
        legs = np.cumsum(is_corner[unsettled]) - 1
        worst = np.maximum.reduceat(misses, starts)[legs]
        is_split = worst > tolerance_m
        is_corner[unsettled[is_split & (misses == worst)]] = True
        unsettled = unsettled[is_split | np.r_[False, is_split[:-1]]]
    return np.flatnonzero(is_corner)


def _fitted(points: Floats, corners: Ints) -> Floats:
    """Return the corners' places that fit the unsmoothed points best, since smoothing cuts them."""
    knots = np.r_[corners[0], corners, corners[-1]]
    steps = np.arange(len(points))
    return np.asarray(
        scipy.interpolate.make_lsq_spline(steps, points, knots, 1, method="norm-eq").c
    )


def _along(points: Floats, corners: Ints, places: Floats, same_place_m: float) -> Floats:
    """Return the length up to each point. Corners that lie together, as in a halt, count as one."""
    kept, listed = [0], places.tolist()
    for index, place in enumerate(listed):
        if math.dist(place, listed[kept[-1]]) > same_place_m:
            kept.append(index)
    if len(kept) == 1:
        return np.zeros(len(points))
    kept[-1] = len(corners) - 1
    legs = np.diff(places[kept], axis=0)
    lengths = _lengths(legs)
    leg = np.searchsorted(corners[kept[:-1]], np.arange(len(points)), "right") - 1
    ahead = np.einsum("ij,ij->i", points - places[kept][leg], legs[leg])
    ahead = np.clip(ahead / np.maximum(lengths[leg], 1e-9), 0, lengths[leg])
    before = np.r_[0, np.cumsum(lengths)][leg]
    # The nearest rising series stays level during a halt, where a running maximum would creep.
    return np.asarray(scipy.optimize.isotonic_regression(before + ahead).x)
