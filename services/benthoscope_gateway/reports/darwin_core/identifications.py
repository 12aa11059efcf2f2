"""Who has identified each frame's annotations, and what else may be in the frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Status
from benthoscope_gateway.annotations.annotations import accepts_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.marks import Mark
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
    session: Session, survey: Survey, image_ids: Sequence[int]
) -> dict[tuple[int, int | None], Identification]:
    """Return them by image and label. Accepting an animal without a label identifies nothing."""
    found: dict[tuple[int, int | None], Identification] = defaultdict(Identification)
    taxonomy, labels_of = survey.counts.taxonomy, survey.organisms.labels_of
    accepted = select(t.Region.id, t.Region.image_id).filter_by(status=Status.ACCEPTED)
    regions = session.execute(accepted.where(t.Region.image_id.in_(image_ids))).all()
    for start in range(0, len(regions), _READ_AT_ONCE):
        image_of = dict(regions[start : start + _READ_AT_ONCE])
        label_ids = _label_ids(session, [*image_of])
        for region_id, accepts in accepts_of(session, [*image_of], taxonomy).items():
            for label in labels_of(label_ids[region_id]):
                naming = (v for v in accepts if label in labels_of(v.label_ids))
                found[image_of[region_id], label].add({verdict.agent for verdict in naming})
    return found


def _label_ids(session: Session, region_ids: Sequence[int]) -> dict[int, list[int]]:
    labels = select(t.RegionLabel.region_id, t.RegionLabel.label_id).order_by(t.RegionLabel.id)
    labels = labels.where(among(t.RegionLabel.region_id, region_ids))
    by_region = defaultdict(list)
    for region_id, label_id in session.execute(labels).all():
        by_region[region_id].append(label_id)
    return by_region


def doubts(session: Session, survey: Survey) -> dict[int, set[int | None]]:
    """Return the labels that may be in each image without an annotation. None means any."""
    doubted: dict[int, set[int | None]] = defaultdict(set)
    for image_id in _undecided(session, survey.volume):
        doubted[image_id].add(None)
    if audit := survey.summary.audit:
        units = select(t.AuditUnit.image_id, t.AuditUnit.marks).filter_by(audit_id=audit.id)
        for image_id, marks in session.execute(units.where(t.AuditUnit.revision > 0)):
            for mark in map(Mark.from_json, marks):
                doubted[image_id].update(
                    survey.counts.taxonomy.without_tags(mark.label_ids) or [None]
                )
    return doubted


def _undecided(session: Session, volume: t.Volume) -> Iterator[int]:
    images = select(t.Region.image_id).join(t.Image).where(t.Image.volume_id == volume.id)
    undecided = t.Region.status.in_([Status.DISPUTED, Status.UNSURE])
    yield from session.scalars(images.where(undecided).distinct())
