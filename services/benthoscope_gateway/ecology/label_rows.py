"""Under which rows an annotation is counted, and for which rows a review is a full count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Literal

from benthoscope.labels.taxonomy import LabelKind, Taxonomy
from benthoscope_gateway.ecology.reviews import Sought

# x, y, r and its label ids.
Animal = list[float]
# A row of the results: a label's id, all animals, or None for what has no label.
Key = int | Literal["all"] | None
ALL: Literal["all"] = "all"

_NO_ANIMALS = LabelKind.TRACE, LabelKind.SUBSTRATE, LabelKind.ARTEFACT


def labelling(taxonomy: Taxonomy, level: str | None) -> Callable[[Animal], set[int | None]]:
    """Return a function that gives an annotation's labels at that level. None stands for none."""
    at_level = cache(lambda label: _at_level(taxonomy, int(label), level))
    return lambda animal: {*map(at_level, animal[3:])} or {None}


def _at_level(taxonomy: Taxonomy, label: int, level: str | None) -> int | None:
    """A trace is never rolled up into an animal, as a burrow would be into its maker."""
    rolled, kind = taxonomy.at_level(label, level), taxonomy.kind(label)
    if kind not in _NO_ANIMALS:
        return rolled
    if rolled and (taxonomy.kind(rolled) == kind or taxonomy.nodes[rolled].grouping):
        return rolled
    return taxonomy.valid(label)


class LabelRows:
    """The rows of one volume's results at one level."""

    def __init__(self, taxonomy: Taxonomy, level: str | None, used: Iterable[int]) -> None:
        """`used` are the labels that the volume's annotations have."""
        self._taxonomy, self._labels_of = taxonomy, labelling(taxonomy, level)
        self._may_be_animal = cache(lambda label: taxonomy.kind(int(label)) not in _NO_ANIMALS)
        self._members: dict[int | None, list[int]] = defaultdict(list)
        for label in used:
            self._members[_at_level(taxonomy, label, level)].append(label)
        self._unsearched: dict[Sought, list[int | None]] = {}

    def keys_of(self, annotation: Animal) -> set[Key]:
        """It is an animal unless all of its labels are traces, substrates or artefacts."""
        keys: set[Key] = {*self._labels_of(annotation)}
        if not annotation[3:] or any(map(self._may_be_animal, annotation[3:])):
            keys.add(ALL)
        return keys

    def has_count(self, sought: Sought | None, key: Key) -> bool:
        """Whether a review gives a full count for this row. None is a person's own search."""
        if sought is None:
            return True
        if not isinstance(key, int):
            return sought.has_nameless_class or any(map(self._may_be_animal, sought.taught))
        known = sought.taught | sought.found_by_nameless_class
        return all(self._is_among(label, known) for label in self._members.get(key, [key]))

    def unsearched(self, sought: Sought | None) -> list[int | None]:
        """Return the volume's labels at this level for which a review gives no full count."""
        if sought is None:
            return []
        if sought not in self._unsearched:
            keys = dict.fromkeys([None, *self._members])
            self._unsearched[sought] = [key for key in keys if not self.has_count(sought, key)]
        return self._unsearched[sought]

    def was_taught(self, sought: Sought, label: int) -> bool:
        """A detector that knows one species of a family cannot tell that the family is absent."""
        return self._is_among(label, sought.taught)

    def _is_among(self, label: int, known: Collection[int]) -> bool:
        """To know an animal is not to know its burrow, which may lie below it in the tree."""
        return any(
            self._taxonomy.covers(each, label)
            and self._may_be_animal(each) == self._may_be_animal(label)
            for each in known
        )
