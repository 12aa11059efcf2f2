"""Counts and densities of some of a volume's frames, such as those of a transect."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benthoscope.api.ecology import Review
from benthoscope.api.frames import HOLD_REASONS, ScaleHold
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, found_on
from benthoscope_gateway.ecology.label_rows import Key
from benthoscope_gateway.ecology.notes import review_hold
from benthoscope_gateway.ecology.reviews import SearchScope

NO_TRANSECT = "Survey"
UNMEASURED = "Overlap has not been checked yet"
NO_SCALE = "No reviewed frame has a scale"
NOT_TRAINED = (
    "No detector whose review is finished was taught this label. Train another round and finish "
    "its review, or mark the frames that you have searched yourself as fully searched"
)


class Density(NamedTuple):
    """A count, and exactly the frames and the extent on which it was made."""

    frames: int
    found: int
    extent: float  # in square metres, unless the group was given another measure

    @property
    def value(self) -> float:
        return self.found / self.extent


class AlikeFrames(NamedTuple):
    """Frames that were reviewed in the same way, and that all have an extent, or all lack one."""

    is_reviewed: bool
    scope: SearchScope | None
    frames: int
    found: Counter[Key]
    extent: float | None


class FrameGroup:
    """Counted frames. Those that are reviewed and have an extent give its densities."""

    def __init__(
        self,
        frames: Sequence[CountedFrame],
        counts: VolumeCounts,
        is_held: bool,
        extent: Callable[[CountedFrame], float | None] = lambda frame: frame.area_m2,
    ) -> None:
        self.frames, self.found = len(frames), Counter[Key]()
        self._rows, scopes = counts.rows, counts.reviews.scopes
        alike: dict[tuple[bool, SearchScope | None, bool], list[CountedFrame]] = defaultdict(list)
        for frame in frames:
            alike[frame.is_reviewed, scopes.get(frame.id), extent(frame) is not None].append(frame)
        self.sets = []
        for (is_reviewed, scope, has_extent), own in alike.items():
            size = sum(extent(each) or 0 for each in own) if has_extent else None
            self.sets.append(AlikeFrames(is_reviewed, scope, len(own), found_on(own), size))
            self.found.update(self.sets[-1].found)
        self._for_densities = [
            own for own in self.sets if own.is_reviewed and own.extent is not None and not is_held
        ]

    @property
    def has_densities(self) -> bool:
        return bool(self._for_densities)

    def density(self, key: Key) -> Density | None:
        sets = [each for each in self._for_densities if self._rows.has_count(each.scope, key)]
        if not sets:
            return None
        return Density(
            frames=sum(each.frames for each in sets),
            found=sum(each.found[key] for each in sets),
            extent=sum(each.extent or 0 for each in sets),
        )


def is_seen(frame: CountedFrame) -> bool:
    """Return whether the frame is counted, and its review has at least begun."""
    return frame.is_counted and frame.review != Review.UNREVIEWED


def no_scale(frames: Sequence[CountedFrame]) -> str | None:
    """Say that no counted and reviewed frame has an area, if that is so."""
    if any(f.is_counted and f.is_reviewed and f.area_m2 is not None for f in frames):
        return None
    holds = {frame.scale_hold for frame in frames if is_seen(frame)}
    of_camera = [hold for hold in (ScaleHold.OBLIQUE, ScaleHold.TILT_DISAGREES) if hold in holds]
    return f"{NO_SCALE}, because {HOLD_REASONS[of_camera[0]]}" if of_camera else NO_SCALE


def density_hold(session: Session, volume: t.Volume, counts: VolumeCounts) -> str | None:
    """Say why all found densities are held back, if they are."""
    is_measured = all(frame.is_measured or frame.unusable for frame in counts.frames)
    return review_hold(session, volume, counts) or (None if is_measured else UNMEASURED)
