"""Rewrites the records that name a deleted label, so that no reader meets its id again.

Those of deleted volumes are rewritten too, since their rows outlast them for a while.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, Text, cast, delete, func, select, update
from sqlalchemy.orm import Session

from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.describing.tags import tags_of
from benthoscope_gateway.annotations.sample_points import revise, settle_points, surveys_in
from benthoscope_gateway.annotations.settling.consensus import consensus
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing, update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import locking


@dataclass(frozen=True)
class Replacement:
    ids: frozenset[int]
    heir: int | None  # the label that takes their place, if any does
    is_same_label: bool  # The ids are only synonyms of the heir.
    is_no_animal: bool

    def of(self, label_ids: Iterable[int]) -> list[int]:
        replaced = (self.heir if key in self.ids else key for key in label_ids)
        return [key for key in dict.fromkeys(replaced) if key]

    def spares(self, label_ids: Sequence[int]) -> bool:
        """What was no animal would count as one if it had no label left."""
        return not (self.is_no_animal and label_ids and not self.of(label_ids))


def replace_references(
    session: Session, project_id: int, taxonomy: Taxonomy, replacement: Replacement
) -> set[int]:
    """Return the regions that must be settled again, since their verdicts may agree otherwise."""
    volumes = select(t.Volume.id).filter_by(project_id=project_id)
    unsettled = _in_verdicts(session, volumes, taxonomy, replacement)
    unsettled |= _in_region_labels(session, replacement)
    _in_tags(session, replacement)
    _in_image_labels(session, replacement)
    _in_audits(session, volumes, replacement)
    _in_test_sets(session, volumes, replacement)
    _in_predictions(session, volumes, taxonomy, replacement)
    _in_sample_points(session, project_id, taxonomy, replacement)
    # A model that found a species has not looked for all of its parent's.
    same = replacement.heir if replacement.is_same_label else None
    for table in (t.Score, t.Detection, t.Task, t.BulkCheck):
        named = table.label_id.in_(replacement.ids)
        session.execute(update(table).where(named).values(label_id=same))
    for triage in session.scalars(select(t.Triage).where(t.Triage.volume_id.in_(volumes))):
        # Answers name choices by their places, so none may drop out.
        if same and replacement.ids.intersection(triage.label_ids):
            triage.label_ids = [same if k in replacement.ids else k for k in triage.label_ids]
    return unsettled


def _in_verdicts(
    session: Session, volumes: Select[int], taxonomy: Taxonomy, replacement: Replacement
) -> set[int]:
    """Return the regions that have another verdict beside one that was rewritten."""
    verdicts = select(t.Verdict.id, t.Verdict.region_id, t.Verdict.label_ids).where(
        t.Verdict.volume_id.in_(volumes), cast(t.Verdict.label_ids, Text) != "[]"
    )
    rows = session.execute(verdicts.execution_options(yield_per=10_000))
    naming = [row for row in rows if replacement.ids.intersection(row.label_ids)]
    label_ids = {row.id: replacement.of(row.label_ids) for row in naming}
    several = set[int]()
    if not replacement.is_same_label:
        several = _having_several(session, t.Verdict, {row.region_id for row in naming})
    if taxonomy.tags:
        _keep_meanings(session, several, taxonomy, label_ids)
    update_rows(session, t.Verdict, {key: {"label_ids": ids} for key, ids in label_ids.items()})
    session.expire_all()
    return several


def _keep_meanings(
    session: Session, region_ids: set[int], taxonomy: Taxonomy, label_ids: dict[int, list[int]]
) -> None:
    """Mend the new `label_ids` of verdicts, where tags would change what these say of the taxon.

    A verdict that has only tags keeps its author's earlier labels. So one that loses its last tag
    must spell those out, and one that loses its last label must not be left with only tags.
    """
    for region_id, history in verdicts_by_region(session, region_ids).items():
        for count, verdict in enumerate(history, start=1):
            new = label_ids.get(verdict.id)
            if new is None or taxonomy.without_tags(new):
                continue
            if taxonomy.without_tags(verdict.label_ids):
                label_ids[verdict.id] = []
                tags = tags_of(session, [region_id])[region_id].items() if new else ()
                choices = [
                    {"region_id": region_id, "label_id": tag, "agent_id": agent_id, "is_on": True}
                    for tag, agent_id in tags
                ]
                insert_missing(session, t.TagChoice, choices)
            elif not new:
                said = consensus(history[:count], taxonomy).labels_by_agent
                label_ids[verdict.id] = said.get(verdict.agent_id, [])


def _in_tags(session: Session, replacement: Replacement) -> None:
    named = t.TagChoice.label_id.in_(replacement.ids)
    if replacement.is_same_label:
        columns = t.TagChoice.region_id, t.TagChoice.agent_id, t.TagChoice.is_on
        choices = session.execute(select(*columns).where(named)).all()
        rows = [row._asdict() | {"label_id": replacement.heir} for row in choices]
        insert_missing(session, t.TagChoice, rows)
        # Of two choices on one tag, the one that is on prevails.
        chosen = among(t.TagChoice.region_id, (row.region_id for row in choices if row.is_on))
        session.execute(
            update(t.TagChoice)
            .where(chosen)
            .filter_by(label_id=replacement.heir)
            .values(is_on=True)
        )
    session.execute(delete(t.TagChoice).where(named))
    session.execute(delete(t.RegionTag).where(t.RegionTag.label_id.in_(replacement.ids)))


def _in_region_labels(session: Session, replacement: Replacement) -> set[int]:
    """Return the regions that had another label beside it."""
    named = t.RegionLabel.label_id.in_(replacement.ids)
    region_ids = set(session.scalars(select(t.RegionLabel.region_id).where(named)))
    several = _having_several(session, t.RegionLabel, region_ids)
    if replacement.heir:
        session.execute(update(t.RegionLabel).where(named).values(label_id=replacement.heir))
    else:
        session.execute(delete(t.RegionLabel).where(named))
    record_changes(session, region_ids)
    return several


def _having_several(
    session: Session, table: type[t.Verdict] | type[t.RegionLabel], region_ids: set[int]
) -> set[int]:
    own = select(table.region_id).where(among(table.region_id, region_ids))
    return set(session.scalars(own.group_by(table.region_id).having(func.count() > 1)))


def _in_image_labels(session: Session, replacement: Replacement) -> None:
    named = t.ImageLabel.label_id.in_(replacement.ids)
    if replacement.heir:
        given = session.execute(select(t.ImageLabel.image_id, t.ImageLabel.agent_id).where(named))
        rows = [row._asdict() | {"label_id": replacement.heir} for row in given]
        insert_missing(session, t.ImageLabel, rows)
    session.execute(delete(t.ImageLabel).where(named))


def _in_sample_points(
    session: Session, project_id: int, taxonomy: Taxonomy, replacement: Replacement
) -> None:
    """An answer whose label has no heir becomes one that takes its author's answer back."""
    answers = update(t.PointAnswer).where(t.PointAnswer.label_id.in_(replacement.ids))
    rewritten = answers.values(label_id=replacement.heir).returning(t.PointAnswer.point_id)
    point_ids = session.scalars(rewritten).all()
    settle_points(session, point_ids, taxonomy)
    predicted = update(t.SamplePoint).where(t.SamplePoint.predicted_label_id.in_(replacement.ids))
    session.execute(predicted.values(predicted_label_id=replacement.heir))
    if point_ids:
        revise(session, surveys_in(project_id))


def _in_audits(session: Session, volumes: Select[int], replacement: Replacement) -> None:
    """An audit's animals are stored as x, y, r and their labels. See `ecology.animals`."""

    stays = replacement.spares

    def rewritten(animals: list[Any]) -> list[Any]:
        return [[*each[:3], *replacement.of(each[3:])] for each in animals if stays(each[3:])]

    audits = select(t.Audit.id).where(t.Audit.volume_id.in_(volumes))
    units = select(t.AuditUnit).where(t.AuditUnit.audit_id.in_(audits)).order_by(t.AuditUnit.id)
    for unit in session.scalars(locking(units, t.AuditUnit)).all():
        marks = [
            mark | {"label_ids": replacement.of(mark["label_ids"])}
            for mark in unit.marks
            if stays(mark["label_ids"])
        ]
        unit.found, unit.likely = rewritten(unit.found), rewritten(unit.likely)
        if marks != unit.marks:
            unit.marks, unit.revision = marks, unit.revision + 1


def _in_test_sets(session: Session, volumes: Select[int], replacement: Replacement) -> None:
    """See `leaderboard.truth.TrueAnimal`."""
    images = select(t.TestImage.id, t.TestImage.animals).join(t.TestSet)
    rewritten = {}
    for key, animals in session.execute(images.where(t.TestSet.volume_id.in_(volumes))):
        if any(replacement.ids.intersection(each["label_ids"]) for each in animals):
            kept = (each for each in animals if replacement.spares(each["label_ids"]))
            new = [each | {"label_ids": replacement.of(each["label_ids"])} for each in kept]
            rewritten[key] = {"animals": new}
    update_rows(session, t.TestImage, rewritten)


def _in_predictions(
    session: Session, volumes: Select[int], taxonomy: Taxonomy, replacement: Replacement
) -> None:
    """Note on each test set what became of these names, so that predictions follow its truth."""
    names = {folded(taxonomy.nodes[key].name) for key in replacement.ids}
    heir: str | None = None if replacement.is_no_animal else ""
    if replacement.heir:
        heir = taxonomy.name(replacement.heir)
    for test_set in session.scalars(select(t.TestSet).where(t.TestSet.volume_id.in_(volumes))):
        orphans = (name for name, old in test_set.heirs.items() if old and folded(old) in names)
        # A name that came back and goes again, with no heir, still stands for its first heir.
        gone = names if heir else names - test_set.heirs.keys()
        test_set.heirs = test_set.heirs | dict.fromkeys([*orphans, *gone], heir)
