"""Counts and densities of some of a volume's frames, such as those of a transect."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts, Review
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import VolumeCounts, found_on
from benthoscope_gateway.ecology.label_rows import Key
from benthoscope_gateway.ecology.notes import review_hold
from benthoscope_gateway.ecology.reviews import SearchScope

NO_TRANSECT = "Survey"
UNMEASURED = "Overlap has not been checked yet"


class Density(NamedTuple):
    """A count, and exactly the frames and the extent on which it was made."""

    frames: int
    found: int
    extent: float  # in square metres, unless the group was given another measure

    @property
    def value(self) -> float:
        return self.found / self.extent


class _SearchedAlike(NamedTuple):
    """Frames that were searched for the same labels."""

    scope: SearchScope | None
    frames: int
    found: Counter[Key]
    extent: float


class FrameGroup:
    """Counted frames. Those that are reviewed and have an extent give its densities."""

    def __init__(
        self,
        frames: Sequence[FrameCounts],
        counts: VolumeCounts,
        is_held: bool,
        extent: Callable[[FrameCounts], float | None] = lambda frame: frame.area_m2,
    ) -> None:
        self.frames, self.found = len(frames), found_on(frames)
        self._rows = counts.rows
        by_scope: dict[SearchScope | None, list[FrameCounts]] = defaultdict(list)
        for frame in frames:
            if frame.is_reviewed and extent(frame) is not None and not is_held:
                by_scope[counts.reviews.scopes.get(frame.id)].append(frame)
        self._sets = [
            _SearchedAlike(scope, len(own), found_on(own), sum(extent(each) or 0 for each in own))
            for scope, own in by_scope.items()
        ]

    @property
    def has_densities(self) -> bool:
        return bool(self._sets)

    def density(self, key: Key) -> Density | None:
        sets = [each for each in self._sets if self._rows.has_count(each.scope, key)]
        if not sets:
            return None
        return Density(
            frames=sum(each.frames for each in sets),
            found=sum(each.found[key] for each in sets),
            extent=sum(each.extent for each in sets),
        )


def is_seen(frame: FrameCounts) -> bool:
    """Return whether the frame is counted, and its review has at least begun."""
    return frame.is_counted and frame.review != Review.UNREVIEWED


def density_hold(session: Session, volume: t.Volume, counts: VolumeCounts) -> str | None:
    """Say why all found densities are held back, if they are."""
    is_measured = all(frame.is_measured or frame.unusable for frame in counts.frames)
    return review_hold(session, volume, counts) or (None if is_measured else UNMEASURED)
