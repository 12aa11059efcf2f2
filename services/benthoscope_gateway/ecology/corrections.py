"""What an audit says of each label's total, density and recall."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.arrays import Floats
from benthoscope.ecology import estimation
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.animals import Animal
from benthoscope_gateway.ecology.audits import counted_units
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, found_on
from benthoscope_gateway.ecology.in_bulk import in_bulk_at_start, in_bulk_now
from benthoscope_gateway.ecology.label_rows import ALL, Key

# With fewer units, or fewer marks of a label, the sample says too little about the misses.
_MIN_UNITS, _MIN_MARKS = 10, 5
# Units that have come into the sample later may be missing from it, up to this share of it.
_MOST_NEWCOMERS = 0.2
_ROUNDING = 1e-6
# An audit that leaves no room for this share of what was accepted in bulk contradicts it.
_LEAST_RIGHT_IN_BULK = 0.5


class UnitCounts(NamedTuple):
    """Counts in an image or a tile."""

    image_id: int
    found: Counter[Key]
    likely: Counter[Key]
    marked: Counter[Key]
    missed: Counter[Key]  # of the marked
    in_bulk: Counter[Key]  # of the found, at most. Like the likely ones, nobody has seen them.
    weight: float  # in the random order
    is_audited: bool
    is_newcomer: bool  # It came into the sample after the auditor had gone past it.


class Sample:
    """Some of an audit's units. Those of them that are audited are a random sample of them."""

    def __init__(
        self,
        noun: str,
        units: Sequence[UnitCounts],
        frames: Mapping[int, CountedFrame],
        in_bulk_now: Mapping[int, Counter[Key]],
    ) -> None:
        """`noun` says what a unit is. The mappings go by image id."""
        self.noun, self.units = noun, len(units)
        self.newcomers = sum(unit.is_newcomer for unit in units)
        self.audited = [unit for unit in units if unit.is_audited]
        self.weights = [unit.weight for unit in units]
        self.image_ids = {unit.image_id for unit in units}
        self.found_now = found_on(frames[key] for key in self.image_ids)
        self.in_bulk_now = _sum(in_bulk_now[key] for key in self.image_ids & in_bulk_now.keys())
        self.found = _sum(unit.found for unit in units)  # when the audit began
        self.predicted = self.found + _sum(unit.likely for unit in units)
        in_bulk_elsewhere = _sum(unit.in_bulk for unit in units if not unit.is_audited)
        # in the units that are not audited
        self.seen_elsewhere = self.found - _sum(u.found for u in self.audited) - in_bulk_elsewhere
        self.squares: dict[Key, int] = defaultdict(int)  # of the predictions
        self.most_likely = Counter[Key]()
        for unit in units:
            for key, count in (unit.found + unit.likely if unit.likely else unit.found).items():
                self.squares[key] += count * count
            if unit.likely or unit.in_bulk:
                self.most_likely |= unit.likely + unit.in_bulk

    def frozen(self, key: Key) -> estimation.FrozenCounts:
        variance = self.squares[key] / self.units - (self.predicted[key] / self.units) ** 2
        sd = max(variance, 0) ** 0.5
        return estimation.FrozenCounts(self.units, self.predicted[key], sd, self.most_likely[key])

    @cached_property
    def expansions(self) -> Floats:
        drawn = np.array([unit.weight for unit in self.audited])
        return estimation.expansions(np.array(self.weights), drawn)

    def errors(self, key: Key) -> Floats:
        return self.expansions * [
            u.marked[key] - u.found[key] - u.likely[key] for u in self.audited
        ]

    def marked(self, key: Key) -> int:
        return sum(unit.marked[key] for unit in self.audited)

    def wrong(self, key: Key) -> estimation.Estimate:
        """Estimate how many of the frozen annotations the auditors would not confirm."""
        wrong = [u.found[key] - u.marked[key] + u.missed[key] for u in self.audited]
        if not any(wrong):
            return estimation.Estimate(0, 0, 0)
        none_known = estimation.FrozenCounts(self.units, total=0, sd=0)
        return estimation.corrected_total(none_known, self.expansions * wrong)

    def recall(self, key: Key) -> estimation.Estimate:
        rightly_found = max(self.found[key] - self.wrong(key).value, 0)
        missed = np.array([unit.missed[key] for unit in self.audited])
        return estimation.recall(self.frozen(key), rightly_found, missed, self.expansions)

    def shortfall(self, key: Key) -> str | None:
        """Say why the sample is too small for an estimate, if it is."""
        if 0 < len(self.audited) == self.units:
            return None
        more = min(_MIN_UNITS, self.units or _MIN_UNITS) - len(self.audited)
        if self.newcomers > _MOST_NEWCOMERS * len(self.audited):
            more = max(more, self.newcomers)
        if more > 0:
            return f"The audit needs {more:,} more {self.noun}{'' if more == 1 else 's'}"
        if (marks := self.marked(key)) < _MIN_MARKS:
            return f"Too rare for an interval: it needs {_MIN_MARKS} audit marks, and has {marks}"
        return None

    def total(self, key: Key) -> estimation.Estimate:
        """Return the total, which is never below the animals that somebody has surely seen."""
        total = estimation.corrected_total(self.frozen(key), self.errors(key))
        seen_now = self.found_now[key] - self.in_bulk_now[key]
        seen = max(self.marked(key) + self.seen_elsewhere[key], seen_now)
        least = max(seen - self.wrong(key).high, self.marked(key))
        return estimation.Estimate(*(max(each, least) for each in total))

    def contradiction(self, key: Key) -> str | None:
        """Say why the audit and the annotations cannot both be right, if they cannot."""
        most = estimation.corrected_total(self.frozen(key), self.errors(key)).high
        least = self.found_now[key] - (1 - _LEAST_RIGHT_IN_BULK) * self.in_bulk_now[key]
        if least <= max(most, self.marked(key)) + _ROUNDING:
            return None
        if self.found_now[key] > self.found[key]:
            return "More have been found since the audit than it allows for. Start a new audit"
        return (
            "The audit has fewer marks than there are annotations. Mark what you overlooked in "
            "the audit, or delete the annotations that are wrong"
        )


class Estimates(NamedTuple):
    """The fields of an abundance that come from the audit."""

    total: Interval | None = None
    density: Interval | None = None
    recall: Interval | None = None
    more_units: int | None = None
    no_total: str | None = None


@dataclass(frozen=True)
class Corrections:
    counted: Sample
    scaled: Sample
    area_m2: float  # of the scaled units
    added_frames: int  # counted frames that the volume did not have when the audit was drawn

    def labels(self) -> set[Key]:
        return {key for unit in self.counted.audited for key in unit.marked} - {ALL}

    def _no_total(self, key: Key) -> str | None:
        if self.added_frames:
            return "Images have been added since the audit began. Start a new audit"
        return self.counted.shortfall(key) or self.counted.contradiction(key)

    def no_density(self, key: Key) -> str | None:
        """Say why the scaled units give no total, if they do not."""
        return self._no_total(key) or self.scaled.shortfall(key) or self.scaled.contradiction(key)

    def of(self, key: Key, precision: float) -> Estimates:
        counted = self.counted
        if reason := self._no_total(key):
            return Estimates(no_total=reason)
        total, frozen = counted.total(key), counted.frozen(key)
        needed = estimation.units_needed(frozen, counted.errors(key), precision * total.value)
        has_density = not self.no_density(key)
        return Estimates(
            total=_interval(total),
            density=_interval(self.scaled.total(key), self.area_m2) if has_density else None,
            recall=_interval(counted.recall(key)) if total.value else None,
            more_units=needed - len(counted.audited),
        )


def _interval(estimate: estimation.Estimate, per: float = 1) -> Interval:
    return Interval(**{name: value / per for name, value in estimate._asdict().items()})


def _sum(counters: Iterable[Counter[Key]]) -> Counter[Key]:
    total: dict[Key, int] = defaultdict(int)
    for counter in counters:
        for key, count in counter.items():
            total[key] += count
    return Counter(total)


def corrections_of(session: Session, audit: t.Audit, counts: VolumeCounts) -> Corrections:
    (whole,) = corrections_within(session, audit, counts, [counts.frames])
    return whole


def corrections_within(
    session: Session, audit: t.Audit, counts: VolumeCounts, parts: Iterable[Iterable[CountedFrame]]
) -> Iterator[Corrections]:
    """Correct each part of a volume by the audited units that lie in it.

    Those are a random sample of the part, so nothing assumes that all parts have the same recall.
    """
    noun, now = "tile" if audit.is_tiled else "image", in_bulk_now(counts)
    framed = [{frame.id: frame for frame in part if frame.is_counted} for part in parts]
    by_part: list[list[UnitCounts]] = [[] for _ in framed]
    of_image = {key: own for frames, own in zip(framed, by_part, strict=True) for key in frames}
    for unit in _unit_counts(session, audit, counts):
        if unit.image_id in of_image:
            of_image[unit.image_id].append(unit)
    for frames, units in zip(framed, by_part, strict=True):
        counted = scaled = Sample(noun, units, frames, now)
        if len(with_scale := [u for u in units if frames[u.image_id].area_m2]) < len(units):
            scaled = Sample(noun, with_scale, frames, now)
        area_m2 = sum(frames[image_id].area_m2 or 0 for image_id in scaled.image_ids)
        yield Corrections(counted, scaled, area_m2, len(frames) - len(counted.image_ids))


def _unit_counts(session: Session, audit: t.Audit, counts: VolumeCounts) -> Iterator[UnitCounts]:
    keys_of, nothing = cache(counts.rows.keys_of), Counter[Key]()

    # In a sparse survey, many units hold the same. Nothing may change these counters.
    @cache
    def tally(labels: tuple[tuple[int, ...], ...]) -> Counter[Key]:
        return Counter([key for label_ids in labels for key in keys_of(label_ids)])

    def count(labels: Iterable[tuple[int, ...]]) -> Counter[Key]:
        return tally(tuple(sorted(labels)))

    then = in_bulk_at_start(session, audit, counts)
    for unit in counted_units(session, audit, counts.frames):
        image_id, found = unit.frame.id, count(unit.found)
        likely = count(unit.likely) if unit.likely else nothing
        in_bulk = found & then[image_id] if image_id in then else nothing
        marked = missed = nothing
        if unit.is_in_estimate:
            missed = count(mark.label_ids for mark, on in unit.marked if not on)
            marked = missed + count(
                _as_counted(mark, on, counts.taxonomy).label_ids for mark, on in unit.marked if on
            )
        standing = unit.weight, unit.is_in_estimate, unit.is_newcomer
        yield UnitCounts(image_id, found, likely, marked, missed, in_bulk, *standing)


def _as_counted(mark: Animal, annotation: Animal, taxonomy: Taxonomy) -> Animal:
    """Return the annotation unless the mark disputes its label, which a coarser one does not."""
    agrees = all(
        any(taxonomy.covers(marked, given) for given in annotation.label_ids)
        for marked in taxonomy.without_tags(mark.label_ids)
    )
    return annotation if agrees else mark
