"""Linking sightings into tracks, in one pass along the path.

Each frame inherits a memory of the animals from the frames that it is linked to, carried by the
camera's motion. Its sightings continue those tracks or start new ones. The memory holds what has
left the view as well, so an animal is known again when the camera comes back.

No tracking library fits. Those for pedestrians and traffic (`trackers`, Norfair, and BoxMOT, which
is under the AGPL) follow one stream frame by frame, and drop what has been unseen for some frames.
Those for particles and cells (trackpy, LapTrack, btrack) want all places in one coordinate system,
which drifting motions do not give. We also need links from any earlier frame, and people's rulings.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.homographies import carry_circles
from benthoscope.tracking.evidence import Evidence
from benthoscope.tracking.groups import Groups
from benthoscope.tracking.matching import Matching, is_in_view
from benthoscope.tracking.memory import Memory
from benthoscope.tracking.records import Frame, Sightings, Tracks
from benthoscope.tracking.steps import MAX_GAP_S, steps_along

# Misses are counted in this many frames before a track's first sighting, and after each.
_COUNTED_MISSES = 3
# What looks smaller than this share of the size at which it was seen is too far off to be missed.
_STILL_VISIBLE = 0.7
# A memory holds at most this many times the sightings of the fullest frame, or of a frame with few.
# Otherwise the specks along the edges, which are never missed, would pile up during a halt.
_REMEMBERED_FRAMES, _FEW = 16, 50
_WORTH_OF_SIZE = 0.3  # an exponent. The larger sighting is mostly the nearer one.


def link(
    frames: Sequence[Frame],
    sightings: Sightings,
    together: Iterable[Sequence[int]] = (),
    apart: Iterable[tuple[int, int]] = (),
) -> Tracks:
    """Return the tracks of sightings in frames that are given in the path's order.

    `together` and `apart` hold indices of sightings. Each group in `together` stays in one track,
    which may grow or join another. The tracks of a pair in `apart` are never joined, so one pair
    keeps two groups apart. A track never has two sightings in one frame, even if a group has.
    """
    linker = _Linker(frames, sightings, together, apart)
    last_uses = {step.earlier: index for index, own in enumerate(linker.steps) for step in own}
    memories: dict[int, Memory] = {}
    for index, steps in enumerate(linker.steps):
        memory = linker.advance(index, memories)
        if index in last_uses:
            memories[index] = memory
        for step in steps:
            if last_uses[step.earlier] == index:
                memories.pop(step.earlier, None)
    return linker.tracks()


class _Linker:
    def __init__(
        self,
        frames: Sequence[Frame],
        sightings: Sightings,
        together: Iterable[Sequence[int]],
        apart: Iterable[tuple[int, int]],
    ) -> None:
        positions = {frame.key: index for index, frame in enumerate(frames)}
        indices = np.array([positions[key] for key in np.asarray(sightings.frames).tolist()], int)
        self._frames = frames
        self._evidence = Evidence(frames, indices, sightings)
        self._groups = Groups(indices, together, apart)
        order = np.lexsort((-self._evidence.scores, indices))
        self._by_frame = np.split(order, np.searchsorted(indices[order], range(1, len(frames))))
        self.steps = steps_along(frames, [self._evidence.circles[own] for own in self._by_frame])
        self._capacity = _REMEMBERED_FRAMES * max([_FEW, *map(len, self._by_frame)])
        self._seconds = np.array([frame.seconds for frame in frames], float)[indices]
        self._videos = np.unique([frame.video for frame in frames], return_inverse=True)[1][indices]
        self._misses = np.zeros(len(indices), int)
        self._has_swum = np.zeros(len(indices), bool)
        self._fits = np.full(len(indices), np.nan)

    def advance(self, index: int, memories: dict[int, Memory]) -> Memory:
        """Link a frame's sightings, and return the memory that later frames inherit from it."""
        frame, own = self._frames[index], self._by_frame[index]
        circles = self._evidence.circles[own]
        fresh = Memory.of(own, circles, self._evidence.scores[own])
        if not self.steps[index]:
            return fresh
        memory = self._inherited(index, memories)
        ages_s = self._ages_s(memory, own)
        earlier_views = self._earlier_views(index, circles)
        matching = Matching(frame, own, memory, ages_s, self._evidence, self._groups)
        matching.run(was_in_view=earlier_views > 0)

        is_new = matching.rows < 0
        self._misses[own[is_new]] += earlier_views[is_new]
        self._has_swum[own] = matching.has_swum
        rows = matching.rows[~is_new]
        for side in (memory.sightings[rows], own[~is_new]):
            self._fits[side] = np.fmax(self._fits[side], matching.fits[~is_new])
        _continue(fresh, ~is_new, memory[rows], ages_s[rows], matching.has_swum[~is_new])
        unseen = memory[~matching.is_continued]
        if frame.was_searched:
            is_missed = is_in_view(unseen.centres, unseen.radii, frame)
            is_missed &= unseen.radii >= _STILL_VISIBLE * unseen.seen_radii
            unseen.misses += is_missed
            is_counted = is_missed & (unseen.misses <= _COUNTED_MISSES) & ~unseen.swims
            self._misses[unseen.sightings[is_counted]] += 1
        return Memory.joined([fresh, unseen.pruned(self._capacity)])

    def _inherited(self, index: int, memories: dict[int, Memory]) -> Memory:
        """Carry the linked frames' memories here. Of each track, keep the most exact place."""
        parts = [
            memories[step.earlier].carried(step.matrix, step.error_px, step.travel, step.blind_s)
            for step in self.steps[index]
        ]
        # By then, the same place in the picture may be any place on the seabed.
        parts = [part[part.blind_s <= MAX_GAP_S] for part in parts]
        if len(parts) == 1:
            return parts[0]
        memory = Memory.joined(parts)
        order = np.argsort(memory.variances, kind="stable")
        firsts = np.unique(self._groups.of[memory.sightings[order]], return_index=True)[1]
        return memory[order[firsts]]

    def _ages_s(self, memory: Memory, own: Ints) -> Floats:
        if not len(own):
            return np.full(len(memory), np.nan)
        is_same_video = self._videos[memory.sightings] == self._videos[own[0]]
        ages = self._seconds[own[0]] - self._seconds[memory.sightings]
        return np.where(is_same_video & (ages > 0), ages, np.nan)

    def _earlier_views(self, index: int, circles: Floats) -> Ints:
        """Count the searched frames, among the last few, that show each circle's place."""
        views, least_radii = np.zeros(len(circles), int), _STILL_VISIBLE * circles[:, 2]
        for _ in range(_COUNTED_MISSES):
            if not self.steps[index] or not len(circles):
                break
            step = self.steps[index][0]
            index, circles = step.earlier, carry_circles(np.linalg.inv(step.matrix), circles)
            frame = self._frames[index]
            if frame.was_searched:
                radii = circles[:, 2]
                views += is_in_view(circles[:, :2], radii, frame) & (radii >= least_radii)
        return views

    def tracks(self) -> Tracks:
        groups, radii = self._groups.of, self._evidence.circles[:, 2]
        largest = np.zeros(len(groups))
        np.maximum.at(largest, groups, radii)
        clarity = self._evidence.clarity * (radii / largest[groups]) ** _WORTH_OF_SIZE
        order = np.lexsort((-clarity, groups))
        firsts = order[np.diff(groups[order], prepend=-1) != 0]
        best = np.zeros(len(groups), int)
        best[groups[firsts]] = firsts
        misses = np.bincount(groups, self._misses).astype(int)[groups]
        swims = np.bincount(groups, self._has_swum)[groups] > 0
        return Tracks(best[groups], misses, swims, clarity, self._fits)


def _continue(fresh: Memory, which: Bools, old: Memory, ages_s: Floats, has_swum: Bools) -> None:
    """Give some new rows of a memory the history of the tracks that they continue."""
    fresh.hits[which] += old.hits
    fresh.strengths[which] = np.maximum(fresh.strengths[which], old.strengths)
    velocities = (fresh.centres[which] - old.centres) / ages_s[:, None]
    fresh.velocities[which] = np.nan_to_num(velocities)
    fresh.swims[which] = has_swum
