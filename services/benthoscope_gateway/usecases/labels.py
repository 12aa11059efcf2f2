"""A project's labels, which form one tree."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.formats.labels import SEPARATOR, TreeLabel, folded, lineages_by_id, name_labels
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import visible


def ensure_label(session: Session, project_id: int, name: str) -> t.Label:
    """The project's label of that name in any letter case, made if it is new."""
    identity = {"tree_id": _tree_id(session, project_id), "folded_name": folded(name)}
    insert_missing(session, t.Label, [{**identity, "name": name}])
    return session.scalars(select(t.Label).filter_by(**identity)).one()


def label_names(session: Session, project_id: int) -> dict[int, str]:
    return {label.id: label.name for label in session.scalars(visible(project_id, t.Label))}


def label_tree(session: Session, project_id: int) -> dict[str, TreeLabel]:
    return as_tree(session.scalars(visible(project_id, t.Label).order_by(t.Label.id)).all())


def as_tree(labels: Sequence[t.Label]) -> dict[str, TreeLabel]:
    # A name may hold ancestors, to tell it from a namesake.
    lineages = lineages_by_id(
        {
            each.id: (
                each.name.split(SEPARATOR)[-1] if each.parent_id else each.name,
                each.parent_id,
            )
            for each in labels
        }
    )
    return {each.name: TreeLabel(lineages[each.id], each.colour, each.source_id) for each in labels}


def merge_tree(session: Session, project_id: int, tree: Mapping[str, TreeLabel]) -> dict[str, int]:
    """Ids by the other tree's names. Our labels gain what they lack, and lose nothing."""
    known = {name: label.lineage for name, label in label_tree(session, project_id).items()}
    names = name_labels((label.lineage for label in tree.values()), known)
    tree_id = _tree_id(session, project_id)
    rows = [{"tree_id": tree_id, "folded_name": folded(n), "name": n} for n in names.values()]
    insert_missing(session, t.Label, rows)
    own = {each.folded_name: each for each in session.scalars(visible(project_id, t.Label))}
    parents = {label.id: label.parent_id for label in own.values()}
    for lineage, name in names.items():
        label = own[folded(name)]
        if label.parent_id is None and len(lineage) > 1:
            parent_id = above = own[folded(names[lineage[:-1]])].id
            while above != label.id and (next_up := parents[above]):
                above = next_up
            if above != label.id:
                label.parent_id = parents[label.id] = parent_id
    ids = {}
    for name, given in tree.items():
        label = own[folded(names[given.lineage])]
        label.colour, label.source_id = (
            label.colour or given.colour,
            label.source_id or given.source_id,
        )
        ids[name] = label.id
    return ids


def _tree_id(session: Session, project_id: int) -> int:
    trees = select(t.LabelTree.id).filter_by(project_id=project_id).order_by(t.LabelTree.id)
    return session.scalars(trees.limit(1)).one()
