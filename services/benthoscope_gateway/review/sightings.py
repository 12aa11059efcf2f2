"""Lets one sighting of each track stand for the others in a queue.

The others only wait. Those that do not inherit its answer are offered in their turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sqlalchemy import Row

from benthoscope.arrays import Bools, Floats, Ints

_PERSISTENCE_WEIGHT = 0.5


@dataclass(frozen=True)
class Sightings:
    """The arrays have an entry for each row of a pool."""

    tracks: Ints  # the first row of its track
    persistence: Floats
    is_doubtful: Bools  # It will inherit no accept.
    clearest_first: Ints  # the rows

    @classmethod
    def of(cls, regions: Sequence[Row[*tuple[Any, ...]]]) -> Self:
        firsts: dict[str | int, int] = {}
        tracks = [firsts.setdefault(each.track or row, row) for row, each in enumerate(regions)]
        clarity = np.array([each.clarity for each in regions], float)
        return cls(
            np.array(tracks, np.intp),
            np.array([each.persistence for each in regions], float),
            np.array([each.is_doubtful for each in regions], bool),
            np.argsort(-clarity, kind="stable"),
        )

    def weighted(self, scores: Floats) -> Floats:
        """Raise the scores of what was seen often, and lower those of what was not seen again."""
        return np.asarray(scores * np.exp(_PERSISTENCE_WEIGHT * self.persistence))

    def leaders(self, is_open: Bools) -> Ints:
        """Return, for each open row, the clearest open row of its track. Others lead themselves."""
        rows = self.clearest_first[is_open[self.clearest_first]]
        tracks, firsts = np.unique(self.tracks[rows], return_index=True)
        by_track = np.zeros(len(is_open), np.intp)
        by_track[tracks] = rows[firsts]
        return np.where(is_open, by_track[self.tracks], np.arange(len(is_open)))

    def waiting(self, is_open: Bools, held: Ints) -> Bools:
        """Return which open rows wait for the answer on a clearer one, or on one that she holds."""
        waits = self.leaders(is_open) != np.arange(len(is_open))
        waits |= is_open & np.isin(self.tracks, self.tracks[held[is_open[held]]])
        waits[held] = False
        return np.asarray(waits)
