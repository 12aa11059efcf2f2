"""How much speaks for two sightings showing one animal.

Each cue gives the logarithm of a likelihood ratio, against a different animal that happens to be
there. So the cues add up, and a crowded frame needs a closer fit than an empty one.
"""

from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.geometry.same_animal import MAX_RADIUS_RATIO, TWO_POINTS_PX
from benthoscope.tracking.records import Frame, Sightings

# How far the centres of two sightings of one animal differ along an axis, in radii: when both are
# clear, and in addition when one is faint (it often marks a part), or across an edge that cuts one.
_CENTRE_ERROR, _FAINT_CENTRE_ERROR, _CUT_CENTRE_ERROR = 0.3, 0.3, 0.5
# No pair is further apart than this many standard deviations.
GATE = 4.0
_TAILS = 5  # degrees of freedom of Student's t, since a circle is now and then far off
# The spread of the logarithm of two radii's ratio: for one animal, a cut one, and two animals.
_SIZE_ERROR, _CUT_SIZE_ERROR, _SIZES_OF_OTHERS = 0.25, 0.45, 0.6
# A circle is taken to be cut from when its centre is this many radii from the edge.
_NEAR_EDGE = 1.3
_OTHER_LABEL = -2.0  # it may still be the same animal, since a classifier can waver
_SAMPLED_PAIRS, _FEWEST_EMBEDDINGS = 2000, 10
# The share of animals that look no more like themselves than like others, and how closely the rest
# crowd among the most similar pairs (the exponent of a power law).
_CHANGED_LOOKS, _CROWDING = 0.1, 0.3


class Evidence:
    """The sightings' properties, and what they say about pairs of sightings."""

    def __init__(self, frames: Sequence[Frame], indices: Ints, sightings: Sightings) -> None:
        self.circles = np.array(sightings.circles, float).reshape(-1, 3)
        self.scores = np.clip(np.nan_to_num(np.asarray(sightings.scores, float)), 0, 1)
        radii = self.circles[:, 2]
        self._is_point = ~(radii > 0)
        known = radii[~self._is_point]
        radii[self._is_point] = np.median(known) if len(known) else TWO_POINTS_PX
        sizes = np.array([frame.size for frame in frames], float).reshape(-1, 2)[indices]
        margins = np.minimum(self.circles[:, :2], sizes - self.circles[:, :2])
        # From 0 to 1, for each axis: how surely an edge cuts the animal.
        self.cuts = np.clip(2 * (_NEAR_EDGE - margins / radii[:, None]), 0, 1)
        # Lamps and lenses are best in the middle.
        centrality = np.clip(2 * margins / sizes, 0, 1).min(axis=1)
        wholeness = 1 - 0.5 * self.cuts.max(axis=1)
        self.clarity = (0.01 + 0.99 * self.scores) * wholeness * (0.8 + 0.2 * centrality)
        self._labels = sightings.labels
        self._looks = _Looks(sightings.embeddings)

    def centre_variances(self, old: Ints, old_radii: Floats, new: Ints) -> Floats:
        """Return how much the centres of each pair would differ along each axis without motion."""
        radii = np.maximum(old_radii, self.circles[new, 2])[:, None]
        cuts = np.maximum(self.cuts[old], self.cuts[new])
        doubts = 1 - np.minimum(self.scores[old], self.scores[new])[:, None]
        errors = _CENTRE_ERROR + _FAINT_CENTRE_ERROR * doubts**2
        return np.asarray(radii**2 * (errors**2 + (_CUT_CENTRE_ERROR * cuts) ** 2) + 1)

    def of_likeness(self, old: Ints, old_radii: Floats, new: Ints) -> Floats:
        """Weigh size, label and appearance."""
        ratios = abs(np.log(self.circles[new, 2] / old_radii))
        cuts = np.maximum(self.cuts[old], self.cuts[new]).max(axis=1)
        errors = _SIZE_ERROR + (_CUT_SIZE_ERROR - _SIZE_ERROR) * cuts
        weights = _log_t(ratios / errors) - _log_t(ratios / _SIZES_OF_OTHERS)
        weights += np.log(_SIZES_OF_OTHERS / errors)
        weights[ratios > np.log(MAX_RADIUS_RATIO) + cuts / 2] = -np.inf
        weights[self._is_point[old] | self._is_point[new]] = 0
        if self._labels is not None:
            before, after = self._labels[old], self._labels[new]
            weights += _OTHER_LABEL * ((before != after) & (before != 0) & (after != 0))
        return np.asarray(weights + self._looks.weigh(old, new))


def of_place(offsets: Floats, variances: Floats, density: float) -> Floats:
    """Weigh how far sightings lie from where they were expected, among `density` to a pixel."""
    squares = (offsets**2 / variances).sum(axis=1)
    spread = 2 * np.pi * np.sqrt(variances.prod(axis=1))
    weights = -(_TAILS + 2) / 2 * np.log1p(squares / _TAILS) - np.log(spread * density)
    return np.where(squares <= GATE**2, weights, -np.inf)


def _log_t(deviations: Floats) -> Floats:
    return np.asarray(-(_TAILS + 1) / 2 * np.log1p(deviations**2 / _TAILS))


class _Looks:
    """Judges a pair's similarity by its rank among random pairs, which suits any embedder."""

    def __init__(self, embeddings: Floats | None) -> None:
        self._embeddings = np.empty((0, 0)) if embeddings is None else embeddings
        self._is_known = np.asarray(self._embeddings.any(axis=1))
        known = np.flatnonzero(self._is_known)
        self._usual = np.empty(0)
        if len(known) >= _FEWEST_EMBEDDINGS:
            one, other = np.random.default_rng(0).choice(known, (2, _SAMPLED_PAIRS))
            self._usual = np.sort(self._similarities(one[one != other], other[one != other]))

    def weigh(self, old: Ints, new: Ints) -> Floats:
        weights = np.zeros(len(old))
        if len(self._usual):
            both = self._is_known[old] & self._is_known[new]
            below = np.searchsorted(self._usual, self._similarities(old[both], new[both]))
            rarity = np.maximum(1 - below / len(self._usual), 0.005)
            ratios = _CROWDING * rarity ** (_CROWDING - 1)
            weights[both] = np.log(_CHANGED_LOOKS + (1 - _CHANGED_LOOKS) * ratios)
        return weights

    def _similarities(self, one: Ints, other: Ints) -> Floats:
        a, b = (self._embeddings[rows].astype(np.float32, copy=False) for rows in (one, other))
        ab, aa, bb = (np.einsum("ij,ij->i", *pair) for pair in ((a, b), (a, a), (b, b)))
        return np.asarray(ab / np.sqrt(aa * bb))
