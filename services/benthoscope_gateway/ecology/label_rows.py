"""Under which rows an annotation is counted, and for which rows a review is a full count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Literal

from benthoscope.labels.taxonomy import LabelKind, Taxonomy
from benthoscope_gateway.ecology.reviews import SearchScope

# A row of the results: a label's id, all animals, or None for what has no label.
Key = int | Literal["all"] | None
ALL: Literal["all"] = "all"

_NO_ANIMALS = LabelKind.TRACE, LabelKind.SUBSTRATE, LabelKind.ARTEFACT


def labelling(taxonomy: Taxonomy, level: str | None) -> Callable[[Iterable[int]], set[int | None]]:
    """Return a function that gives an annotation's labels at that level. None stands for none.

    Tags are passed over. An audit or a model may have known one as a label.
    """
    at_level = cache(lambda label: _at_level(taxonomy, label, level))
    return lambda label_ids: set(map(at_level, taxonomy.without_tags(label_ids))) or {None}


def _at_level(taxonomy: Taxonomy, label: int, level: str | None) -> int | None:
    """Return the label at that level. A trace, such as a burrow, never becomes its maker."""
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
        self._may_be_animal = cache(lambda label: taxonomy.kind(label) not in _NO_ANIMALS)
        self._members: dict[int | None, list[int]] = defaultdict(list)
        for label in used:
            self._members[_at_level(taxonomy, label, level)].append(label)
        self._unsearched: dict[SearchScope, list[int | None]] = {}
        self._has_count: dict[tuple[SearchScope, Key], bool] = {}

    def keys_of(self, label_ids: Collection[int]) -> set[Key]:
        """Return the rows of an annotation with these labels.

        It is an animal unless all of its labels are traces, substrates or artefacts.
        """
        label_ids = self._taxonomy.without_tags(label_ids)
        keys: set[Key] = {*self._labels_of(label_ids)}
        if not label_ids or any(map(self._may_be_animal, label_ids)):
            keys.add(ALL)
        return keys

    def has_count(self, scope: SearchScope | None, key: Key) -> bool:
        """Return whether a review gives this row a full count. A person's own has no scope."""
        if scope is None:
            return True
        if (scope, key) not in self._has_count:
            self._has_count[scope, key] = self._looked_for(scope, key)
        return self._has_count[scope, key]

    def _looked_for(self, scope: SearchScope, key: Key) -> bool:
        if not isinstance(key, int):
            return scope.has_unlabelled_class or any(map(self._may_be_animal, scope.trained_labels))
        known = scope.trained_labels | scope.found_by_unlabelled_class
        return all(self._is_among(label, known) for label in self._members.get(key, [key]))

    def unsearched(self, scope: SearchScope | None) -> list[int | None]:
        """Return the volume's labels at this level for which a review gives no full count."""
        if scope is None:
            return []
        if scope not in self._unsearched:
            keys = dict.fromkeys([None, *self._members])
            self._unsearched[scope] = [key for key in keys if not self.has_count(scope, key)]
        return self._unsearched[scope]

    def was_trained_on(self, scope: SearchScope, label: int) -> bool:
        """A detector that knows one species of a family cannot tell that the family is absent."""
        return self._is_among(label, scope.trained_labels)

    def _is_among(self, label: int, known: Collection[int]) -> bool:
        """Return whether a known label covers this one.

        An animal's label does not cover its burrow, even if that lies below it in the tree.
        """
        return any(
            self._taxonomy.covers(each, label)
            and self._may_be_animal(each) == self._may_be_animal(label)
            for each in known
        )
