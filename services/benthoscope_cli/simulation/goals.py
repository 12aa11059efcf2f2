"""How many proposals the simulated reviewer accepts before the first detector is trained."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from benthoscope.api.jobs import JobSettings
from benthoscope.formats.marks import Mark

_DEFAULT_ACCEPTS = 600


class SampleGoal(Protocol):
    def missing(self, accepted: Sequence[Mark]) -> int:
        """Return how many more accepts are wanted."""

    def wants(self, label: str, accepted: Sequence[Mark]) -> bool:
        """Return whether a further animal with that label should be accepted."""

    def most_to_fetch(self, accepted: Sequence[Mark], held: int) -> int | None:
        """Return a limit on the next page, while `held` regions still wait for their answers."""


class TotalGoal:
    """The default method asks for a number of accepts, whatever their labels."""

    def missing(self, accepted: Sequence[Mark]) -> int:
        return _DEFAULT_ACCEPTS - len(accepted)

    def wants(self, label: str, accepted: Sequence[Mark]) -> bool:
        return True

    def most_to_fetch(self, accepted: Sequence[Mark], held: int) -> int | None:
        # The last pages shrink, so that nothing is shown that will not be answered.
        return self.missing(accepted) - held


class QuotaGoal:
    """The paper asks for a number of accepts of each label, as far as the survey has them."""

    def __init__(self, animals: Iterable[Mark], quota: int) -> None:
        counts = Counter(animal.label for animal in animals)
        self._quotas = Counter({label: min(count, quota) for label, count in counts.items()})

    def missing(self, accepted: Sequence[Mark]) -> int:
        return self._missing_by_label(accepted).total()

    def wants(self, label: str, accepted: Sequence[Mark]) -> bool:
        return self._missing_by_label(accepted)[label] > 0

    def most_to_fetch(self, accepted: Sequence[Mark], held: int) -> int | None:
        return None if self.missing(accepted) else 0

    def _missing_by_label(self, accepted: Sequence[Mark]) -> Counter[str]:
        return self._quotas - Counter(mark.label for mark in accepted)


def goal_for(settings: JobSettings, truth: Mapping[str, Sequence[Mark]]) -> SampleGoal:
    if settings.paper is None:
        return TotalGoal()
    animals = (mark for marks in truth.values() for mark in marks)
    return QuotaGoal(animals, settings.paper.accepts_per_class)
