"""The class numbers of a project's COCO and YOLO exports. A label keeps its number for good."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.formats.marks import UNLABELLED
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.labels.tree import taxonomy_of, tree_id


def class_names(session: Session, project_id: int, with_unlabelled: bool) -> list[str]:
    """Return the names in the order of their numbers, after numbering the labels that are new.

    A label that was merged or deleted stays in the list, so that no later number moves. If a
    deleted one is made again, it has its old number.
    """
    tree = lock(session, t.LabelTree, tree_id(session, project_id))
    taxonomy = taxonomy_of(session, project_id)
    free = {
        folded(taxonomy.nodes[key].name): key
        for key in taxonomy.nodes.keys() - {*tree.class_label_ids}
    }
    known = (free.pop(folded(k), k) if isinstance(k, str) else k for k in tree.class_label_ids)
    wanted = [*known, *taxonomy.without_tags(taxonomy.labels)]
    if with_unlabelled:
        wanted.append(None)
    tree.class_label_ids = list(dict.fromkeys(wanted))
    return [_name_of(taxonomy, key) for key in tree.class_label_ids]


def _name_of(taxonomy: Taxonomy, key: int | str | None) -> str:
    if isinstance(key, str):
        # Another label may have been renamed to it, and no two classes may share a name.
        return f"{key} (deleted)" if taxonomy.find(key) else key
    return taxonomy.nodes[key].name if key else UNLABELLED


def retire_class_numbers(session: Session, project_id: int, names: Mapping[int, str]) -> None:
    """Keep the numbers of labels that are being deleted, under their names."""
    tree = lock(session, t.LabelTree, tree_id(session, project_id))
    retired = []
    for key in tree.class_label_ids:
        # A label may have been renamed to the name of one that was deleted earlier.
        name = names.get(key)
        while name and name in tree.class_label_ids:
            name += " (deleted)"
        retired.append(name or key)
    tree.class_label_ids = retired


def adopt_class_numbers(
    source: Session, session: Session, project_id: int, ids: Mapping[int, int]
) -> None:
    """Take the numbers of an archive's project, unless that would change one of our own.

    `ids` maps the archive's labels to ours.
    """
    trees = select(t.LabelTree.class_label_ids).order_by(t.LabelTree.id)
    theirs = [
        ids[key] if isinstance(key, int) else key for key in source.scalar(trees.limit(1)) or ()
    ]
    tree = lock(session, t.LabelTree, tree_id(session, project_id))
    if theirs[: len(tree.class_label_ids)] == tree.class_label_ids:
        tree.class_label_ids = list(dict.fromkeys(theirs))
