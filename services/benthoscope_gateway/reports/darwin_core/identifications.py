"""Who has identified each frame's annotations, and what else may be in the frame."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Status
from benthoscope_gateway.annotations.annotations import accepts_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.ecology.marks import Mark
from benthoscope_gateway.frames.census import CountedAnimal, sightings_in
from benthoscope_gateway.reports.survey import Survey

_READ_AT_ONCE = 1000


@dataclass
class Identification:
    """Who has identified the animals of one label in one frame."""

    authors: set[t.Agent] = field(default_factory=set)
    by_machines_alone: int = 0
    by_imports_alone: int = 0

    def add(self, authors: set[t.Agent]) -> None:
        self.authors |= authors
        kinds = {author.kind for author in authors}
        if AgentKind.PERSON not in kinds:
            self.by_imports_alone += AgentKind.IMPORTED in kinds
            self.by_machines_alone += AgentKind.IMPORTED not in kinds


def identifications(
    session: Session, survey: Survey, animals: Sequence[CountedAnimal]
) -> dict[tuple[int, int | None], Identification]:
    """Return them by image and label. Accepting an animal without a label identifies nothing."""
    found: dict[tuple[int, int | None], Identification] = defaultdict(Identification)
    taxonomy, labels_of = survey.counts.taxonomy, survey.organisms.labels_of
    for some in batched(animals, _READ_AT_ONCE):
        region_ids = [each.region_id for animal in some for each in animal.sightings]
        accepts = accepts_of(session, region_ids, taxonomy)
        for animal in some:
            own = [v for each in animal.sightings for v in accepts.get(each.region_id, ())]
            for label in labels_of(animal.label_ids):
                naming = (verdict for verdict in own if label in labels_of(verdict.label_ids))
                found[animal.image_id, label].add({verdict.agent for verdict in naming})
    return found


def doubts(session: Session, survey: Survey) -> dict[int, set[int | None]]:
    """Return the labels that may be in each frame though it does not count them. None means any.

    What is seen in one frame and lies in another's part speaks against an absence from both.
    """
    doubted: dict[int, set[int | None]] = defaultdict(set)
    census = survey.counts.census
    for annotation in census.annotations:
        doubted[annotation.image_id].update(annotation.label_ids or [None])
    for animal in census.animals:
        doubted[animal.image_id].update(key for each in animal.sightings for key in each.label_ids)
    is_undecided = t.Region.status.in_([Status.DISPUTED, Status.UNSURE])
    undecided = [*sightings_in(session, census.frames, is_undecided)]
    carried = census.animals_among(undecided)
    for image_id in {each.image_id for each in undecided} | {each.image_id for each in carried}:
        doubted[image_id].add(None)
    if audit := survey.summary.audit:
        units = select(t.AuditUnit.image_id, t.AuditUnit.marks).filter_by(audit_id=audit.id)
        for image_id, marks in session.execute(units.where(t.AuditUnit.revision > 0)):
            for mark in map(Mark.from_json, marks):
                doubted[image_id].update(
                    survey.counts.taxonomy.without_tags(mark.label_ids) or [None]
                )
    return doubted
