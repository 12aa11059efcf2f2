"""Merging a label into another, and separating the two again."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from benthoscope.api.labels import NewSynonym
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.labels.tree import ensure_label, require_label
from benthoscope_gateway.taxonomy.edits import editing

# The columns that a label takes from one that is merged into it, if it has no value of its own.
_LENDABLE = ("parent_id", "rank", "source_id", "kind", "description")


def add_synonym(
    session: Session, project_id: int, label_id: int, new: NewSynonym, allow_loss: int
) -> t.Label:
    with editing(session, project_id, allow_loss) as taxonomy:
        label = session.get_one(t.Label, require_label(taxonomy, label_id))
        known = taxonomy.find(new.name)
        if known not in (None, label.id) and not new.merge:
            raise ConflictError(f"{new.name} is the name of another label. Merge the two instead")
        if known != label.id:
            other = ensure_label(session, project_id, new.name)
            other.grouping = other.grouping if known else label.grouping
            _merge(taxonomy, other, label)
    return label


def _merge(taxonomy: Taxonomy, other: t.Label, label: t.Label) -> None:
    """Make `other` a synonym of `label`, which takes the values that it lacks from `other`.

    `other.lent` lists those values, so that separating the two can take them back. The children of
    `other` keep it as their parent for the same reason.
    """
    if other.grouping != label.grouping:
        raise InvalidInputError("A group merges only with another of its grouping")
    if other.id in taxonomy.lineage(label.id):
        raise InvalidInputError(
            f"{label.name} lies below {other.name}, so that would be a cycle. Move it out first"
        )
    other.synonym_of_id, other.lent = label.id, []
    # An ancestor is a different taxon, so it must not take the rank or AphiaID of its descendant.
    if label.id in taxonomy.lineage(other.id):
        return
    lent = [name for name in _LENDABLE if getattr(other, name) and not getattr(label, name)]
    if "kind" in lent and taxonomy.kind(label.id):
        lent.remove("kind")
    for name in lent:
        setattr(label, name, getattr(other, name))
    if "source_id" in lent:
        label.worms_record = other.worms_record
    own = taxonomy.groups(label.id)
    inherited = taxonomy.groups(other.parent_id or 0) if "parent_id" in lent else {}
    gained = [
        group
        for grouping, group in taxonomy.groups(other.id).items()
        if grouping not in own and group != inherited.get(grouping)
    ]
    label.group_ids = [*label.group_ids, *gained]
    other.lent = [*lent, "group_ids"] if gained else lent


def separate(session: Session, project_id: int, synonym_id: int, allow_loss: int) -> t.Label:
    """Make a synonym a label again, with its former verdicts, parent, children and AphiaID."""
    with editing(session, project_id, allow_loss) as taxonomy:
        valid = session.get_one(t.Label, require_label(taxonomy, synonym_id))
        if valid.id == synonym_id:
            raise ConflictError(f"{valid.name} is no synonym")
        label = session.get_one(t.Label, synonym_id)
        _take_back(session, taxonomy, label, label.lent)
        _take_taxon_of_that_name(label, valid)
        label.synonym_of_id, label.grouping, label.lent = None, valid.grouping, []
    return label


def _take_back(session: Session, taxonomy: Taxonomy, lender: t.Label, lent: list[str]) -> None:
    """Undo what a merge filled in, unless an admin has set another value since."""
    borrower = session.get_one(t.Label, lender.synonym_of_id)
    unchanged = [
        name
        for name in lent
        if name == "group_ids" or getattr(borrower, name) == getattr(lender, name)
    ]
    # The borrower may have been merged in its turn, and have passed them on.
    if borrower.synonym_of_id:
        _take_back(session, taxonomy, borrower, [n for n in unchanged if n in borrower.lent])
        borrower.lent = [name for name in borrower.lent if name not in unchanged]
    for name in unchanged:
        if name == "group_ids":
            above = taxonomy.groups(lender.parent_id or 0).values()
            theirs = {*map(taxonomy.valid, lender.group_ids), *above}
            borrower.group_ids = [g for g in borrower.group_ids if taxonomy.valid(g) not in theirs]
        else:
            setattr(borrower, name, None)


def _take_taxon_of_that_name(label: t.Label, valid: t.Label) -> None:
    """Move the AphiaID to the separated label, if that label has the taxon's scientific name."""
    record = valid.worms_record or {}
    is_current = str(record.get("aphia_id")) == valid.source_id
    if is_current and not label.source_id and folded(record["name"]) == label.folded_name:
        label.source_id, label.worms_record, label.rank = valid.source_id, record, valid.rank
        label.parent_id = label.parent_id or valid.parent_id
        valid.source_id = valid.worms_record = valid.rank = None


def restore_merges(
    session: Session, theirs: Sequence[t.Label], ids: Mapping[int, int], new_ids: Collection[int]
) -> None:
    """Give an archive's merged labels what they had before the merge, so that it can be undone.

    `ids` maps the archive's labels to ours. Only those of ours that are in `new_ids` change.
    """
    ours = {label.id: session.get_one(t.Label, ids[label.id]) for label in theirs}

    def valid_id(label: t.Label) -> int:
        while label.synonym_of_id:
            label = session.get_one(t.Label, label.synonym_of_id)
        return label.id

    for label in theirs:
        own = ours[label.id]
        parent, into = ours.get(label.parent_id or 0), ours.get(label.synonym_of_id or 0)
        if own.id not in new_ids:
            continue
        if not own.synonym_of_id:
            # A child of a merged label goes back to it when that is separated.
            if parent and valid_id(parent) == own.parent_id:
                own.parent_id = parent.id
        elif into and valid_id(into) == valid_id(own):
            own.rank, own.source_id, own.kind = label.rank, label.source_id, label.kind
            own.colour, own.short_name = label.colour, label.short_name
            own.description = label.description
            own.synonym_of_id, own.parent_id = into.id, parent.id if parent else None
            own.group_ids = [ids[group] for group in label.group_ids]
            # A label that was here before has taken nothing from it.
            if into.id in new_ids:
                own.lent = [name for name in (*_LENDABLE, "group_ids") if name in label.lent]
