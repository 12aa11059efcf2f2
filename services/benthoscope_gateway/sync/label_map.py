"""Which of another server's labels stand for ours in a push."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

from benthoscope.api.exchange import PlannedLabel, RemoteLabel
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark
from benthoscope.labels.lineages import SEPARATOR, TreeLabel, folded


class LabelMap:
    """Maps our labels to the other server's."""

    def __init__(
        self,
        ours: Mapping[str, TreeLabel],
        theirs: Mapping[int, TreeLabel],
        chosen: Mapping[str, int | None],
        earlier: Mapping[str, int | None],
    ) -> None:
        """The `earlier` choices hold unless their label has gone, or another is `chosen` now."""
        if unknown := set(chosen.values()) - theirs.keys() - {None}:
            raise InvalidInputError(f"The server has no label {unknown.pop()} to give there")
        kept = {name: key for name, key in earlier.items() if key is None or key in theirs}
        # A label that has been renamed since has its old name as a synonym.
        renamed = {
            folded(name): kept[old]
            for name, label in ours.items()
            for old in map(folded, label.synonyms)
            if old in kept and kept[old] is not None
        }
        self._ours = ours
        self._chosen = renamed | kept | {folded(name): key for name, key in chosen.items()}
        self._by_match_key: dict[object, list[int]] = defaultdict(list)
        for key, label in theirs.items():
            for match_key in _match_keys(label):
                self._by_match_key[match_key].append(key)
        self._theirs = theirs
        self.remote = {
            key: RemoteLabel(id=key, path=SEPARATOR.join(label.lineage))
            for key, label in theirs.items()
        }
        self.counts: Counter[str] = Counter()

    def resolve(self, name: str) -> int | None:
        """Return the other server's label: the chosen one, or else the only one that fits."""
        if folded(name) in self._chosen:
            return self._chosen[folded(name)]
        label = self._ours.get(name)
        for match_key in (*_match_keys(label), *map(folded, label.synonyms)) if label else ():
            fits = self._by_match_key[match_key]
            if len(fits) == 1 and not self._parents_differ(name, fits[0]):
                return fits[0]
        return None

    def missing(
        self, sightings: Sequence[Sequence[Mark]], given: Iterable[str] | None, had: Set[int]
    ) -> list[int]:
        """Return the labels to send for one animal, its names before its tags, and count them.

        `given` are the names of its labels over there, or None if it is not there. `had` are the
        labels that it has there or has had.
        """
        names = {mark.label for marks in sightings for mark in marks}
        if given is not None:
            # A label that came from there may since have left its project.
            there = set(map(folded, given))
            names = {name for name in names if name and folded(name) not in there}
        tags = names & {tag.name for marks in sightings for tag in marks[0].tags}
        taxa = {self.resolve(name) for name in names - tags} - {None}
        # A tag alone would pass for the animal's name over there.
        wanted = {self.resolve(name) for name in names} if taxa or given is not None else set()
        self.counts.update(name for name in names if self.resolve(name) not in had)
        return sorted(filter(None, wanted - had), key=lambda key: (key not in taxa, key))

    def offered(self) -> list[RemoteLabel]:
        return sorted(self.remote.values(), key=lambda label: label.path)

    def planned(self) -> list[PlannedLabel]:
        return [
            PlannedLabel(
                name=name,
                count=count,
                remote=self.remote.get(self.resolve(name) or 0),
                left_out=self._chosen.get(folded(name), 0) is None,
            )
            for name, count in self.counts.most_common()
        ]

    def _parents_differ(self, name: str, key: int) -> bool:
        ours, theirs = self._ours[name].lineage[-2:-1], self._theirs[key].lineage[-2:-1]
        return bool(ours and theirs) and folded(ours[0]) != folded(theirs[0])


def _match_keys(label: TreeLabel) -> list[object]:
    """Return what a label can be recognised by: its whole lineage, and failing that its name."""
    lineage = tuple(map(folded, label.lineage))
    if len(lineage) > 1:
        return [lineage, lineage[-1]]
    return [lineage[-1]]
