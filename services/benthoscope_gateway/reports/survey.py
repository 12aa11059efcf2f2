"""The figures that every form of the report is made from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import Abundance, FrameCounts, Summary, Transect
from benthoscope.api.review import OutlineSource, Size, Status
from benthoscope.ecology.scale import length_px
from benthoscope.labels.taxonomy import missing_level_notes
from benthoscope_gateway.annotations.descriptions import notes_of
from benthoscope_gateway.annotations.tags import tags_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.counts import VolumeCounts, count_volume
from benthoscope_gateway.ecology.label_rows import labelling
from benthoscope_gateway.ecology.summary import summarise
from benthoscope_gateway.frames.sizes import sizes_of
from benthoscope_gateway.reports.organisms import Organisms, labels_without_kind
from benthoscope_gateway.reports.species import NO_SPECIES, Species, species_of
from benthoscope_gateway.volumes.zones import in_a_zone

READ_AT_ONCE = 5000


class DrawnLength(NamedTuple):
    """A body length that someone has drawn on an annotation."""

    region_id: int
    frame: FrameCounts
    labels: set[int | None]  # at the report's level
    given: list[int]
    pixels: float
    author: t.Agent

    @property
    def millimetres(self) -> float | None:
        scale = self.frame.metres_per_px
        return 1000 * scale * self.pixels if scale else None


class OutlinedAnimal(NamedTuple):
    """An annotation whose shape is a polygon."""

    region_id: int
    frame: FrameCounts
    labels: set[int | None]  # at the report's level
    given: list[int]
    source: OutlineSource
    size: Size | None  # None without a scale

    @property
    def whole_size(self) -> Size | None:
        """Its size, unless a part of it may lie beyond the image's edge."""
        return self.size if self.size and not self.size.is_cut_off else None


class DescribedAnimal(NamedTuple):
    """An annotation that has tags or a note."""

    frame: FrameCounts
    labels: set[int | None]  # at the report's level
    given: list[int]
    tag_ids: list[int]
    note: str | None


class BulkAnimal(NamedTuple):
    """An annotation that is a detector's, accepted in bulk."""

    frame: FrameCounts
    labels: set[int | None]  # at the report's level


class Quotient(NamedTuple):
    found: int
    area_m2: float | None
    density: float | None


@dataclass(frozen=True)
class Survey:
    volume: t.Volume
    made_at: datetime
    counts: VolumeCounts
    summary: Summary
    reviewed: list[FrameCounts]  # and counted
    organisms: Organisms
    unstated: list[int]  # the labels in use whose kind nobody has stated
    species: Species
    lengths: list[DrawnLength]
    outlined: list[OutlinedAnimal]
    described: list[DescribedAnimal]
    in_bulk: dict[int, BulkAnimal]  # by region id
    auditors: dict[t.Agent, int]  # with the units that each has finished
    notes: list[str]

    def area_m2(self, frame: FrameCounts) -> float | None:
        """Return the area by which a frame's counts may be divided, unless that is held back."""
        return frame.area_m2 if frame.is_reviewed and not self.summary.no_density else None

    def abundances(self, most: int) -> list[Abundance]:
        """Return the row of all animals, unless it adds nothing, and the most found labels."""
        summary = self.summary
        if len(summary.labels) == 1 or summary.headline is not summary.all:
            return summary.labels[:most]
        return [summary.all, *summary.labels[:most]]

    def tag_counts(self) -> list[tuple[str, str, int]]:
        """Return the name of each label and tag that go together, with the number of animals."""
        pairs = Counter(
            (label, tag) for each in self.described for label in each.labels for tag in each.tag_ids
        )
        name_of_tag = self.counts.taxonomy.name
        return sorted(
            (self.counts.name(key), name_of_tag(tag), n) for (key, tag), n in pairs.items()
        )

    def on_transect(self, transect: Transect, of: Abundance) -> Quotient:
        if of is self.summary.all:
            return Quotient(transect.found, transect.area_m2, transect.found_density)
        index = next(i for i, each in enumerate(self.summary.labels) if each is of)
        areas, densities = transect.area_m2_by_label, transect.found_density_by_label
        return Quotient(
            transect.found_by_label[index],
            areas[index] if areas else None,
            densities[index] if densities else None,
        )


def survey_of(session: Session, volume: t.Volume, level: str | None) -> Survey:
    counts = count_volume(session, volume, level)
    summary = summarise(session, volume, counts)
    reviewed = [f for f in counts.frames if f.is_counted and f.is_reviewed]
    auditors = _auditors(session, summary.audit.id) if summary.audit else {}
    used = (each.label_id for each in summary.labels if each.label_id)
    notes = summary.notes + missing_level_notes(
        counts.taxonomy.outside(used, counts.level), counts.level
    )
    if by_machines := sum(n for agent, n in auditors.items() if agent.kind != AgentKind.PERSON):
        notes.append(f"Audit units that a model or program marked, not a person: {by_machines:,}")
    organisms = Organisms(session, counts, [f for f in counts.frames if f.is_counted])
    unstated = labels_without_kind(session, volume, counts.taxonomy)
    return Survey(
        volume=volume,
        made_at=now(),
        counts=counts,
        summary=summary,
        reviewed=reviewed,
        organisms=organisms,
        unstated=unstated,
        species=NO_SPECIES if unstated else species_of(counts.taxonomy, organisms, reviewed),
        lengths=_drawn_lengths(session, volume, counts),
        outlined=[*_outlined(session, volume, counts)],
        described=[*_described(session, volume, counts)],
        in_bulk=_in_bulk(session, volume, counts),
        auditors=auditors,
        notes=notes,
    )


def annotations_of(volume: t.Volume) -> Select[int, int]:
    """Select the ids of the volume's annotations, and those of their images."""
    regions = select(t.Region.id, t.Region.image_id).filter_by(status=Status.ACCEPTED)
    return regions.join(t.Image).where(t.Image.volume_id == volume.id, ~in_a_zone())


def labelled(
    session: Session, annotations: Select[int, int], counts: VolumeCounts
) -> Iterator[tuple[int, FrameCounts, set[int | None], list[int]]]:
    """Yield the annotations on counted frames.

    Each comes with its labels at the report's level, and with its labels as they were given.
    """
    frames = {frame.id: frame for frame in counts.frames if frame.is_counted}
    labels_of = labelling(counts.taxonomy, counts.level)
    rows = (
        annotations.add_columns(t.RegionLabel.label_id)
        .outerjoin(t.RegionLabel, t.RegionLabel.region_id == t.Region.id)
        .order_by(t.Region.id)
        .execution_options(yield_per=READ_AT_ONCE)
    )
    for (region_id, image_id), own in groupby(session.execute(rows), lambda row: row[:2]):
        if image_id in frames:
            label_ids = [row.label_id for row in own if row.label_id]
            yield region_id, frames[image_id], labels_of(label_ids), label_ids


def _drawn_lengths(session: Session, volume: t.Volume, counts: VolumeCounts) -> list[DrawnLength]:
    drawn = annotations_of(volume).join(t.Length, t.Length.region_id == t.Region.id)
    lines = drawn.add_columns(t.Length.line, t.Length.agent_id)
    by_region = {row.id: (row.line, row.agent_id) for row in session.execute(lines)}
    authors = {key: session.get_one(t.Agent, key) for key in {a for _, a in by_region.values()}}
    maps = select(t.Image.id, t.Image.ground_steps).filter_by(volume_id=volume.id)
    steps = dict(session.execute(maps.where(t.Image.ground_steps.is_not(None))).tuples().all())
    return [
        DrawnLength(
            region_id, frame, labels, given, length_px(line, steps.get(frame.id)), authors[agent_id]
        )
        for region_id, frame, labels, given in labelled(session, drawn, counts)
        for line, agent_id in [by_region[region_id]]
    ]


def _outlined(session: Session, volume: t.Volume, counts: VolumeCounts) -> Iterator[OutlinedAnimal]:
    polygons, r = annotations_of(volume).where(t.Region.outline_source.is_not(None)), t.Region
    shapes = select(r.id, r.image_id, r.outline_source, r.corrected, r.shape, r.points, r.outline)
    # The polygons themselves are read a part at a time, since they are large.
    for some in batched([*labelled(session, polygons, counts)], READ_AT_ONCE):
        sources, placed = {}, {}
        rows = session.execute(shapes.where(among(r.id, (each[0] for each in some))))
        for region_id, image_id, source, corrected, shape, points, outline in rows:
            sources[region_id] = source
            placed[region_id] = image_id, corrected or r.original_in(shape, points, outline)
        sizes = sizes_of(session, placed)
        for key, frame, labels, given in some:
            if source := sources[key]:
                yield OutlinedAnimal(key, frame, labels, given, source, sizes.get(key))


def _described(
    session: Session, volume: t.Volume, counts: VolumeCounts
) -> Iterator[DescribedAnimal]:
    having = select(t.RegionTag.region_id).union(select(t.Note.region_id))
    animals = [*labelled(session, annotations_of(volume).where(t.Region.id.in_(having)), counts)]
    ids = [each[0] for each in animals]
    tags, notes = tags_of(session, ids), notes_of(session, ids)
    for key, frame, labels, given in animals:
        yield DescribedAnimal(frame, labels, given, [*tags[key]], notes.get(key))


def _in_bulk(session: Session, volume: t.Volume, counts: VolumeCounts) -> dict[int, BulkAnimal]:
    animals = labelled(session, annotations_of(volume).where(t.Region.is_bulk), counts)
    return {key: BulkAnimal(frame, labels) for key, frame, labels, _ in animals}


def _auditors(session: Session, audit_id: int) -> dict[t.Agent, int]:
    done = select(t.AuditUnit.done_by_id).filter_by(audit_id=audit_id)
    units = Counter(session.scalars(done.where(t.AuditUnit.done_by_id.is_not(None))))
    return {session.get_one(t.Agent, key): count for key, count in units.most_common()}
