"""The project's labels for the codes of an imported point count."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.cover.codes import is_artefact_code
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import MarkedImages
from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.labels.tree import ensure_label, lock_tree, taxonomy_of
from benthoscope_gateway.taxonomy.imports import merge_tree

_NAMED_IN_A_NOTE = 20


@dataclass(frozen=True)
class PointLabels:
    ids: dict[str, int]  # by the file's codes
    taxonomy: Taxonomy
    artefacts: list[str]  # the names of those that leave the denominator
    notes: list[str]


def store_labels(session: Session, project_id: int, marked: MarkedImages) -> PointLabels:
    """Find each code's label. An unknown code becomes a label, so that no point is lost."""
    before = lock_tree(session, project_id, to_edit=True)
    counts = Counter(mark.label for mark in marked.sample_points if mark.label)
    of_tree = merge_tree(session, project_id, marked.labels, [], marked.by_name)
    ids = {code: of_tree.get(code) or ensure_label(session, project_id, code).id for code in counts}
    _mark_artefacts(session, taxonomy_of(session, project_id), set(ids.values()))
    taxonomy = taxonomy_of(session, project_id)
    if tags := [code for code, label in ids.items() if label in taxonomy.tags]:
        raise InvalidInputError(
            f"These codes are tags in this project, which no point can have as its label: "
            f"{listed(tags)}. Rename the tags, or give them another kind"
        )

    points = Counter[int]()
    for code, count in counts.items():
        points[ids[code]] += count
    artefacts = [label for label in points if taxonomy.kind(label) == LabelKind.ARTEFACT]
    notes = []
    if new := [taxonomy.name(label) for label in points if label not in before.nodes]:
        notes.append(
            f"These codes were unknown, and are now labels: {listed(new, _NAMED_IN_A_NOTE)}. "
            "Under Labels you can rename each, or merge it into one of yours"
        )
    if artefacts:
        named = [f"{taxonomy.name(key)} ({counted(points[key], 'point')})" for key in artefacts]
        notes.append(
            "These labels are of the kind artefact, so their points leave the denominator: "
            f"{listed(named, _NAMED_IN_A_NOTE)}. You can change any label's kind under Labels"
        )
    elif new:
        notes.append(
            "Every point counts towards the cover. If a code means a tape, a frame or an unclear "
            "spot, give it the kind artefact under Labels, and its points leave the denominator"
        )
    return PointLabels(ids, taxonomy, [*map(taxonomy.name, artefacts)], notes)


def _mark_artefacts(session: Session, taxonomy: Taxonomy, label_ids: set[int]) -> None:
    """Make artefacts of codes such as TAPE, unless somebody may have meant something else.

    A label that is in use keeps its kind, so a choice holds, and a fish called shad stays one.
    """
    parents = {node.parent_id for node in taxonomy.nodes.values()}
    for label in label_ids - parents:
        if taxonomy.kind(label) is None and is_artefact_code(taxonomy.name(label)):
            same = [key for key in taxonomy.nodes if taxonomy.valid(key) == label]
            uses = (
                select(table.id).where(table.label_id.in_(same)).limit(1)
                for table in (t.PointAnswer, t.RegionLabel)
            )
            if not any(map(session.scalar, uses)):
                session.get_one(t.Label, label).kind = LabelKind.ARTEFACT
    session.flush()
