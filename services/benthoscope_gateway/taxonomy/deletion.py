"""Deleting a label or a synonym: what goes with it, and what stands in its way."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.labels import LabelDeletion
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, LossError
from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import count_of
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.labels.class_numbers import retire_class_numbers
from benthoscope_gateway.labels.tree import require_label, taxonomy_of
from benthoscope_gateway.taxonomy.edits import editing, settle_regions
from benthoscope_gateway.taxonomy.references import Replacement, replace_references

_NO_ANIMALS = LabelKind.TRACE, LabelKind.SUBSTRATE, LabelKind.ARTEFACT


@dataclass(frozen=True)
class _Doomed:
    """A label or a synonym that is about to be deleted, in the tree as it still is."""

    project_id: int
    taxonomy: Taxonomy
    id: int

    @property
    def name(self) -> str:
        return self.taxonomy.nodes[self.id].name

    @property
    def is_synonym(self) -> bool:
        return require_label(self.taxonomy, self.id) != self.id

    @property
    def ids(self) -> list[int]:
        """A label takes its synonyms with it."""
        if self.is_synonym:
            return [self.id]
        return [key for key in self.taxonomy.nodes if self.taxonomy.valid(key) == self.id]

    @property
    def parent(self) -> int | None:
        return next(iter(self.taxonomy.lineage(self.id)[1:]), None)

    @property
    def heir(self) -> int | None:
        """The label that its annotations get. A burrow never becomes its maker."""
        if self.is_synonym:
            return self.taxonomy.valid(self.id)
        kind, parent = self.taxonomy.kind(self.id), self.parent
        if parent is None or kind == LabelKind.TAG:
            return None
        # A parent of unknown kind is counted as an animal too.
        alike = [kind] if self.is_no_animal else [kind, None]
        return parent if self.taxonomy.kind(parent) in alike else None

    @property
    def is_no_animal(self) -> bool:
        return self.taxonomy.kind(self.id) in _NO_ANIMALS

    @property
    def children(self) -> list[int]:
        lineage = self.taxonomy.lineage
        return [key for key in self.taxonomy.labels if lineage(key)[1:2] == [self.id]]

    def annotations(self) -> Select[int]:
        """Return a query of the ids of the annotations that have it, as a label or as a tag."""
        table = t.RegionTag if self.id in self.taxonomy.tags else t.RegionLabel
        given = select(table.region_id).filter_by(label_id=self.id)
        regions = visible(self.project_id, t.Region).with_only_columns(t.Region.id)
        return regions.where(t.Region.status == Status.ACCEPTED, t.Region.id.in_(given))

    def sample_points(self) -> Select[int]:
        """Return a query of the ids of the sample points that people have given it."""
        surveys = visible(self.project_id, t.CoverSurvey).with_only_columns(t.CoverSurvey.id)
        own = select(t.SamplePoint.id).where(t.SamplePoint.survey_id.in_(surveys))
        return own.where(t.SamplePoint.label_id.in_([] if self.is_synonym else self.ids))


def preview(session: Session, project_id: int, label_id: int) -> LabelDeletion:
    """Say what deleting the label or synonym would do. Nothing is changed."""
    return _preview(session, _Doomed(project_id, taxonomy_of(session, project_id), label_id))


def delete_label(session: Session, project_id: int, label_id: int, allow_loss: int) -> None:
    """Delete a label or a synonym, unless more than `allow_loss` annotations would change."""
    with editing(session, project_id, allow_loss) as taxonomy:
        doomed = _Doomed(project_id, taxonomy, label_id)
        told = _preview(session, doomed)
        if told.obstacle:
            raise ConflictError(told.obstacle)
        if told.annotations > allow_loss:
            raise LossError(". ".join(told.consequences), told.annotations)
        changed = set(session.scalars(doomed.annotations()))
        replacement = Replacement(
            frozenset(doomed.ids), doomed.heir, doomed.is_synonym, doomed.is_no_animal
        )
        unsettled = replace_references(session, project_id, taxonomy, replacement)
        retire_class_numbers(session, project_id, {k: taxonomy.nodes[k].name for k in doomed.ids})
        _take_out_of_tree(session, doomed)
        disputed = settle_regions(session, taxonomy_of(session, project_id), unsettled)
        if (count := len(changed | disputed)) > allow_loss:
            raise LossError(
                f"Without {doomed.name}, reviewers would disagree on "
                f"{counted(len(disputed), 'annotation')}. An admin would have to settle that",
                count,
            )


def _preview(session: Session, doomed: _Doomed) -> LabelDeletion:
    require_label(doomed.taxonomy, doomed.id)
    count = count_of(session, doomed.annotations())
    frozen = _in_test_sets(session, doomed)
    return LabelDeletion(
        # A test set's animals are copies of annotations, which may have changed since.
        annotations=max([count, *frozen.values()]) + count_of(session, doomed.sample_points()),
        consequences=[
            *_on_annotations(session, doomed, count),
            *_on_test_sets(doomed, frozen),
            *_on_the_rest(session, doomed),
        ],
        obstacle=_obstacle(session, doomed),
    )


def _on_annotations(session: Session, doomed: _Doomed, count: int) -> list[str]:
    heir = doomed.heir and doomed.taxonomy.name(doomed.heir)
    if doomed.is_synonym:
        return [
            f"What was called {doomed.name} stays {heir}, and can no longer be separated from it",
            f"A file that uses the name {doomed.name} will make a new label",
        ]
    fate = f"will become {heir}" if heir else f"will lose {doomed.name}"
    sentences = [f"{counted(count, 'annotation')} {fate}" if count else "No annotation has it"]
    images = visible(doomed.project_id, t.Image).with_only_columns(t.Image.id)
    labelled = select(t.ImageLabel.image_id).where(t.ImageLabel.label_id.in_(doomed.ids))
    if whole := count_of(session, images.where(t.Image.id.in_(labelled))):
        sentences.append(f"{counted(whole, 'whole image')} {fate}")
    if points := count_of(session, doomed.sample_points()):
        sentences.append(f"{counted(points, 'sample point')} {fate}")
    return sentences


def _in_test_sets(session: Session, doomed: _Doomed) -> Counter[str]:
    """Count the frozen animals that have the label, by the name of their test set."""
    counts, ids = Counter[str](), set() if doomed.is_synonym else set(doomed.ids)
    test_sets = visible(doomed.project_id, t.TestSet).with_only_columns(t.TestSet.id)
    images = select(t.TestSet.name, t.TestImage.animals).join_from(t.TestImage, t.TestSet)
    for name, animals in session.execute(images.where(t.TestImage.test_set_id.in_(test_sets))):
        counts[name] += sum(not ids.isdisjoint(each["label_ids"]) for each in animals)
    return +counts


def _on_test_sets(doomed: _Doomed, frozen: Counter[str]) -> list[str]:
    fate = "be removed" if doomed.is_no_animal else f"lose {doomed.name}"
    if doomed.heir:
        fate = f"become {doomed.taxonomy.name(doomed.heir)}"
    return [
        f"In the frozen test set {name}, {counted(count, 'animal')} will {fate} for good, and its "
        "leaderboard's figures will change"
        for name, count in frozen.items()
    ]


def _on_the_rest(session: Session, doomed: _Doomed) -> list[str]:
    taxonomy, sentences = doomed.taxonomy, []
    if children := doomed.children:
        place = f"below {taxonomy.name(doomed.parent)}" if doomed.parent else "to the top"
        sentences.append(f"These labels will move {place}: {_names(taxonomy, children)}")
    if taxonomy.nodes[doomed.id].grouping and not doomed.is_synonym:
        sentences.append("The members of this group will stay as labels")
    if synonyms := [key for key in doomed.ids if key != doomed.id]:
        sentences.append(f"Its synonyms will be deleted too: {_names(taxonomy, synonyms)}")
    names = Taxonomy(taxonomy.nodes[key]._replace(synonym_of_id=None) for key in doomed.ids)
    manifests = visible(doomed.project_id, t.Model).with_only_columns(t.Model.manifest)
    if models := sum(any(map(names.find, each["labels"])) for each in session.scalars(manifests)):
        sentences.append(
            f"It is known to {counted(models, 'model')}. If you run such a model again, "
            f"{doomed.name} will come back as a new label"
        )
    return sentences


def _obstacle(session: Session, doomed: _Doomed) -> str | None:
    """Return why it cannot be deleted, if that would spoil a count or the work of others."""
    tasks = visible(doomed.project_id, t.Task).with_only_columns(t.Task.id)
    if count_of(session, tasks.where(t.Task.state.in_(ACTIVE_STATES))):
        return "Work is running in this project, and may use this name. Wait until it has ended"
    if doomed.is_synonym:
        return None
    instead, ids = f"merge {doomed.name} into another label instead", set(doomed.ids)
    asked = visible(doomed.project_id, t.Triage).with_only_columns(t.Triage.label_ids)
    if any(ids.intersection(label_ids) for label_ids in session.scalars(asked).all()):
        return f"A triage asks about this label. Discard that if it is still open, or {instead}"
    if count_of(session, tasks.where(t.Task.label_id.in_(ids))):
        return f"A job looks for this label alone. Delete that job, or {instead}"
    if not doomed.heir and (points := count_of(session, doomed.sample_points())):
        return (
            f"{counted(points, 'sample point')} would have no label left, and the cover would be "
            f"wrong. Relabel what has this label, or {instead}"
        )
    if doomed.is_no_animal and not doomed.heir:
        others = t.Region.labels.any(t.RegionLabel.label_id != doomed.id)
        if bare := count_of(session, doomed.annotations().where(~others)):
            return (
                f"{counted(bare, 'annotation')} would have no label left, and would be counted "
                f"among the animals. Relabel or delete what has this label, or {instead}"
            )
    return None


def _take_out_of_tree(session: Session, doomed: _Doomed) -> None:
    """Delete the rows. The labels below keep the kind and the groups that they inherited."""
    taxonomy, ids = doomed.taxonomy, set(doomed.ids)
    labels = {label.id: label for label in session.scalars(visible(doomed.project_id, t.Label))}
    gone, children = labels[doomed.id], [labels[key] for key in doomed.children]
    for child in children:
        own = {taxonomy.nodes[taxonomy.valid(key)].grouping for key in child.group_ids}
        groups = map(taxonomy.valid, gone.group_ids)
        inherited = [key for key in groups if taxonomy.nodes[key].grouping not in own]
        child.group_ids = [*child.group_ids, *inherited]
    for label in labels.values():
        if label.parent_id in ids:
            label.parent_id = doomed.heir if doomed.is_synonym else doomed.parent
        if label.synonym_of_id in ids:
            label.synonym_of_id, label.lent = doomed.heir, []
        if ids.intersection(label.group_ids):
            groups_left = (doomed.heir if key in ids else key for key in label.group_ids)
            label.group_ids = [key for key in dict.fromkeys(groups_left) if key]
    session.flush()
    for key in ids:
        session.delete(labels[key])
    after = taxonomy_of(session, doomed.project_id)
    for child in children:
        if after.kind(child.id) != taxonomy.kind(child.id):
            child.kind = taxonomy.kind(child.id)


def _names(taxonomy: Taxonomy, ids: list[int]) -> str:
    return listed([taxonomy.nodes[key].name for key in ids], most=5)
