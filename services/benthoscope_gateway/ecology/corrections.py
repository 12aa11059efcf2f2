"""What an audit says of each label's total, density and recall."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.arrays import Ints
from benthoscope.ecology import estimation
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.audits import Turns, matched, outside
from benthoscope_gateway.ecology.census import Census, found_on
from benthoscope_gateway.ecology.label_rows import ALL, Animal, Key
from benthoscope_gateway.volumes.zones import zones_of

# With fewer units, or fewer marks of a label, the sample says too little about the misses.
_MIN_UNITS, _MIN_MARKS = 10, 5
# Units that have come into the sample later may be missing from it, up to this share of it.
_MOST_NEWCOMERS = 0.2
_READ_AT_ONCE = 5000
_ROUNDING = 1e-6


class Unit(NamedTuple):
    """Counts in an image or a tile."""

    found: Counter[Key]
    likely: Counter[Key]
    marked: Counter[Key]
    missed: Counter[Key]  # of the marked


@dataclass
class Sample:
    """Some of an audit's units. Those of them that are audited are a random sample of them."""

    noun: str  # what a unit is
    units: int = 0
    newcomers: int = 0  # came into the sample after the auditor had gone past their places
    image_ids: set[int] = field(default_factory=set)
    found: Counter[Key] = field(default_factory=Counter)  # when the audit began
    found_now: Counter[Key] = field(default_factory=Counter)
    predicted: Counter[Key] = field(default_factory=Counter)
    squares: Counter[Key] = field(default_factory=Counter)  # of the predictions
    most_likely: Counter[Key] = field(default_factory=Counter)
    audited: list[Unit] = field(default_factory=list)

    def add(self, image_id: int, unit: Unit, is_audited: bool) -> None:
        predicted = unit.found + unit.likely
        self.units += 1
        self.image_ids.add(image_id)
        self.found.update(unit.found)
        self.predicted.update(predicted)
        self.squares.update({key: n * n for key, n in predicted.items()})
        self.most_likely |= unit.likely
        self.audited += [unit] * is_audited

    def frozen(self, key: Key) -> estimation.Frozen:
        variance = self.squares[key] / self.units - (self.predicted[key] / self.units) ** 2
        sd = max(variance, 0) ** 0.5
        return estimation.Frozen(self.units, self.predicted[key], sd, self.most_likely[key])

    def errors(self, key: Key) -> Ints:
        return np.array([u.marked[key] - u.found[key] - u.likely[key] for u in self.audited])

    def marked(self, key: Key) -> int:
        return sum(unit.marked[key] for unit in self.audited)

    def recall(self, key: Key) -> estimation.Estimate:
        wrong = np.mean([u.found[key] - u.marked[key] + u.missed[key] for u in self.audited])
        rightly_found = max(self.found[key] - self.units * float(wrong), 0)
        missed = np.array([unit.missed[key] for unit in self.audited])
        return estimation.recall(self.frozen(key), rightly_found, missed)

    def shortfall(self, key: Key) -> str | None:
        """Why there is no estimate."""
        if 0 < len(self.audited) == self.units:
            return None
        more = min(_MIN_UNITS, self.units or _MIN_UNITS) - len(self.audited)
        if self.newcomers > _MOST_NEWCOMERS * len(self.audited):
            more = max(more, self.newcomers)
        if more > 0:
            return f"The audit needs {more:,} more {self.noun}{'' if more == 1 else 's'}"
        if (marks := self.marked(key)) < _MIN_MARKS:
            return f"Too rare for an interval: the audit has {marks}, and needs {_MIN_MARKS}"
        return None

    def total(self, key: Key) -> estimation.Estimate:
        """Return the total, which is never below the animals that somebody has seen."""
        total = estimation.corrected_total(self.frozen(key), self.errors(key))
        found_elsewhere = self.found[key] - sum(unit.found[key] for unit in self.audited)
        least = max(self.marked(key) + found_elsewhere, self.found_now[key])
        return estimation.Estimate(*(max(each, least) for each in total))

    def contradiction(self, key: Key) -> str | None:
        """Say why the audit and the annotations cannot both be right, if they cannot."""
        most = estimation.corrected_total(self.frozen(key), self.errors(key)).high
        if self.found_now[key] <= max(most, self.marked(key)) + _ROUNDING:
            return None
        if self.found_now[key] > self.found[key]:
            # An audit of everything has no interval that later finds could prove wrong.
            if len(self.audited) == self.units and self.found[key] <= self.marked(key):
                return None
            return "More have been found since the audit than it allows for. Start a new audit"
        return (
            "The audit has fewer marks than there are annotations. Mark what you overlooked in "
            "the audit, or delete the annotations that are wrong"
        )


@dataclass(frozen=True)
class Corrections:
    counted: Sample
    scaled: Sample
    area_m2: float  # of the scaled units
    added_frames: int  # counted frames that the volume did not have when the audit was drawn

    def labels(self) -> set[Key]:
        return {key for unit in self.counted.audited for key in unit.marked} - {ALL}

    def of(self, key: Key, precision: float) -> dict[str, Any]:
        """As fields of an abundance."""
        counted = self.counted
        if self.added_frames:
            return {"no_total": "Images have been added since the audit began. Start a new audit"}
        if reason := counted.shortfall(key) or counted.contradiction(key):
            return {"no_total": reason}
        total, frozen = counted.total(key), counted.frozen(key)
        needed = estimation.units_needed(frozen, counted.errors(key), precision * total.value)
        has_density = not (self.scaled.shortfall(key) or self.scaled.contradiction(key))
        return {
            "total": _interval(total),
            "recall": _interval(counted.recall(key)) if total.value else None,
            "density": _interval(self.scaled.total(key), self.area_m2) if has_density else None,
            "more_units": needed - len(counted.audited),
        }


def _interval(estimate: estimation.Estimate, per: float = 1) -> Interval:
    return Interval(**{name: value / per for name, value in estimate._asdict().items()})


def corrections_of(session: Session, audit: t.Audit, census: Census) -> Corrections:
    frames = {frame.id: frame for frame in census.frames if frame.is_counted}
    zones, row = zones_of(session, audit.volume_id), t.AuditUnit
    rows = select(row.image_id, row.done_by_id, row.passed_over, row.found, row.likely, row.marks)
    rows = rows.filter_by(audit_id=audit.id).order_by(row.id)
    noun, turns = "tile" if audit.is_tiled else "image", Turns()
    counted, scaled = Sample(noun), Sample(noun)

    def count(animals: Iterable[Animal]) -> Counter[Key]:
        return Counter(key for animal in animals for key in census.rows.keys_of(animal))

    for image_id, done_by, passed_over, *lists in session.execute(
        rows.execution_options(yield_per=_READ_AT_ONCE)
    ):
        if not (frame := frames.get(image_id)):
            continue
        found, likely, marks = (outside(zones, frame, animals) for animals in lists)
        is_in_turn = turns.take(bool(done_by), passed_over)
        pairs = [*zip(marks, matched(marks, found), strict=True)] if is_in_turn else []
        marked = (
            _named(mark, found[at], census.taxonomy) if at >= 0 else mark for mark, at in pairs
        )
        missed = (mark for mark, at in pairs if at < 0)
        unit = Unit(*map(count, (found, likely, marked, missed)))
        for sample in (counted, scaled) if frame.area_m2 else (counted,):
            sample.add(image_id, unit, is_in_turn)
            sample.newcomers += turns.is_unbroken and not is_in_turn
    for sample in (counted, scaled):
        sample.found_now = found_on(frames[image_id] for image_id in sample.image_ids)
    area_m2 = sum(frames[image_id].area_m2 or 0 for image_id in scaled.image_ids)
    return Corrections(counted, scaled, area_m2, len(frames) - len(counted.image_ids))


def _named(mark: Animal, annotation: Animal, taxonomy: Taxonomy) -> Animal:
    """A mark without a label, or with a coarser one, does not dispute the annotation's."""
    given = [int(label) for label in annotation[3:]]
    agrees = all(any(taxonomy.covers(int(own), label) for label in given) for own in mark[3:])
    return annotation if agrees else mark
