"""What an audit says of each label's total, density and recall."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.arrays import Floats
from benthoscope.ecology import estimation
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.animals import Animal, match_marks
from benthoscope_gateway.ecology.audits import counted_units
from benthoscope_gateway.ecology.counts import VolumeCounts, found_on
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

    found: Counter[Key]
    likely: Counter[Key]
    marked: Counter[Key]
    missed: Counter[Key]  # of the marked
    in_bulk: Counter[Key]  # of the found, at most. Like the likely ones, nobody has seen them.
    weight: float  # in the random order


@dataclass
class Sample:
    """Some of an audit's units. Those of them that are audited are a random sample of them."""

    noun: str  # what a unit is
    units: int = 0
    newcomers: int = 0  # came into the sample after the auditor had gone past them
    image_ids: set[int] = field(default_factory=set)
    found: Counter[Key] = field(default_factory=Counter)  # when the audit began
    found_now: Counter[Key] = field(default_factory=Counter)
    in_bulk_now: Counter[Key] = field(default_factory=Counter)
    seen_elsewhere: Counter[Key] = field(default_factory=Counter)  # in units not audited
    predicted: Counter[Key] = field(default_factory=Counter)
    squares: Counter[Key] = field(default_factory=Counter)  # of the predictions
    most_likely: Counter[Key] = field(default_factory=Counter)
    audited: list[UnitCounts] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)  # of all units

    def add(self, image_id: int, unit: UnitCounts, is_audited: bool) -> None:
        predicted = unit.found + unit.likely
        self.units += 1
        self.weights.append(unit.weight)
        self.image_ids.add(image_id)
        self.found.update(unit.found)
        self.predicted.update(predicted)
        self.squares.update({key: n * n for key, n in predicted.items()})
        self.most_likely |= unit.likely + unit.in_bulk
        if is_audited:
            self.audited.append(unit)
        else:
            self.seen_elsewhere.update(unit.found - unit.in_bulk)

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

    def recall(self, key: Key) -> estimation.Estimate:
        wrong = [u.found[key] - u.marked[key] + u.missed[key] for u in self.audited]
        rightly_found = max(
            self.found[key] - self.units * float(np.mean(self.expansions * wrong)), 0
        )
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
        """Return the total, which is never below the animals that somebody has seen."""
        total = estimation.corrected_total(self.frozen(key), self.errors(key))
        seen_now = self.found_now[key] - self.in_bulk_now[key]
        least = max(self.marked(key) + self.seen_elsewhere[key], seen_now)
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

    def of(self, key: Key, precision: float) -> Estimates:
        counted = self.counted
        if self.added_frames:
            return Estimates(
                no_total="Images have been added since the audit began. Start a new audit"
            )
        if reason := counted.shortfall(key) or counted.contradiction(key):
            return Estimates(no_total=reason)
        total, frozen = counted.total(key), counted.frozen(key)
        needed = estimation.units_needed(frozen, counted.errors(key), precision * total.value)
        has_density = not (self.scaled.shortfall(key) or self.scaled.contradiction(key))
        return Estimates(
            total=_interval(total),
            density=_interval(self.scaled.total(key), self.area_m2) if has_density else None,
            recall=_interval(counted.recall(key)) if total.value else None,
            more_units=needed - len(counted.audited),
        )


def _interval(estimate: estimation.Estimate, per: float = 1) -> Interval:
    return Interval(**{name: value / per for name, value in estimate._asdict().items()})


def corrections_of(session: Session, audit: t.Audit, counts: VolumeCounts) -> Corrections:
    frames = {frame.id: frame for frame in counts.frames if frame.is_counted}
    noun = "tile" if audit.is_tiled else "image"
    counted, scaled = Sample(noun), Sample(noun)

    def count(animals: Iterable[Animal]) -> Counter[Key]:
        return Counter(key for animal in animals for key in counts.rows.keys_of(animal.label_ids))

    then = in_bulk_at_start(session, audit, counts)
    now = in_bulk_now(counts)
    for unit in counted_units(session, audit, counts.frames):
        marked, missed = [], []
        if unit.is_in_estimate:
            for mark, index in zip(unit.marked, match_marks(unit.marked, unit.found), strict=True):
                if index < 0:
                    missed.append(mark)
                else:
                    marked.append(_as_counted(mark, unit.found[index], counts.taxonomy))
        found = count(unit.found)
        in_bulk = found & then[unit.frame.id]
        unit_counts = UnitCounts(
            found, count(unit.likely), count(marked + missed), count(missed), in_bulk, unit.weight
        )
        for sample in (counted, scaled) if unit.frame.area_m2 else (counted,):
            sample.add(unit.frame.id, unit_counts, unit.is_in_estimate)
            sample.newcomers += unit.is_newcomer
    for sample in (counted, scaled):
        sample.found_now = found_on(frames[image_id] for image_id in sample.image_ids)
        for image_id in sample.image_ids & now.keys():
            sample.in_bulk_now.update(now[image_id])
    area_m2 = sum(frames[image_id].area_m2 or 0 for image_id in scaled.image_ids)
    return Corrections(counted, scaled, area_m2, len(frames) - len(counted.image_ids))


def _as_counted(mark: Animal, annotation: Animal, taxonomy: Taxonomy) -> Animal:
    """Return the annotation unless the mark disputes its label, which a coarser one does not."""
    agrees = all(
        any(taxonomy.covers(marked, given) for given in annotation.label_ids)
        for marked in taxonomy.without_tags(mark.label_ids)
    )
    return annotation if agrees else mark
