"""Changes the tags and notes of regions. No verdict is touched by that."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.review import DescriptionBatch
from benthoscope.errors import ConflictError, ForbiddenError
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import LabelKind, Taxonomy
from benthoscope_gateway.annotations.describing.tags import same_tags
from benthoscope_gateway.annotations.verdicts import (
    lock_regions,
    region_ids_by_key,
    require_regions,
    settle,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing, insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import lock_tree, require_label, taxonomy_of, tree_id


class Described(NamedTuple):
    region_ids: list[int]  # each region that was named, once
    overtaken_ids: list[int]  # those whose note stays, as it was not the expected one


def notes_of(session: Session, region_ids: Iterable[int]) -> dict[int, str]:
    notes = select(t.Note.region_id, t.Note.text).where(among(t.Note.region_id, region_ids))
    return dict(session.execute(notes).all())


def describe(session: Session, caller: Caller, batch: DescriptionBatch) -> Described:
    """Apply the changes in order."""
    taxonomy = lock_tree(session, caller.project_id)
    names = [name for change in batch.changes for name in change.add_tag_names]
    if new := [name for name in names if taxonomy.find(name) is None]:
        if caller.level:
            raise ForbiddenError(f"You label down to the level {caller.level}, and add no tags")
        taxonomy = add_tags(session, caller.project_id, new)
    by_key = region_ids_by_key(session, caller, {change.region_key for change in batch.changes})
    ids = [change.region_id or by_key[change.region_key or ""] for change in batch.changes]
    require_regions(lock_regions(session, caller.project_id, ids), ids)

    choices: dict[tuple[int, int], bool] = {}
    stored = notes_of(session, ids)
    notes, overtaken = dict(stored), set()
    for region_id, change in zip(ids, batch.changes, strict=True):
        named = filter(None, map(taxonomy.find, change.add_tag_names))
        for label_id in change.remove_tag_ids:
            choices[region_id, _require_tag(taxonomy, label_id)] = False
        for label_id in (*change.add_tag_ids, *named):
            choices[region_id, _require_tag(taxonomy, label_id)] = True
        if change.note is None or change.note == (present := notes.get(region_id, "")):
            continue
        if change.expected_note in (None, present):
            notes[region_id] = change.note
        else:
            overtaken.add(region_id)
    _store_choices(session, caller, choices, taxonomy)
    _store_notes(session, caller, notes, stored)
    settle(session, {region_id for region_id, _ in choices}, taxonomy)
    return Described(list(dict.fromkeys(ids)), sorted(overtaken))


def add_tags(session: Session, project_id: int, names: Iterable[str]) -> Taxonomy:
    """Create a tag for each name that no label has, and return the tree as it then is."""
    tag = {"tree_id": tree_id(session, project_id), "kind": LabelKind.TAG}
    # In one order, so that two writers cannot wait for each other.
    spellings = sorted({folded(name): name for name in reversed([*names])}.items())
    rows = [{**tag, "name": name, "folded_name": key} for key, name in spellings]
    insert_missing(session, t.Label, rows)
    return taxonomy_of(session, project_id)


def _require_tag(taxonomy: Taxonomy, label_id: int) -> int:
    if require_label(taxonomy, label_id) not in taxonomy.tags:
        raise ConflictError(
            f"{taxonomy.name(label_id)} is a label, and not a tag. An admin can make it a tag "
            "under Labels"
        )
    return taxonomy.valid(label_id)


def _store_choices(
    session: Session, caller: Caller, choices: dict[tuple[int, int], bool], taxonomy: Taxonomy
) -> None:
    for tag in {tag for _, tag in choices}:
        regions = among(t.TagChoice.region_id, (key for key, other in choices if other == tag))
        same = t.TagChoice.label_id.in_(same_tags([tag], taxonomy))
        session.execute(delete(t.TagChoice).where(regions, same))
    rows = [
        {"region_id": region_id, "label_id": tag, "is_on": is_on}
        for (region_id, tag), is_on in choices.items()
    ]
    insert_rows(session, t.TagChoice, rows, agent_id=caller.agent_id)


def _store_notes(
    session: Session, caller: Caller, notes: dict[int, str], stored: dict[int, str]
) -> None:
    changed = [key for key, text in notes.items() if text != stored.get(key, "")]
    session.execute(delete(t.Note).where(among(t.Note.region_id, changed)))
    rows = [{"region_id": key, "text": notes[key]} for key in changed if notes[key]]
    insert_rows(session, t.Note, rows, agent_id=caller.agent_id)
