"""Where the animals that were seen before lie in a frame, in view or out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints

# An animal is forgotten when the camera has gone this many frame lengths since it was seen.
MOST_TRAVEL = 12.0
# It is also forgotten when it has been missed this often in a row for each time that it was seen.
_MISSES_PER_SIGHTING, MOST_MISSES = 6, 30


@dataclass
class Memory:
    """Parallel arrays with a row for each track, in the pixels of one frame."""

    sightings: Ints  # the latest
    # Homogeneous, so that what has passed behind an oblique camera can come back.
    points: Floats
    seen_radii: Floats  # in the frame of the sighting
    variances: Floats  # of the error that carrying has added since, along each axis
    travel: Floats  # of the camera since, in frame lengths
    blind_s: Floats  # for which nothing has been known of the camera's motion since
    misses: Ints  # since
    hits: Ints
    strengths: Floats  # the best score
    velocities: Floats  # over the seabed, in pixels a second
    swims: Bools

    @classmethod
    def of(cls, sightings: Ints, circles: Floats, scores: Floats) -> Self:
        """Start a track at each sighting."""
        count = len(sightings)
        return cls(
            sightings,
            np.column_stack([circles[:, :2], np.ones(count)]),
            circles[:, 2].copy(),
            variances=np.zeros(count),
            travel=np.zeros(count),
            blind_s=np.zeros(count),
            misses=np.zeros(count, int),
            hits=np.ones(count, int),
            strengths=scores.copy(),
            velocities=np.zeros((count, 2)),
            swims=np.zeros(count, bool),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.sightings)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def centres(self) -> Floats:
        """NaN behind the camera."""
        return np.asarray(self.points[:, :2] / self._depths[:, None])

    @property
    def radii(self) -> Floats:
        return np.asarray(self.seen_radii / self._depths**1.5)

    @property
    def _depths(self) -> Floats:
        return np.where(self.points[:, 2] > 1e-6, self.points[:, 2], np.nan)

    def carried(self, matrix: Floats, error_px: float, travel: float, blind_s: float) -> Self:
        """Return the memory in the pixels of another frame."""
        # With a determinant of 1, a point's depth alone says how much larger things look.
        unit = matrix / np.cbrt(abs(np.linalg.det(matrix)))
        return replace(
            self,
            points=self.points @ unit.T,
            variances=self.variances + error_px**2,
            travel=self.travel + travel,
            blind_s=self.blind_s + blind_s,
            velocities=self.velocities @ unit[:2, :2].T / max(abs(unit[2, 2]), 0.5),
        )

    def shift(self, rows: Ints, offsets: Floats) -> None:
        self.points[rows, :2] += offsets * self.points[rows, 2:]

    def pruned(self, capacity: int) -> Self:
        """Return the tracks that may still be seen again, and of too many the best founded."""
        allowed = np.minimum(_MISSES_PER_SIGHTING * self.hits, MOST_MISSES)
        rows = np.flatnonzero((self.travel <= MOST_TRAVEL) & (self.misses <= allowed))
        if len(rows) > capacity:
            worth = self.hits * self.strengths / (1 + self.misses + self.travel)
            rows = np.sort(rows[np.argsort(-worth[rows], kind="stable")[:capacity]])
        return self[rows]
