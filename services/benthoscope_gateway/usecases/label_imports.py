"""Another tree's labels, added to the project's. Ours gain what they lack, and lose nothing."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy.orm import Session

from benthoscope.errors import ConflictError
from benthoscope.formats.labels import SEPARATOR, Lineage, TreeLabel, folded, name_labels
from benthoscope.taxonomy import listed
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases import label_edits
from benthoscope_gateway.usecases.access import visible
from benthoscope_gateway.usecases.labels import (
    ensure_label,
    label_tree,
    require_label,
    taxonomy_of,
    tree_id,
)


def merge_tree(
    session: Session,
    project_id: int,
    tree: Mapping[str, TreeLabel],
    notes: list[str],
    by_name: bool = False,
) -> dict[str, int]:
    """Ids by the other tree's names and synonyms."""
    if not tree:
        return {}
    with label_edits.editing(session, project_id):
        merger = _Merger(session, project_id, tree, by_name)
        ids = merger.merge()
    if merger.kept:
        notes.append(f"These labels differ here, and stay as they are: {listed(merger.kept)}")
    return ids


class _Merger:
    def __init__(
        self, session: Session, project_id: int, tree: Mapping[str, TreeLabel], by_name: bool
    ) -> None:
        known = {name: label.lineage for name, label in label_tree(session, project_id).items()}
        self._tree = tree
        self._names = (
            {label.lineage: name for name, label in tree.items()}
            if by_name
            else name_labels((label.lineage for label in tree.values()), known)
        )
        old = session.scalars(visible(project_id, t.Label)).all()
        self._old = {label.id for label in old}
        self._moved = {} if by_name else _moved(self._names, known.values(), old)
        self._names |= self._moved
        names = [*self._names.values(), *(s for label in tree.values() for s in label.synonyms)]
        own_tree = tree_id(session, project_id)
        rows = [{"tree_id": own_tree, "folded_name": folded(n), "name": n} for n in names]
        insert_missing(session, t.Label, rows)
        self._by_id = {each.id: each for each in session.scalars(visible(project_id, t.Label))}
        self._by_name = {each.folded_name: each for each in self._by_id.values()}
        self.kept: dict[str, None] = {}

    def merge(self) -> dict[str, int]:
        labels = {name: self._label(self._names[each.lineage]) for name, each in self._tree.items()}
        for lineage, name in self._names.items():
            if len(lineage) > 1 and lineage not in self._moved:
                self._place(self._label(name), self._label(self._names[lineage[:-1]]))
        parents = {self._parent_id(label) for label in self._by_id.values()}
        for name, given in self._tree.items():
            label = labels[name]
            label.colour = label.colour or given.colour
            label.source_id = label.source_id or given.source_id
            is_loose = not (label.parent_id or label.rank or label.group_ids or label.id in parents)
            label.grouping = label.grouping or (given.grouping if is_loose else None)
            label.rank = label.rank or (None if label.grouping else given.rank)
            if given.grouping not in (None, label.grouping) or given.rank not in (None, label.rank):
                self.kept[label.name] = None
        ids = {name: label.id for name, label in labels.items()}
        taken = set(ids.values())
        for name, given in self._tree.items():
            for group in given.groups:
                self._join(labels[name], self._label(group))
            ids |= {each: self._synonym(labels[name], each, taken) for each in given.synonyms}
        return ids

    def _label(self, name: str) -> t.Label:
        return self._valid(self._by_name[folded(name)].id)

    def _valid(self, label_id: int) -> t.Label:
        label = self._by_id[label_id]
        while label.synonym_of_id:
            label = self._by_id[label.synonym_of_id]
        return label

    def _parent_id(self, label: t.Label) -> int | None:
        return label.parent_id and self._valid(label.parent_id).id

    def _place(self, label: t.Label, parent: t.Label) -> None:
        def is_below(fine: t.Label, coarse: t.Label) -> bool:
            while fine is not coarse and fine.parent_id:
                fine = self._valid(fine.parent_id)
            return fine is coarse

        if not (label.parent_id or label.grouping or parent.grouping or is_below(parent, label)):
            label.parent_id = parent.id
        elif not is_below(label, parent):
            self.kept[label.name] = None

    def _join(self, label: t.Label, group: t.Label) -> None:
        own = {each.grouping: each for each in map(self._valid, label.group_ids)}
        if label.grouping or not group.grouping or own.get(group.grouping, group) is not group:
            self.kept[label.name] = None
        elif group.grouping not in own:
            label.group_ids = [*label.group_ids, group.id]

    def _synonym(self, label: t.Label, name: str, taken: set[int]) -> int:
        """A label of that name is merged only when someone asks for just that."""
        synonym = self._by_name[folded(name)]
        if synonym.id not in self._old and synonym.id not in taken and not synonym.synonym_of_id:
            synonym.synonym_of_id = label.id
        if self._valid(synonym.id) is label:
            return synonym.id
        self.kept[synonym.name] = None
        return label.id


def _moved(
    lineages: Iterable[Lineage], current: Iterable[Lineage], labels: Sequence[t.Label]
) -> dict[Lineage, str]:
    """Our names for those lineages that our labels once had."""
    former = {tuple(lineage): label.name for label in labels for lineage in label.former_lineages}
    for lineage in current:
        former.pop(tuple(map(folded, lineage)), None)
    return {each: name for each in lineages if (name := former.get(tuple(map(folded, each))))}


def add_taxon(
    session: Session, project_id: int, line: Sequence[TreeLabel], label_id: int | None
) -> t.Label:
    """`line` leads from the kingdom down to the taxon. `label_id` is a label that is that taxon.

    Labels are known by their AphiaID first, since homonyms are common.
    """
    with label_edits.editing(session, project_id) as taxonomy:
        chosen = session.get_one(t.Label, require_label(taxonomy, label_id)) if label_id else None
        label: t.Label | None = None
        for taxon in line:
            parent, is_last = label, taxon is line[-1]
            label = _label_for(session, project_id, taxon, chosen if is_last else None)
            label.source_id, label.rank = taxon.source_id, taxon.rank
            # WoRMS may know finer steps between a label and its parent. A user's own step stays.
            above = taxonomy_of(session, project_id).lineage(parent.id) if parent else []
            is_free = not label.parent_id or taxonomy.valid(label.parent_id) in above
            if parent and (is_free or label is chosen):
                label.parent_id = parent.id
        assert label
        synonyms = [
            {
                "tree_id": label.tree_id,
                "synonym_of_id": label.id,
                "name": n,
                "folded_name": folded(n),
            }
            for n in (line[-1].lineage[-1], *line[-1].synonyms)
        ]
        insert_missing(session, t.Label, synonyms)
    return label


def _label_for(
    session: Session, project_id: int, taxon: TreeLabel, chosen: t.Label | None
) -> t.Label:
    valid = visible(project_id, t.Label).where(t.Label.synonym_of_id.is_(None))
    known = session.scalar(valid.where(t.Label.source_id == taxon.source_id).order_by(t.Label.id))
    if chosen:
        if known and known is not chosen:
            raise ConflictError(f"{known.name} is that taxon already. Merge the two instead")
        return chosen
    label = known or ensure_label(session, project_id, taxon.lineage[-1])
    if label.grouping or label.source_id not in (None, taxon.source_id):
        return ensure_label(session, project_id, SEPARATOR.join(taxon.lineage[-2:]))
    return label
