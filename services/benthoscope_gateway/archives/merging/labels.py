"""An archive's labels, merged into the project's tree."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.labels import LabelChange
from benthoscope.labels.lineages import folded
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.labels.class_numbers import adopt_class_numbers
from benthoscope_gateway.labels.tree import as_tree, lock_tree
from benthoscope_gateway.taxonomy import edits
from benthoscope_gateway.taxonomy.imports import merge_tree
from benthoscope_gateway.taxonomy.merges import restore_merges


def merge_labels(
    source: Session, session: Session, project_id: int, same: Mapping[int, int], notes: list[str]
) -> dict[int, int]:
    """Return our id for each of the archive's. `same` gives those that are known already."""
    labels = source.scalars(select(t.Label).order_by(t.Label.id)).all()
    tree, before = as_tree(labels), lock_tree(session, project_id, to_edit=True)
    for label in labels:
        if label.name in tree and label.id in same and not before.find(label.name):
            # Renaming keeps the old name as a synonym.
            own = before.valid(same[label.id])
            if folded(before.name(own)) in map(folded, tree[label.name].synonyms):
                edits.change(session, project_id, own, LabelChange(name=label.name), 0)
                notes.append(f"The label {before.name(own)} was renamed to {label.name}")
    by_name = merge_tree(session, project_id, tree, notes, order=[each.name for each in labels])
    # While these are held, the session finds each label without another query.
    by_id = {label.id: label for label in session.scalars(visible(project_id, t.Label))}
    for label in labels:
        ours = by_id[by_name[label.name]]
        if ours.id not in before.nodes and ours.folded_name == label.folded_name:
            ours.first_name = label.first_name or label.name
            ours.former_lineages = [[*map(str, each)] for each in label.former_lineages]
        ours.worms_record = ours.worms_record or label.worms_record
        if not label.synonym_of_id:
            ours.description = ours.description or label.description
    ids = {label.id: by_name[label.name] for label in labels}
    restore_merges(session, labels, ids, set(ids.values()) - before.nodes.keys())
    adopt_class_numbers(source, session, project_id, ids)
    return ids
