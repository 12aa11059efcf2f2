"""Labels as a tree with ranks, synonyms and groupings, and the levels at which it can be read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from benthoscope.api.fields import MAX_INT32
from benthoscope.errors import InvalidInputError
from benthoscope.labels.lineages import MAX_DEPTH, TreeLabel, folded

# The level at which all labels are one.
OBJECT = "object"
MAIN_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
# From coarse to fine. Any other word is a rank too, but its place among these is not known.
_RANKS = [f"{part}{rank}" for rank in MAIN_RANKS for part in ("super", "", "sub", "infra")]


class LabelKind(StrEnum):
    """What a label stands for. Only organisms are published as occurrences."""

    ORGANISM = "organism"
    TRACE = "trace"  # left by an organism, such as a burrow
    SUBSTRATE = "substrate"
    ARTEFACT = "artefact"  # made by people, such as a laser dot, a tape or litter
    TAG = "tag"  # describes an annotation, such as "damaged", and is never counted


class Node(NamedTuple):
    """One label or synonym of a tree."""

    id: int
    name: str
    parent_id: int | None = None
    rank: str | None = None
    grouping: str | None = None  # set for a group, such as "star-like" of "morphotype"
    group_ids: Collection[int] = ()  # the groups that it, and all below it, belong to
    synonym_of_id: int | None = None
    source_id: str | None = None  # in WoRMS, or in another tool's catalogue
    kind: LabelKind | None = None  # as stated for this label itself
    short_name: str | None = None  # without the ancestors that tell it from a namesake

    @property
    def aphia_id(self) -> int | None:
        text = self.source_id or ""
        return int(text) if text.isdecimal() and len(text) < len(str(MAX_INT32)) else None


class Taxonomy:
    """A label tree. Its methods accept the id of a label or a synonym, and return valid labels."""

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self.nodes = {node.id: node for node in nodes}
        self._above: dict[int, frozenset[int]] = {}

    @classmethod
    def of_tree(cls, tree: Mapping[str, TreeLabel]) -> Self:
        """Build the taxonomy of the labels in a file, numbering them from 1."""
        ids = {folded(name): number for number, name in enumerate(tree, start=1)}
        by_lineage = {
            tuple(map(folded, label.lineage)): ids[folded(name)] for name, label in tree.items()
        }
        nodes = [
            Node(
                ids[folded(name)],
                name,
                by_lineage.get(tuple(map(folded, label.lineage[:-1]))),
                label.rank,
                label.grouping,
                [ids[folded(group)] for group in label.groups],
                source_id=label.source_id,
                kind=label.kind,
            )
            for name, label in tree.items()
        ]
        synonyms = [(s, ids[folded(name)]) for name, label in tree.items() for s in label.synonyms]
        more = enumerate(synonyms, start=len(tree) + 1)
        return cls([*nodes, *(Node(key, name, synonym_of_id=of) for key, (name, of) in more)])

    @cached_property
    def labels(self) -> list[int]:
        """The ids of the valid labels, which are all that are not synonyms."""
        return [node.id for node in self.nodes.values() if node.synonym_of_id is None]

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {folded(node.name): node.id for node in self.nodes.values()}

    def valid(self, label: int) -> int:
        """Return the valid label that a synonym stands for, following any chain of merges."""
        for _ in range(len(self.nodes) + 1):
            if not (node := self.nodes.get(label)) or not node.synonym_of_id:
                return label
            label = node.synonym_of_id
        raise InvalidInputError("The synonyms form a cycle")

    def name(self, label: int) -> str:
        return self.nodes[self.valid(label)].name

    def find(self, name: str) -> int | None:
        """Return the valid label with this name or synonym, in any letter case."""
        label = self._by_name.get(folded(name))
        return label and self.valid(label)

    def lineage(self, label: int) -> list[int]:
        """Return the label itself, followed by its ancestors up to the root."""
        line = [self.valid(label)]
        while (node := self.nodes.get(line[-1])) and node.parent_id:
            if self.valid(node.parent_id) in line:
                raise InvalidInputError(f"{node.name} would lie below itself: that is a cycle")
            if len(line) == MAX_DEPTH:
                raise InvalidInputError(f"A label may lie {MAX_DEPTH} levels deep at most")
            line.append(self.valid(node.parent_id))
        return line

    def kind(self, label: int) -> LabelKind | None:
        """Return the label's own kind, or else that of its nearest ancestor that has one.

        If none is stated, a label that is tied to WoRMS, itself or through an ancestor, is an
        organism. The kind of any other label is not known.
        """
        nodes = [self.nodes[each] for each in self.lineage(label) if each in self.nodes]
        if stated := next((node.kind for node in nodes if node.kind), None):
            return LabelKind(stated)
        return LabelKind.ORGANISM if any(node.aphia_id for node in nodes) else None

    @cached_property
    def tags(self) -> frozenset[int]:
        """The ids of the labels and synonyms that are tags."""
        if not any(node.kind == LabelKind.TAG for node in self.nodes.values()):
            return frozenset()
        return frozenset(key for key in self.nodes if self.kind(key) == LabelKind.TAG)

    def without_tags(self, labels: Iterable[int]) -> list[int]:
        return [label for label in labels if label not in self.tags]

    def groups(self, label: int) -> dict[str | None, int]:
        """Return the label's group in each grouping. Its own group overrides an ancestor's."""
        nodes = [self.nodes[each] for each in reversed(self.lineage(label)) if each in self.nodes]
        groups = (self.valid(group) for node in nodes for group in node.group_ids)
        return {self.nodes[group].grouping: group for group in groups}

    def covers(self, coarse: int, fine: int) -> bool:
        """Return whether `fine` is `coarse`, lies below it, or is a member of that group."""
        if fine not in self._above:
            self._above[fine] = frozenset([*self.lineage(fine), *self.groups(fine).values()])
        return self.valid(coarse) in self._above[fine]

    def are_related(self, a: int, b: int) -> bool:
        """Return whether one of the two labels covers the other."""
        return self.covers(a, b) or self.covers(b, a)

    def covered_by(self, label: int) -> list[int]:
        return [each for each in self.labels if self.covers(label, each)]

    @cached_property
    def ranks(self) -> list[str]:
        """The ranks that are in use, from coarse to fine."""
        depths = defaultdict(list)
        for label in self.labels:
            if rank := self.nodes[label].rank:
                depths[rank].append(len(self.lineage(label)))
        return sorted(depths, key=lambda rank: (max(depths[rank]), rank))

    @cached_property
    def groupings(self) -> list[str]:
        return sorted({g for label in self.labels if (g := self.nodes[label].grouping)})

    def level(self, name: str) -> str:
        """Return the stored spelling of a level. Refuse one that the tree does not have."""
        levels = [OBJECT, *self.ranks, *self.groupings]
        if folded(name) not in levels:
            raise InvalidInputError(f"There is no level {name}. Choose from: {', '.join(levels)}")
        return folded(name)

    def at_level(self, label: int, level: str | None) -> int | None:
        """Return the label's ancestor or group at that level, or None for the level "object".

        If the lineage skips that rank, the nearest coarser label is returned. For example, a
        species whose parent is a family counts as that family at the level "genus". A label that
        has no finer rank and no such group stays as it is.
        """
        if level is None:
            return self.valid(label)
        if self.level(level) == OBJECT:
            return None
        level, line = folded(level), self.lineage(label)
        ranks = [self.nodes[each].rank for each in line]
        if level in ranks:
            return line[ranks.index(level)]
        finer = _RANKS[_RANKS.index(level) + 1 :] if level in _RANKS else []
        if too_fine := [index for index, rank in enumerate(ranks) if rank in finer]:
            return line[min(too_fine[-1] + 1, len(line) - 1)]
        return self.groups(label).get(level, line[0])

    def names_at(self, level: str | None) -> dict[int, str]:
        """Return the name that each label and synonym has at that level."""
        level = level and self.level(level)
        labels = {label: self.at_level(label, level) for label in self.nodes}
        return {label: self.name(at) if at else OBJECT for label, at in labels.items()}

    def outside(self, labels: Iterable[int], level: str | None) -> list[str]:
        """Return the names used in place of those labels that have nothing at that level."""
        rolled = (self.at_level(label, level) for label in labels) if level else ()
        nodes = (self.nodes[label] for label in rolled if label)
        return sorted({n.name for n in nodes if folded(level or "") not in (n.rank, n.grouping)})

    def check(self) -> None:
        """Refuse a tree that has a cycle, a misplaced group, or two levels of one name."""
        for label in self.labels:
            node, parent = self.nodes[label], self.lineage(label)[1:2]
            if node.grouping and (parent or node.rank or node.group_ids):
                raise InvalidInputError(f"{node.name} is a group, and has no parent, rank or group")
            if parent and self.nodes[parent[0]].grouping:
                raise InvalidInputError(f"{self.name(parent[0])} is a group, and has only members")
            groupings = [self.nodes[self.valid(group)].grouping for group in node.group_ids]
            if None in groupings or len(set(groupings)) < len({*map(self.valid, node.group_ids)}):
                raise InvalidInputError(f"{node.name} can be in one group of each grouping")
        levels = [OBJECT, *self.ranks, *self.groupings]
        for level in levels:
            if levels.count(level) > 1:
                raise InvalidInputError(f"{level} is the name of another level already")


def missing_level_notes(names: Collection[str], level: str | None) -> list[str]:
    """Return a note that lists the names from `Taxonomy.outside`, if there are any."""
    return [f"For want of a {level}, these labels are used: {listed(names)}"] if names else []


def listed(names: Collection[str], most: int = 20) -> str:
    """Join names for a message, such as "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more
