"""The figures that every form of the report is made from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import Abundance, FrameCounts, Review, Summary
from benthoscope.api.review import Status
from benthoscope.arrays import Floats, Ints
from benthoscope.ecology.accumulation import rarefy
from benthoscope.ecology.scale import length_px
from benthoscope.taxonomy import left_as_they_are
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.usecases.ecology.census import Census, labelling, take_census
from benthoscope_gateway.usecases.ecology.summary import summarise
from benthoscope_gateway.usecases.zones import in_a_zone

READ_AT_ONCE = 5000


class Body(NamedTuple):
    """A drawn length."""

    region_id: int
    frame: FrameCounts
    labels: set[int | None]
    pixels: float
    author: t.Agent

    @property
    def millimetres(self) -> float | None:
        scale = self.frame.metres_per_px
        return 1000 * scale * self.pixels if scale else None


@dataclass(frozen=True)
class Survey:
    volume: t.Volume
    made_at: datetime
    census: Census
    summary: Summary
    reviewed: list[FrameCounts]  # and counted
    bodies: list[Body]
    auditors: dict[t.Agent, int]  # with the units that each has finished
    notes: list[str]

    def area_m2(self, frame: FrameCounts) -> float | None:
        """As in the summary, there are no densities until overlap has been looked for."""
        return frame.area_m2 if self.summary.area_m2 else None

    def abundances(self, most: int) -> list[Abundance]:
        """Of all, then of the most found labels. A sole label is all that there is."""
        labels = self.summary.labels
        return labels if len(labels) == 1 else [self.summary.all, *labels[:most]]

    def has_curve(self) -> bool:
        return len(self.reviewed) > 1 and len(self.incidences()) > 1

    def incidences(self) -> Ints:
        """For each label, the reviewed frames that have it. Being unlabelled is no species."""
        frames = Counter(e.label_id for f in self.reviewed for e in f.labels if e.label_id)
        return np.array([*frames.values()], int)

    def accumulation(self) -> tuple[Ints, Floats]:
        return rarefy(self.incidences(), len(self.reviewed))


def survey_of(session: Session, volume: t.Volume, level: str | None) -> Survey:
    census = take_census(session, volume, level)
    summary = summarise(session, volume, census)
    reviewed = [f for f in census.frames if f.is_counted and f.review != Review.UNREVIEWED]
    auditors = _auditors(session, summary.audit.id) if summary.audit else {}
    used = (each.label_id for each in summary.labels if each.label_id)
    notes = summary.notes + left_as_they_are(
        census.taxonomy.outside(used, census.level), census.level
    )
    if by_machines := sum(n for agent, n in auditors.items() if agent.kind != AgentKind.PERSON):
        notes.append(f"Audit units that a model or program marked, not a person: {by_machines:,}")
    bodies = _bodies(session, volume, census)
    return Survey(volume, now(), census, summary, reviewed, bodies, auditors, notes)


def annotations_of(volume: t.Volume) -> Select[int, int]:
    """Their ids, and those of their images."""
    regions = select(t.Region.id, t.Region.image_id).filter_by(status=Status.ACCEPTED)
    return regions.join(t.Image).where(t.Image.volume_id == volume.id, ~in_a_zone())


def labelled(
    session: Session, annotations: Select[int, int], census: Census
) -> Iterator[tuple[int, FrameCounts, set[int | None]]]:
    """Those on counted frames, each with its frame and its labels at the census's level."""
    frames = {frame.id: frame for frame in census.frames if frame.is_counted}
    labels_of = labelling(census.taxonomy, census.level)
    rows = (
        annotations.add_columns(t.RegionLabel.label_id)
        .outerjoin(t.RegionLabel, t.RegionLabel.region_id == t.Region.id)
        .order_by(t.Region.id)
        .execution_options(yield_per=READ_AT_ONCE)
    )
    for (region_id, image_id), own in groupby(session.execute(rows), lambda row: row[:2]):
        if image_id in frames:
            label_ids = [row.label_id for row in own if row.label_id]
            yield region_id, frames[image_id], labels_of([0, 0, 0, *label_ids])


def _bodies(session: Session, volume: t.Volume, census: Census) -> list[Body]:
    drawn = annotations_of(volume).join(t.Length, t.Length.region_id == t.Region.id)
    lines = drawn.add_columns(t.Length.line, t.Length.agent_id)
    by_region = {row.id: (row.line, row.agent_id) for row in session.execute(lines)}
    authors = {key: session.get_one(t.Agent, key) for key in {a for _, a in by_region.values()}}
    return [
        Body(region_id, frame, labels, length_px(line), authors[agent_id])
        for region_id, frame, labels in labelled(session, drawn, census)
        for line, agent_id in [by_region[region_id]]
    ]


def _auditors(session: Session, audit_id: int) -> dict[t.Agent, int]:
    done = select(t.AuditUnit.done_by_id).filter_by(audit_id=audit_id)
    units = Counter(session.scalars(done.where(t.AuditUnit.done_by_id.is_not(None))))
    return {session.get_one(t.Agent, key): count for key, count in units.most_common()}
