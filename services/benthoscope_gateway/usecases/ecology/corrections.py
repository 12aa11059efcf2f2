"""What an audit says of each label's total, density and recall."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.arrays import Ints
from benthoscope.ecology import estimation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.ecology.audits import matched
from benthoscope_gateway.usecases.ecology.census import Animal, Census, labelling

# With fewer units, or fewer marks of a label, the sample says too little about the misses.
_MIN_UNITS, _MIN_MARKS = 10, 5
_READ_AT_ONCE = 5000

Key = int | Literal["all"] | None
ALL: Literal["all"] = "all"


@dataclass
class Sample:
    """Some of an audit's units. Those of them that are audited are a random sample of them."""

    units: int = 0
    image_ids: set[int] = field(default_factory=set)
    predicted: Counter[Key] = field(default_factory=Counter)
    squares: Counter[Key] = field(default_factory=Counter)  # of the predictions
    # For each audited unit: the marks, the frozen prediction, and the marks that were not found.
    audited: list[tuple[Counter[Key], Counter[Key], Counter[Key]]] = field(default_factory=list)

    def frozen(self, key: Key) -> estimation.Frozen:
        variance = self.squares[key] / self.units - (self.predicted[key] / self.units) ** 2
        return estimation.Frozen(self.units, self.predicted[key], max(variance, 0) ** 0.5)

    def errors(self, key: Key) -> Ints:
        return np.array([marked[key] - predicted[key] for marked, predicted, _ in self.audited])

    def shortfall(self, key: Key) -> str | None:
        """Why there is no estimate."""
        if 0 < len(self.audited) == self.units:
            return None
        if len(self.audited) < _MIN_UNITS:
            fewest = min(_MIN_UNITS, self.units or _MIN_UNITS)
            return f"The audit needs at least {fewest} images or tiles"
        if (marks := sum(marked[key] for marked, *_ in self.audited)) < _MIN_MARKS:
            return f"Too rare for an interval: the audit has {marks}, and needs {_MIN_MARKS}"
        return None

    def total(self, key: Key) -> estimation.Estimate:
        total = estimation.corrected_total(self.frozen(key), self.errors(key))
        seen = sum(marked[key] for marked, *_ in self.audited)
        return estimation.Estimate(*(max(each, seen) for each in total))


@dataclass(frozen=True)
class Corrections:
    counted: Sample
    scaled: Sample
    area_m2: float  # of the scaled units

    def labels(self) -> set[Key]:
        return {key for marked, *_ in self.counted.audited for key in marked} - {ALL}

    def of(self, key: Key, precision: float) -> dict[str, Any]:
        """As fields of an abundance."""
        counted = self.counted
        if reason := counted.shortfall(key):
            return {"no_total": reason}
        total, missed = counted.total(key), np.array([each[2][key] for each in counted.audited])
        frozen = counted.frozen(key)
        needed = estimation.units_needed(frozen, counted.errors(key), precision * total.value)
        has_density = not self.scaled.shortfall(key)
        return {
            "total": _interval(total),
            "recall": _interval(estimation.recall(frozen, total.value, missed))
            if total.value
            else None,
            "density": _interval(self.scaled.total(key), self.area_m2) if has_density else None,
            "more_units": needed - len(counted.audited),
        }


def _interval(estimate: estimation.Estimate, per: float = 1) -> Interval:
    return Interval(**{name: value / per for name, value in estimate._asdict().items()})


def corrections_of(session: Session, audit: t.Audit, census: Census) -> Corrections:
    areas: Mapping[int, float | None] = {f.id: f.area_m2 for f in census.frames if f.is_counted}
    count, unit = _counting(census), t.AuditUnit
    units = select(unit.image_id, unit.found, unit.likely, unit.marks, unit.done_by_id)
    units = units.filter_by(audit_id=audit.id).order_by(unit.id)
    counted, scaled, is_in_turn = Sample(), Sample(), True
    for image_id, found, likely, marks, done_by in session.execute(
        units.execution_options(yield_per=_READ_AT_ONCE)
    ):
        if image_id not in areas:
            continue
        # Were a hard image skipped, the rest would be no random sample.
        is_in_turn = is_in_turn and bool(done_by)
        predicted = count(found + likely)
        for sample in (counted, scaled) if areas[image_id] else (counted,):
            sample.units += 1
            sample.image_ids.add(image_id)
            sample.predicted.update(predicted)
            sample.squares.update({key: n * n for key, n in predicted.items()})
            if is_in_turn:
                missed = compress(marks, ~matched(marks, found)[0])
                sample.audited.append((count(marks), predicted, count(missed)))
    return Corrections(counted, scaled, sum(areas[key] or 0 for key in scaled.image_ids))


def _counting(census: Census) -> Callable[[Iterable[Animal]], Counter[Key]]:
    labels_of = labelling(census.taxonomy, census.level)

    def count(animals: Iterable[Animal]) -> Counter[Key]:
        counts: Counter[Key] = Counter()
        for animal in animals:
            counts[ALL] += 1
            counts.update(labels_of(animal))
        return counts

    return count
