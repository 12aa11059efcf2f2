"""Giving the sightings of one frame to the tracks that are remembered there."""

from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.tracking.evidence import Evidence, of_place
from benthoscope.tracking.groups import Groups
from benthoscope.tracking.memory import Memory
from benthoscope.tracking.records import Frame
from benthoscope.tracking.refining import MOST_ANCHORS, Anchors, corrections
from benthoscope.tracking.steps import MAX_GAP_S, length_of

_NEAREST = 5  # sightings that are weighed for each track
_EACH_MISS = -0.15
# Of two pairs that compete, the one with the better scores is ahead by up to this much evidence.
_PRECEDENCE = 6.0
_LEAST_EVIDENCE = -1.0  # under 0, since most sightings in a frame are of known animals
_ANCHOR_LEAD = 1.0  # over any other pair with the same track or sighting
# How far a swimmer strays from its course, as a share of the way, and in radii a second.
_SWERVE, _DART = 0.2, 0.5
_CHANGE_OF_HABIT = -2.0  # for a swimmer that stops, or a resting animal that moves on
_USUAL_SPEED = 3.0  # radii a second, along each axis
_SETS_OFF = -3.0  # against a new swimmer


class Pairs(NamedTuple):
    """Tracks and sightings that may belong together."""

    rows: Ints  # in the memory
    columns: Ints  # among the frame's sightings
    weights: Floats
    offsets: Floats
    noise: Floats

    def take(self, which: Ints | Bools) -> "Pairs":
        return Pairs(*(values[which] for values in self))


class Matching:
    """The work on one frame. It corrects the memory's places, and unites groups."""

    def __init__(
        self,
        frame: Frame,
        sightings: Ints,
        memory: Memory,
        ages_s: Floats,
        evidence: Evidence,
        groups: Groups,
    ) -> None:
        """`ages_s` is the time since each track was seen, or NaN if that is unknown."""
        self._frame, self._sightings, self._memory = frame, sightings, memory
        self._ages_s = np.where((ages_s > 0) & (ages_s <= MAX_GAP_S), ages_s, np.nan)
        self._evidence, self._groups = evidence, groups
        self._centres = evidence.circles[sightings, :2]
        self._area = frame.size[0] * frame.size[1]
        self._radii = memory.radii
        self.rows: Ints = np.full(len(sightings), -1)  # of each sighting's track
        self.fits: Floats = np.full(len(sightings), _LEAST_EVIDENCE)
        self.has_swum: Bools = np.zeros(len(sightings), bool)
        self.is_continued: Bools = np.zeros(len(memory), bool)

    def run(self, was_in_view: Bools) -> None:
        """`was_in_view` says which sightings lie where the previous frame could have seen them."""
        if not len(self._memory) or not len(self._sightings):
            return
        self._keep_given()
        self._refine()
        resting, swimming = self._at_rest(), self._on_course()
        pairs = Pairs(*map(np.concatenate, zip(resting, swimming, strict=True)))
        self._accept(pairs, np.arange(len(pairs.rows)) >= len(resting.rows))
        if not np.isnan(self._ages_s).all():
            self._find_swimmers(was_in_view)

    def _keep_given(self) -> None:
        """Continue the tracks that the caller has put together with a sighting here."""
        groups = self._groups.of
        _, rows, columns = np.intersect1d(
            groups[self._memory.sightings], groups[self._sightings], return_indices=True
        )
        self.rows[columns], self.is_continued[rows] = rows, True
        ways = np.hypot(*(self._centres[columns] - self._memory.centres[rows]).T)
        reach = 2 * self._radii[rows] + 3 * np.sqrt(self._memory.variances[rows])
        self.has_swum[columns] = ways > reach

    def _refine(self) -> None:
        memory = self._memory
        pairs = self._at_rest()
        pairs = pairs.take(~memory.swims[pairs.rows])
        ranks = self._ranks(pairs)
        is_clear = _leads(pairs.rows, ranks) & _leads(pairs.columns, ranks) & (pairs.weights > 0)
        best = np.flatnonzero(is_clear)[np.argsort(-ranks[is_clear])[:MOST_ANCHORS]]
        if len(best):
            centres = memory.centres
            ahead = np.flatnonzero(np.isfinite(centres[:, 0]))
            rows = np.searchsorted(ahead, pairs.rows[best])
            anchors = Anchors(rows, pairs.offsets[best], pairs.noise[best])
            shifts, memory.variances[ahead] = corrections(
                centres[ahead], memory.variances[ahead], anchors, length_of(self._frame)
            )
            memory.shift(ahead, shifts)

    def _at_rest(self) -> Pairs:
        memory = self._memory
        priors = _EACH_MISS * np.minimum(memory.misses, 8) + _CHANGE_OF_HABIT * memory.swims
        return self._pairs(memory.centres, memory.variances, priors)

    def _on_course(self) -> Pairs:
        memory = self._memory
        ways = memory.velocities * self._ages_s[:, None]
        lengths = np.hypot(*ways.T)
        # A shorter way is within the error of a centre.
        ways[~(lengths > 0.5 * self._radii)] = np.nan
        strays = (_SWERVE * lengths) ** 2 + (_DART * self._radii * self._ages_s) ** 2
        priors = _EACH_MISS * memory.misses + _CHANGE_OF_HABIT * ~memory.swims
        return self._pairs(memory.centres + ways, memory.variances + strays, priors)

    def _find_swimmers(self, was_in_view: Bools) -> None:
        """Link what has vanished from its place to what has appeared nearby.

        Two sightings are enough where little else comes and goes. Among many, as in a school, it
        takes a third in line with them.
        """
        memory, ages_s = self._memory, self._ages_s
        columns = np.flatnonzero((self.rows < 0) & was_in_view)
        has_vanished = ~self.is_continued & (ages_s == np.nanmin(ages_s))
        has_vanished &= memory.swims | is_in_view(memory.centres, self._radii, self._frame)
        if not len(columns) or not has_vanished.any():
            return
        centres = np.where(has_vanished[:, None], memory.centres, np.nan)
        variances = memory.variances + (_USUAL_SPEED * self._radii * ages_s) ** 2
        pairs = self._pairs(centres, variances, np.zeros(len(memory)), columns, -np.inf)
        origins, support = self._origins(pairs, len(columns) / self._area)
        # A faint finding comes and goes without having moved.
        scores = self._evidence.scores[self._sightings[pairs.columns]]
        doubts = np.log(np.maximum(scores * memory.strengths[pairs.rows], 1e-6))
        pairs = pairs._replace(weights=pairs.weights + _SETS_OFF + doubts + support)
        self._accept(pairs, np.ones(len(pairs.rows), bool))
        is_taken = (self.rows[pairs.columns] == pairs.rows) & (support > 0)
        for origin, row in zip(origins[is_taken], pairs.rows[is_taken], strict=True):
            if not self.is_continued[origin]:
                self.is_continued[origin] = self._groups.join(*memory.sightings[[origin, row]])

    def _origins(self, pairs: Pairs, density: float) -> tuple[Ints, Floats]:
        """Return the track from which each pair's course would have come, and the evidence."""
        memory, ages_s = self._memory, self._ages_s
        latest = np.nanmin(ages_s)
        before = ages_s[ages_s > latest].min(initial=np.inf)
        centres = memory.centres
        lost = np.flatnonzero(~self.is_continued & (ages_s == before) & (self._radii > 0))
        if not len(lost):
            return pairs.rows, np.zeros(len(pairs.rows))
        ways = pairs.offsets * (before - latest) / latest
        starts = centres[pairs.rows] - ways
        origins = lost[scipy.spatial.KDTree(centres[lost]).query(starts)[1]]
        old, new = memory.sightings[origins], self._sightings[pairs.columns]
        variances = 2 * pairs.noise + memory.variances[origins] + _SWERVE**2 * (ways**2).sum(axis=1)
        weights = of_place(centres[origins] - starts, variances[:, None].repeat(2, 1), density)
        weights += self._evidence.of_likeness(old, self._radii[origins], new)
        # A track that has been seen again since its first sighting has not come from elsewhere.
        return origins, np.maximum(weights, 0) * (memory.hits[pairs.rows] == 1)

    def _pairs(
        self,
        centres: Floats,
        variances: Floats,
        priors: Floats,
        columns: Ints | None = None,
        least: float = _LEAST_EVIDENCE,
    ) -> Pairs:
        """Weigh the sightings that are nearest to where each track is expected."""
        columns = np.arange(len(self._sightings)) if columns is None else columns
        margins = (2 * self._radii + 3 * np.sqrt(variances))[:, None]
        is_near = (centres > -margins) & (centres < self._frame.size + margins)
        near = np.flatnonzero(is_near.all(axis=1))
        density = len(columns) / self._area
        count = min(_NEAREST, len(columns))
        nearest = scipy.spatial.KDTree(self._centres[columns]).query(centres[near], count)[1]
        rows, columns = near.repeat(count), columns[nearest.ravel()]
        old, new = self._memory.sightings[rows], self._sightings[columns]
        offsets = self._centres[columns] - centres[rows]
        noise = self._evidence.centre_variances(old, self._radii[rows], new)
        weights = of_place(offsets, noise + variances[rows, None], density) + priors[rows]
        close = np.isfinite(weights)
        weights[close] += self._evidence.of_likeness(
            old[close], self._radii[rows[close]], new[close]
        )
        pairs = Pairs(rows, columns, weights, offsets, noise.max(axis=1))
        return pairs.take(weights > least)

    def _ranks(self, pairs: Pairs) -> Floats:
        scores = self._evidence.scores[self._sightings[pairs.columns]]
        strengths = np.sqrt(scores * self._memory.strengths[pairs.rows])
        return np.asarray(pairs.weights + _PRECEDENCE * strengths)

    def _accept(self, pairs: Pairs, have_swum: Bools) -> None:
        """Take the best pairs first. An optimal assignment would break a sure pair for two poor."""
        order = np.argsort(-self._ranks(pairs), kind="stable")
        order = order[pairs.weights[order] > _LEAST_EVIDENCE]
        rows, columns = pairs.rows[order], pairs.columns[order]
        old, new = self._memory.sightings[rows], self._sightings[columns]
        listed = (each.tolist() for each in (rows, columns, old, new, have_swum[order]))
        for row, column, one, other, has_swum in zip(*listed, strict=True):
            is_free = self.rows[column] < 0 and not self.is_continued[row]
            if is_free and self._groups.join(one, other):
                self.rows[column], self.is_continued[row] = row, True
                self.has_swum[column] = has_swum
        taken = pairs.take(self.rows[pairs.columns] == pairs.rows)
        np.maximum.at(self.fits, taken.columns, taken.weights)


def is_in_view(centres: Floats, radii: Floats, frame: Frame) -> Bools:
    """Say which circles lie wholly in the frame."""
    margins = np.minimum(centres, frame.size - centres)
    return np.asarray((margins >= radii[:, None]).all(axis=1))


def _leads(keys: Ints, ranks: Floats) -> Bools:
    """Say which ranks are well ahead of all others with the same key."""
    order = np.lexsort((-ranks, keys))
    is_first = np.diff(keys[order], prepend=-1) != 0
    is_last = np.diff(keys[order], append=-1) != 0
    is_ahead = -np.diff(ranks[order], append=0) > _ANCHOR_LEAD
    leads = np.zeros(len(keys), bool)
    leads[order] = is_first & (is_last | is_ahead)
    return leads
