"""What a comparison keeps of a volume: a few sums for each transect, and no frames."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from benthoscope.api.comparison import SizeMeasure
from benthoscope.ecology.estimation import Estimate
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.cover.results.survey_cover import GroupedCover
from benthoscope_gateway.ecology.corrections import Corrections
from benthoscope_gateway.ecology.groups import AlikeFrames, Density, FrameGroup
from benthoscope_gateway.ecology.label_rows import ALL, Key, LabelRows


class Naming:
    """How finely one volume's animals, or its sample points, were named."""

    def __init__(self, taxonomy: Taxonomy, rows: LabelRows, used: Collection[Key]) -> None:
        self._taxonomy, self._rows = taxonomy, rows
        self._used = {key for key in used if isinstance(key, int)}
        self._is_nameless = None in used and not self._used
        self._doubts: dict[int, str | None] = {}

    def doubt_about(self, key: Key) -> str | None:
        """Say why a label that the volume does not use is not thereby absent from it."""
        if not isinstance(key, int) or key in self._used:
            return None
        if key not in self._doubts:
            self._doubts[key] = self._doubt(key)
        return self._doubts[key]

    def _doubt(self, key: int) -> str | None:
        if self._is_nameless:
            return "The annotations have no labels"
        covers, is_animal = self._taxonomy.covers, ALL in self._rows.keys_of([key])
        # A burrow says nothing of its maker, even if it lies below it in the tree.
        alike = [own for own in self._used if (ALL in self._rows.keys_of([own])) == is_animal]
        if any(covers(key, own) for own in alike):
            return "Only finer labels were used. Choose a coarser level to compare them"
        for coarse in (own for own in alike if covers(own, key)):
            if not any(covers(coarse, own) for own in alike if own != coarse):
                name = self._taxonomy.name(coarse)
                return f"Only the coarser label {name} was used. Choose a coarser level"
        return None


@dataclass
class Unit:
    """A transect or a segment, or the part of one that lies in a group."""

    transect: str | None
    segment: int | None
    frames: FrameGroup
    audit_misses: Counter[Key] = field(default_factory=Counter)  # on its frames with a scale
    lengths_cm: dict[tuple[SizeMeasure, Key], list[float]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @cached_property
    def area_m2(self) -> float:
        """Of its frames with a scale, reviewed or not. It is what an audit speaks for."""
        return sum(own.extent or 0 for own in self.frames.sets)

    def known(self, key: Key) -> int:
        """Return the animals that somebody has seen on that area."""
        found = sum(own.found[key] for own in self.frames.sets if own.extent)
        return found + self.audit_misses[key]


@dataclass
class ReadVolume:
    id: int
    name: str
    rows: LabelRows
    naming: Naming
    label_ids: set[int]  # that its animals were given
    hold: str | None  # why its counts give neither densities nor diversity
    no_density: str | None
    has_audit: bool
    is_measured: bool
    ungrouped: int = 0  # counted frames that lack a value
    copies: int = 0  # frames that another volume has counted for their group
    cover: GroupedCover | None = None
    cover_naming: Naming | None = None
    cover_surveys: int = 0


class AuditedTotal(NamedTuple):
    """The animals on a share's frames that have a scale."""

    total: Estimate | None
    no_total: str | None = None


@dataclass
class Share:
    """What one volume has of one group."""

    volume: ReadVolume
    group: int
    units: list[Unit] = field(default_factory=list)
    metres_per_px: list[float] = field(default_factory=list)
    doubt: str | None = None  # why the frames may not belong to the group
    is_whole_volume: bool = True
    corrections: Corrections | None = None
    cover_group: int | None = None  # its number in the volume's cover

    @property
    def hold(self) -> str | None:
        return self.volume.hold or self.doubt

    def sets(self) -> Iterator[AlikeFrames]:
        return (own for unit in self.units for own in unit.frames.sets)

    def has_count(self, frames: AlikeFrames, key: Key) -> bool:
        """Return whether their count is a full one, even if it is zero."""
        is_searched = frames.is_reviewed and self.volume.rows.has_count(frames.scope, key)
        return is_searched and not self.volume.naming.doubt_about(key)

    def density(self, unit: Unit, key: Key) -> Density | None:
        """Return what one of its units adds to a found density."""
        density = None if self.volume.naming.doubt_about(key) else unit.frames.density(key)
        return density if density and density.extent else None

    def audited(self, key: Key) -> AuditedTotal:
        if reason := self.doubt or self.volume.naming.doubt_about(key):
            return AuditedTotal(None, reason)
        if not self.volume.has_audit:
            return AuditedTotal(None, "There is no audit yet")
        if not self.volume.is_measured:
            return AuditedTotal(None, self.volume.hold)
        if not self.corrections:
            return AuditedTotal(None, "An audit does not tell the substrates apart")
        if reason := self.corrections.no_density(key):
            within = f"Within this group, {reason[0].lower()}{reason[1:]}"
            return AuditedTotal(None, reason if self.is_whole_volume else within)
        return AuditedTotal(self.corrections.scaled.total(key))


class Group(NamedTuple):
    name: str
    shares: list[Share]

    def reason(self, share: Share, text: str) -> str:
        """Name the volume that a reason is about, if the group has several."""
        return text if len(self.shares) == 1 else f"{share.volume.name}: {text}"
