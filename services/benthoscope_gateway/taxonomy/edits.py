"""Creates, changes and renames labels.

An edit changes no verdict. It can change whether two verdicts agree, so the status of the regions
that it touches is worked out again.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Text, cast, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.labels import KindsChange, LabelChange, LabelFields
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, ForbiddenError, LossError
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import OBJECT, LabelKind, Taxonomy
from benthoscope.wording import counted
from benthoscope_gateway.annotations.describing.tags import regions_to_retag
from benthoscope_gateway.annotations.sample_points import follow_tree
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock_name
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.labels.tree import (
    ensure_label,
    lineage_of,
    lock_tree,
    require_label,
    show_labels,
    taxonomy_of,
)

_LINEAGES_KEPT = 20
# A label of unknown kind is not dropped from Darwin Core, since the user is asked about it first.
_MAYBE_ORGANISM = (LabelKind.ORGANISM, None)
_FIELD_NAMES = {"parent_id": "parent", "aphia_id": "AphiaID", "group_ids": "groups"}


@contextmanager
def editing(session: Session, project_id: int, allow_loss: int = 0) -> Iterator[Taxonomy]:
    """Lock the tree for an edit and yield it. Afterwards, update the status of its regions.

    An edit is refused whole if it leaves the tree invalid, or takes more than `allow_loss`
    annotations out of the exports.
    """
    before = lock_tree(session, project_id, to_edit=True)
    yield before
    after = taxonomy_of(session, project_id)
    after.check()
    _require_members_levels(session, project_id, after)
    _remember_lineages(session, before, after)
    organisms = _organisms_at_risk(session, before, after)
    disputed = _update_regions(session, project_id, before, after)
    disputed |= settle_regions(session, after, regions_to_retag(session, project_id, before, after))
    follow_tree(session, project_id, after)
    unpublished = organisms - disputed - _maybe_organisms(session, after, organisms)
    if (count := len(disputed) + len(unpublished)) > allow_loss:
        raise LossError(_describe_loss(len(disputed), len(unpublished)), count)


def _require_members_levels(session: Session, project_id: int, taxonomy: Taxonomy) -> None:
    """Refuse a tree that lacks a level to which one of the project's members is limited."""
    levels = set(session.scalars(select(t.Membership.level).filter_by(project_id=project_id)))
    lost = levels - {None, OBJECT, *taxonomy.ranks, *taxonomy.groupings}
    if lost:
        raise ConflictError(f"A member is limited to the level {lost.pop()}. Change that first")


def _organisms_at_risk(session: Session, before: Taxonomy, after: Taxonomy) -> set[int]:
    """Return the annotations that have a label which was an organism, and is now something else."""
    changed = [
        key
        for key in before.labels
        if before.kind(key) == LabelKind.ORGANISM and after.kind(key) not in _MAYBE_ORGANISM
    ]
    return _regions_with(session, changed)


def _maybe_organisms(session: Session, taxonomy: Taxonomy, region_ids: set[int]) -> set[int]:
    """Return those of the regions that have a label whose kind is organism, or is not known."""
    given = select(t.RegionLabel.region_id, t.RegionLabel.label_id)
    given = given.where(among(t.RegionLabel.region_id, region_ids))
    return {
        region_id
        for region_id, label_id in session.execute(given)
        if taxonomy.kind(label_id) in _MAYBE_ORGANISM
    }


def _describe_loss(disputed: int, unpublished: int) -> str:
    """Say how many annotations an edit would take out of all exports, and out of Darwin Core."""
    sentences = []
    if disputed:
        sentences.append(
            f"This would take {counted(disputed, 'annotation')} out of all exports and counts. The "
            "labels that reviewers gave would no longer agree, and an admin would have to settle "
            "that"
        )
    if unpublished:
        sentences.append(
            f"This would take {counted(unpublished, 'annotation')} out of Darwin Core, which holds "
            "only organisms"
        )
    return ". ".join(sentences)


def create(session: Session, caller: Caller, new: NewLabel) -> t.Label:
    """Create a label, or return the one that has this name already.

    An existing label is refused if its parent, grouping or kind is not the one that is asked for.
    """
    taxonomy = lock_tree(session, caller.project_id)
    parent_id = require_label(taxonomy, new.parent_id) if new.parent_id else None
    if known := taxonomy.find(new.name):
        if parent_id and not taxonomy.covers(parent_id, known):
            raise ConflictError(
                f"{taxonomy.name(known)} is a label already, and does not lie below "
                f"{taxonomy.name(parent_id)}. An admin can move it"
            )
        if new.grouping and taxonomy.nodes[known].grouping != folded(new.grouping):
            raise ConflictError(f"{taxonomy.name(known)} is a label already")
        if new.kind not in (None, taxonomy.kind(known)):
            raise ConflictError(
                f"{taxonomy.name(known)} is a label already, and does not have the kind "
                f"{new.kind}. An admin can change its kind"
            )
        return session.get_one(t.Label, known)
    if caller.level:
        raise ForbiddenError(f"You label down to the level {caller.level}, and add no labels")
    # No verdict names a new label yet, so only others who are adding a label have to wait.
    lock_name(session, f"new labels {caller.project_id}")
    label = ensure_label(session, caller.project_id, new.name)
    label.rank = folded(new.rank) if new.rank else None
    label.grouping = folded(new.grouping) if new.grouping else None
    label.kind = new.kind
    # A label that is created below a group becomes a member of it, and gets no parent.
    if parent_id and taxonomy.nodes[parent_id].grouping:
        label.group_ids = [parent_id]
    else:
        label.parent_id = parent_id
    taxonomy_of(session, caller.project_id).check()
    return label


def change(
    session: Session, project_id: int, label_id: int, wanted: LabelChange, allow_loss: int
) -> t.Label:
    """Change the fields of a label that the request sets, and leave the others as they are."""
    with editing(session, project_id, allow_loss) as taxonomy:
        label = session.get_one(t.Label, require_label(taxonomy, label_id))
        if wanted.was and label.id != label_id:
            raise ConflictError(
                f"Someone has merged {taxonomy.nodes[label_id].name} into {label.name} meanwhile, "
                "so nothing was saved"
            )
        if wanted.was:
            _require_unchanged(taxonomy, label, wanted.was)
        given = wanted.model_fields_set
        if "parent_id" in given:
            parent_id = wanted.parent_id
            label.parent_id = require_label(taxonomy, parent_id) if parent_id else None
        if "rank" in given:
            label.rank = folded(wanted.rank) if wanted.rank else None
        if "aphia_id" in given:
            label.source_id = str(wanted.aphia_id) if wanted.aphia_id else None
        if "kind" in given:
            label.kind = wanted.kind
        if "group_ids" in given:
            label.group_ids = [require_label(taxonomy, key) for key in wanted.group_ids or ()]
        if "colour" in given:
            label.colour = wanted.colour.lower() if wanted.colour else None
        if "description" in given:
            label.description = wanted.description or None
        if wanted.name:
            _rename(session, taxonomy, label, wanted.name)
    return label


def _require_unchanged(taxonomy: Taxonomy, label: t.Label, was: LabelFields) -> None:
    """Refuse the edit if the label no longer has the values that the user saw."""
    now = show_labels(taxonomy, [label])[0].model_dump() | {"kind": label.kind}
    for field, seen in was.model_dump(exclude_unset=True).items():
        if (seen or None) != (now[field] or None):
            raise ConflictError(
                f"Someone has changed the {_FIELD_NAMES.get(field, field)} of {label.name} "
                "meanwhile, so nothing was saved. Look at it again"
            )


def state_kinds(session: Session, project_id: int, wanted: KindsChange, allow_loss: int) -> None:
    """Give several labels the same kind."""
    with editing(session, project_id, allow_loss) as taxonomy:
        ids = {require_label(taxonomy, key) for key in wanted.label_ids}
        session.execute(update(t.Label).where(t.Label.id.in_(ids)).values(kind=wanted.kind))


def _rename(session: Session, taxonomy: Taxonomy, label: t.Label, name: str) -> None:
    """Rename a label, and keep its old name as a synonym, since models and files use that name."""
    if taxonomy.find(name) not in (None, label.id):
        raise ConflictError(f"{name} is the name of another label. Merge the two instead")
    old, label.name = label.name, name
    if folded(old) != folded(name):
        same = select(t.Label).filter_by(tree_id=label.tree_id, folded_name=folded(name))
        synonym = session.scalar(same) or t.Label(tree_id=label.tree_id, synonym_of_id=label.id)
        if synonym.id and _is_in_use(session, synonym):
            raise ConflictError(
                f"{name} was merged into {old}. Separate it, and merge them the other way round"
            )
        # The database allows no two labels with one name, even while they swap their names.
        label.folded_name = ""
        session.flush()
        synonym.name, synonym.folded_name = old, folded(old)
        label.short_name, synonym.short_name = synonym.short_name, label.short_name
        session.add(synonym)
        session.flush()
        label.folded_name = folded(name)


def _is_in_use(session: Session, label: t.Label) -> bool:
    """Return whether a verdict, a tag's choice, a whole image or a point names this very label."""
    project_id = session.get_one(t.LabelTree, label.tree_id).project_id
    given = visible(project_id, t.Verdict).with_only_columns(cast(t.Verdict.label_ids, Text))
    on_images = select(t.ImageLabel.id).filter_by(label_id=label.id).limit(1)
    as_tag = select(t.TagChoice.id).filter_by(label_id=label.id).limit(1)
    in_verdicts = (label.id in json.loads(ids) for ids in session.scalars(given.distinct()).all())
    on_points = select(t.PointAnswer.id).filter_by(label_id=label.id).limit(1)
    return any(map(session.scalar, (on_images, as_tag, on_points))) or any(in_verdicts)


def _remember_lineages(session: Session, before: Taxonomy, after: Taxonomy) -> None:
    """Keep the old lineage of each moved or renamed label, by which older files still find it."""
    for key in after.nodes.keys() & before.labels:
        old = lineage_of(before, key)
        if old == lineage_of(after, key):
            continue
        label, lineage = session.get_one(t.Label, key), [folded(name) for name in old]
        if lineage not in label.former_lineages:
            label.former_lineages = [*label.former_lineages, lineage][-_LINEAGES_KEPT:]


def _update_regions(
    session: Session, project_id: int, before: Taxonomy, after: Taxonomy
) -> set[int]:
    """Update the regions whose verdicts may agree differently now, and return the new disputes."""

    def ancestors_and_groups(taxonomy: Taxonomy, label: int) -> object:
        return taxonomy.lineage(label), taxonomy.groups(label)

    if all(after.nodes.get(key) == node for key, node in before.nodes.items()):
        return set()
    moved = [
        key
        for key in before.nodes.keys() & after.nodes.keys()
        if ancestors_and_groups(before, key) != ancestors_and_groups(after, key)
    ]
    if not moved:
        return set()
    # The labels from which a synonym has been separated, so that it is a label again.
    separated = {
        before.valid(key) for key in moved if before.valid(key) != key and after.valid(key) == key
    }
    for key in before.labels:
        if after.valid(key) != key:
            merged = update(t.RegionLabel).filter_by(label_id=key)
            session.execute(merged.values(label_id=after.valid(key)))
    disputed = settle_regions(session, after, _regions_with(session, separated))
    # A region lists only its finest labels, so those below a moved label are looked up too.
    touched = {*map(before.valid, moved)}
    below = (k for k in before.labels if touched & {*before.lineage(k), *before.groups(k).values()})
    mixed = mixed_regions(session, project_id, after, [*moved, *below])
    return disputed | settle_regions(session, after, mixed)


def mixed_regions(
    session: Session, project_id: int, taxonomy: Taxonomy, label_ids: Iterable[int]
) -> set[int]:
    """Return the regions whose status may depend on the shape of the label tree.

    These are disputes, and the regions of these labels that have several verdicts or labels.
    """
    regions = visible(project_id, t.Region).with_only_columns(t.Region.id)
    disputed = set(session.scalars(regions.where(t.Region.status == Status.DISPUTED)))
    mixed = _regions_with(session, {*map(taxonomy.valid, label_ids)}, only_mixed=True)
    return disputed | mixed


def settle_regions(session: Session, taxonomy: Taxonomy, region_ids: Collection[int]) -> set[int]:
    """Work out the regions' status with this tree, and return the annotations now in dispute."""
    disputed: set[int] = set()
    for chunk in in_chunks(region_ids):
        regions = select(t.Region.id).where(t.Region.id.in_(chunk))
        annotations = set(session.scalars(regions.filter_by(status=Status.ACCEPTED)))
        settle(session, chunk, taxonomy)
        disputed |= annotations & set(session.scalars(regions.filter_by(status=Status.DISPUTED)))
    return disputed


def _regions_with(
    session: Session, label_ids: Collection[int], only_mixed: bool = False
) -> set[int]:
    """Return the regions that have one of these labels.

    With `only_mixed`, return only those that have more than one verdict or more than one label.
    """
    regions = select(t.RegionLabel.region_id).where(among(t.RegionLabel.label_id, label_ids))
    if only_mixed:
        pairs = select(t.Verdict.region_id).where(t.Verdict.region_id.in_(regions.correlate(None)))
        pairs = pairs.join(t.RegionLabel, t.RegionLabel.region_id == t.Verdict.region_id)
        regions = pairs.group_by(t.Verdict.region_id).having(func.count() > 1)
    return set(session.scalars(regions))
