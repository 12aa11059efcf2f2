"""Correcting the camera's motion by where the animals turn out to be.

Relief and the lens move each part of a frame a little differently, and a chain of motions drifts.
Such errors are alike for neighbours, and for animals that have been carried through the same
frames. So they are taken for a Gaussian process, which is fitted to the surest pairs.
"""

from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Floats, Ints

MOST_ANCHORS = 48
# The shares of an error's variance that the whole frame has in common, and that neighbours have.
# The rest is each animal's own, such as from its height above the seabed.
_COMMON, _LOCAL = 0.3, 0.6
_NEIGHBOURHOOD = 0.35  # in frame lengths
_OUTLIER = 3.0  # standard deviations
_MOST_VOTERS, _FEWEST_VOTES = 24, 3
_LEAD = 1.5  # how many times the votes of any other shift the best must have
_VOTE_TOLERANCE = 0.6  # in radii
_ALIKE_SIZES = 0.4  # the logarithm of two radii's ratio


class Anchors(NamedTuple):
    """Tracks whose sighting in this frame is all but certain."""

    rows: Ints
    offsets: Floats  # from where each was expected to where it is
    noise: Floats  # the variance that an offset would have if the motion were exact


def corrections(
    centres: Floats, variances: Floats, anchors: Anchors, length_px: float
) -> tuple[Floats, Floats]:
    """Return how far to move each expected centre, and the variance of the error that remains.

    An anchor is corrected by the others alone, so that a wrong pair cannot confirm itself.
    """
    rows, offsets, noise = anchors
    scaled = centres / (_NEIGHBOURHOOD * length_px)
    squares = (scaled[:, :1] - scaled[rows, 0]) ** 2 + (scaled[:, 1:] - scaled[rows, 1]) ** 2
    shared = np.minimum(variances[:, None], variances[rows])
    covariances = shared * (_COMMON + _LOCAL * np.exp(-np.minimum(squares, 50) / 2))
    among = covariances[rows]
    np.fill_diagonal(among, variances[rows] + noise)

    inverse = np.linalg.inv(among)
    surprises = ((inverse @ offsets) ** 2).sum(axis=1) / inverse.diagonal()
    fits = surprises < _OUTLIER**2
    if not fits.all():
        rows, offsets, noise = rows[fits], offsets[fits], noise[fits]
        covariances, inverse = covariances[:, fits], np.linalg.inv(among[fits][:, fits])

    weights = inverse @ offsets
    shifts = covariances @ weights
    remaining = variances - ((covariances @ inverse) * covariances).sum(axis=1)
    shifts[rows] = offsets - weights / inverse.diagonal()[:, None]
    remaining[rows] = 1 / inverse.diagonal() - noise
    return shifts, np.maximum(remaining, 0)


def common_shift(
    expected: Floats, found: Floats, reach_px: float, likely_px: float
) -> Floats | None:
    """Return the shift that lays one pattern of circles on another, if one clearly does.

    The circles come with the strongest first. A shift within `likely_px` needs a vote less.
    """
    expected, found = expected[:_MOST_VOTERS], found[:_MOST_VOTERS]
    offsets = found[None, :, :2] - expected[:, None, :2]
    is_alike = abs(np.log(found[None, :, 2] / expected[:, None, 2])) < _ALIKE_SIZES
    offsets = offsets[is_alike & (np.linalg.norm(offsets, axis=2) < reach_px)]
    if len(offsets) < 2:
        return None
    apart = scipy.spatial.distance.cdist(offsets, offsets)
    tolerance = _VOTE_TOLERANCE * np.median(found[:, 2])
    votes = (apart < tolerance).sum(axis=1) + (np.hypot(*offsets.T) < likely_px)
    best = votes.argmax()
    by_chance = votes[apart[best] > 3 * tolerance].max(initial=1)
    if votes[best] < max(_FEWEST_VOTES, _LEAD * by_chance):
        return None
    return np.asarray(offsets[apart[best] < tolerance].mean(axis=0))
