"""Reading a project's labels, and adding one by its name."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.api.fields import Page
from benthoscope.api.labels import LevelEntry, Levels
from benthoscope.errors import ForbiddenError, NotFoundError
from benthoscope.labels.lineages import Lineage, TreeLabel, folded
from benthoscope.labels.taxonomy import OBJECT, Node, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock_name
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.http.paging import Paging, rows_by_id

_NODE = [getattr(t.Label, name) for name in Node._fields]


def taxonomy_of(session: Session, project_id: int) -> Taxonomy:
    nodes = visible(project_id, t.Label).with_only_columns(*_NODE).order_by(t.Label.id)
    return Taxonomy(map(Node._make, session.execute(nodes).all()))


def lock_tree(session: Session, project_id: int, to_edit: bool = False) -> Taxonomy:
    """Lock the label tree until the transaction ends, and return it.

    A region's consensus depends on the tree, so verdicts take a shared lock and edits an exclusive
    one. Take this lock before any lock on an image.
    """
    lock_name(session, f"labels {project_id}", shared=not to_edit)
    return taxonomy_of(session, project_id)


def require_label(taxonomy: Taxonomy, label_id: int) -> int:
    """Return the valid label for an id, which must be in the tree."""
    if label_id not in taxonomy.nodes:
        raise NotFoundError(f"There is no label {label_id}")
    return taxonomy.valid(label_id)


def require_allowed(taxonomy: Taxonomy, caller: Caller, label_id: int) -> None:
    """Refuse a label that is finer than the level to which the caller is limited."""
    if require_label(taxonomy, label_id) != taxonomy.at_level(label_id, caller.level):
        raise ForbiddenError(
            f"You may label down to the level {caller.level}. {taxonomy.name(label_id)} is finer"
        )


def ensure_label(session: Session, project_id: int, name: str) -> t.Label:
    """Return the project's label with this name or synonym, and create it if it is new."""
    identity = {"tree_id": tree_id(session, project_id), "folded_name": folded(name)}
    insert_missing(session, t.Label, [{**identity, "name": name}])
    label = session.scalars(select(t.Label).filter_by(**identity)).one()
    while label.synonym_of_id:
        label = session.get_one(t.Label, label.synonym_of_id)
    return label


def tree_id(session: Session, project_id: int) -> int:
    trees = select(t.LabelTree.id).filter_by(project_id=project_id).order_by(t.LabelTree.id)
    return session.scalars(trees.limit(1)).one()


def label_tree(session: Session, project_id: int) -> dict[str, TreeLabel]:
    return as_tree(session.scalars(visible(project_id, t.Label).order_by(t.Label.id)).all())


def as_tree(labels: Sequence[t.Label]) -> dict[str, TreeLabel]:
    """Return the valid labels by name, in the form that the file formats use."""
    taxonomy = Taxonomy(Node(*(getattr(each, c.key) for c in _NODE)) for each in labels)
    synonyms = _synonyms(taxonomy)
    return {
        each.name: TreeLabel(
            lineage_of(taxonomy, each.id),
            each.colour,
            each.source_id,
            each.rank,
            tuple(synonym.name for synonym in synonyms[each.id]),
            tuple(dict.fromkeys(map(taxonomy.name, each.group_ids))),
            each.grouping,
            each.kind,
        )
        for each in labels
        if each.synonym_of_id is None
    }


def lineage_of(taxonomy: Taxonomy, label_id: int) -> Lineage:
    nodes = (taxonomy.nodes[key] for key in reversed(taxonomy.lineage(label_id)))
    return tuple(
        node.short_name if node.parent_id and node.short_name else node.name for node in nodes
    )


def show_labels(
    taxonomy: Taxonomy, labels: Sequence[t.Label], level: str | None = None
) -> list[api.Label]:
    synonyms, level = _synonyms(taxonomy), level and taxonomy.level(level)
    return [
        api.Label(
            id=label.id,
            name=label.name,
            parent_id=label.parent_id and taxonomy.valid(label.parent_id),
            rank=label.rank,
            aphia_id=aphia_id_of(label),
            kind=taxonomy.kind(label.id),
            own_kind=label.kind,
            colour=label.colour,
            description=label.description,
            grouping=label.grouping,
            group_ids=list(dict.fromkeys(map(taxonomy.valid, label.group_ids))),
            synonyms=[*map(api.Synonym.model_validate, synonyms[label.id])],
            at_level_id=taxonomy.at_level(label.id, level),
        )
        for label in labels
    ]


def aphia_id_of(label: t.Label) -> int | None:
    return Node(label.id, label.name, source_id=label.source_id).aphia_id


def label_page(
    session: Session, project_id: int, paging: Paging, level: str | None
) -> Page[api.Label]:
    valid = visible(project_id, t.Label).where(t.Label.synonym_of_id.is_(None))
    labels, cursor = rows_by_id(session, valid, paging)
    items = show_labels(taxonomy_of(session, project_id), labels, level)
    return Page(items=items, next_cursor=cursor)


def levels_of(taxonomy: Taxonomy, caller: Caller) -> Levels:
    items = [
        LevelEntry(name=OBJECT, kind="object"),
        *(LevelEntry(name=name, kind="rank") for name in taxonomy.ranks),
        *(LevelEntry(name=name, kind="grouping") for name in taxonomy.groupings),
    ]
    return Levels(items=items, limit=caller.level)


def _synonyms(taxonomy: Taxonomy) -> dict[int, list[Node]]:
    by_label = defaultdict(list)
    for node in taxonomy.nodes.values():
        if node.synonym_of_id:
            by_label[taxonomy.valid(node.id)].append(node)
    return by_label
