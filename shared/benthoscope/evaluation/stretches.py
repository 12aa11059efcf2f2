"""Keeping images that may show the same animal on one side of a held-out split.

Images are numbered along the camera's path. An image's stretch runs from the earliest image that it
may overlap to itself, so two images may overlap if their stretches meet. `stretches` is (n, 2).
"""

from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Bools, Ints
from benthoscope.ecology.path import Step

# Earlier frames are followed while they are within so many diagonals, in case the camera returns.
_REACH = 2
_MOST_FOLLOWED = 64


def earliest_overlapped(steps: Sequence[Step]) -> Ints:
    """Return, for each frame, the index of the first one that shows some of its seabed.

    Motions are chained, so this reaches frames that were never compared with it.
    """
    index_of = {step.id: index for index, step in enumerate(steps)}
    last_use = {earlier: index for index, step in enumerate(steps) for earlier, _ in step.links}
    earliest = np.arange(len(steps))
    # For a frame, a row for each earlier one nearby: its index, and the turn and shift from it.
    nearby: dict[int, np.ndarray] = {}
    for index, step in enumerate(steps):
        rows = [np.array([[index, 1, 0]], complex)]
        for earlier_id, link in step.links:
            if earlier_id in nearby:
                rows.append(nearby[earlier_id] * (1, link.turn, link.turn) + (0, 0, link.shift))
                earliest[index] = min(earliest[index], index_of[earlier_id])
                if last_use[earlier_id] == index:
                    del nearby[earlier_id]
        known = np.concatenate(rows)
        if len(rows) > 1:
            known = known[np.unique(known[:, 0].real, return_index=True)[1]]
            indices, turns, shifts = known.T
            across, down, aspect = abs(turns.real), abs(turns.imag), step.aspect
            meets = 2 * abs(shifts.real) < 1 + across + down * aspect
            meets &= 2 * abs(shifts.imag) < aspect + down + across * aspect
            earliest[index] = min(earliest[index], indices[meets].real.min())
            known = known[
                abs(shifts) < _REACH * abs(complex(1, aspect)) * np.maximum(abs(turns), 1)
            ]
            if len(known) > _MOST_FOLLOWED:
                known = np.concatenate([known[:-1:2], known[-1:]])
        if step.id in last_use:
            nearby[step.id] = known
    return earliest


def touching(stretches: Ints, is_chosen: Bools) -> Bools:
    """Return which images may overlap a chosen one. The chosen ones do."""
    firsts, lasts = np.sort(stretches[is_chosen], axis=0).T
    begun = np.searchsorted(firsts, stretches[:, 1], side="right")
    return np.asarray(begun > np.searchsorted(lasts, stretches[:, 0]))


def blocks_of(stretches: Ints, size: int) -> Ints:
    """Return a number for each image, which it shares with those that it is chained to.

    A chain can be as long as the survey, so it is cut into blocks of about `size` images. Whoever
    holds out a block must then also leave out the images `touching` it.
    """
    places, place_of = np.unique(stretches[:, 1], return_inverse=True)
    firsts = places.copy()
    np.minimum.at(firsts, place_of, stretches[:, 0])
    reached_from_later = np.minimum.accumulate(firsts[::-1])[::-1]
    starts = np.flatnonzero(reached_from_later[1:] > places[:-1]) + 1
    blocks = [
        block
        for chain in np.split(np.arange(len(places)), starts)
        for block in np.array_split(chain, max(round(len(chain) / size), 1))
    ]
    return np.arange(len(blocks)).repeat([len(block) for block in blocks])[place_of]
