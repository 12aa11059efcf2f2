"""The figures that every form of the report is made from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import Abundance, Summary, Transect
from benthoscope.api.substrate import SubstrateDensities
from benthoscope.labels.taxonomy import missing_level_notes
from benthoscope.loading import uncollected
from benthoscope.storage import ObjectStore
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.describing.tags import tags_of
from benthoscope_gateway.comparison.units import Naming
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, count_volume
from benthoscope_gateway.ecology.label_rows import Key
from benthoscope_gateway.ecology.measurements import (
    DrawnLength,
    OutlinedAnimal,
    annotations_in,
    drawn_lengths,
    labelled,
    outlined_animals,
)
from benthoscope_gateway.ecology.reviews import SearchScope
from benthoscope_gateway.ecology.summary import summarise
from benthoscope_gateway.navigation.clocks import AppliedLog, applied_logs, on_true_time
from benthoscope_gateway.reports.cover import Cover, covers_of, notes_on_cover, substrates_of
from benthoscope_gateway.reports.organisms import Organisms, annotations_lack_kinds
from benthoscope_gateway.reports.species import NO_SPECIES, Species, species_of


class DescribedAnimal(NamedTuple):
    """An animal whose annotations have tags or notes."""

    frame: CountedFrame
    labels: set[int | None]  # at the report's level
    given: tuple[int, ...]
    animal_id: int  # the region that stands for the animal
    tag_ids: list[int]
    note: str | None


class BulkAnimal(NamedTuple):
    """An animal whose annotations are all a detector's, accepted in bulk."""

    frame: CountedFrame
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
    reviewed: list[CountedFrame]  # and counted
    naming: Naming
    organisms: Organisms
    lacks_kinds: bool  # whether an annotation has a label whose kind nobody has stated
    species: Species
    lengths: list[DrawnLength]
    outlined: list[OutlinedAnimal]
    described: list[DescribedAnimal]
    in_bulk: dict[int, BulkAnimal]  # by the region that stands for each
    auditors: dict[t.Agent, int]  # with the units that each has finished
    logs: list[AppliedLog]
    covers: list[Cover]  # those that have figures
    substrates: list[tuple[str, SubstrateDensities]]  # each with the name of its cover survey
    has_counts: bool  # false for a volume that is only about cover
    notes: list[str]

    def area_m2(self, frame: CountedFrame) -> float | None:
        """Return the area by which a frame's counts may be divided, unless that is held back."""
        return frame.area_m2 if frame.is_reviewed and not self.summary.no_density else None

    def sampled_area_m2(self, frame: CountedFrame) -> float | None:
        """Return what the frame adds to the area of the densities."""
        return self.area_m2(frame) if frame.is_counted else None

    def was_searched(self, frame: CountedFrame, key: Key) -> bool:
        """Return whether the frame's count is a full one, even if it is zero."""
        return frame.is_reviewed and self.can_count(self.counts.reviews.scopes.get(frame.id), key)

    def can_count(self, scope: SearchScope | None, key: Key) -> bool:
        """Return whether such a review gives a full count, also of another volume's label."""
        return self.counts.rows.has_count(scope, key) and not self.naming.doubt_about(key)

    def abundances(self, most: int) -> list[Abundance]:
        """Return the row of all animals, unless it adds nothing, and the most found labels."""
        summary = self.summary
        if len(summary.labels) == 1 or summary.headline is not summary.all:
            return summary.labels[:most]
        return [summary.all, *summary.labels[:most]]

    def place_of(self, of: Abundance) -> int:
        """Return a row's place in a list that has all animals first, and then the labels."""
        return next(
            i for i, row in enumerate((self.summary.all, *self.summary.labels)) if row is of
        )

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
        index = self.place_of(of) - 1
        areas, densities = transect.area_m2_by_label, transect.found_density_by_label
        return Quotient(
            transect.found_by_label[index],
            areas[index] if areas else None,
            densities[index] if densities else None,
        )


@uncollected()
def survey_of(session: Session, store: ObjectStore, volume: t.Volume, level: str | None) -> Survey:
    logs = applied_logs(session, store, volume)
    counts = on_true_time(session, volume, logs, count_volume(session, volume, level))
    summary = summarise(session, volume, counts)
    reviewed = [f for f in counts.frames if f.is_counted and f.is_reviewed]
    auditors = _auditors(session, summary.audit.id) if summary.audit else {}
    used = (each.label_id for each in summary.labels if each.label_id)
    notes = summary.notes + missing_level_notes(
        counts.taxonomy.outside(used, counts.level), counts.level
    )
    if by_machines := sum(n for agent, n in auditors.items() if agent.kind != AgentKind.PERSON):
        notes.append(f"Audit units that a model or program marked, not a person: {by_machines:,}")
    organisms = Organisms(counts)
    lacks_kinds = annotations_lack_kinds(session, volume, counts.taxonomy)
    covers = [*covers_of(session, volume, counts.level)]
    with_figures = [cover for cover in covers if cover.shares()]
    substrates = [*substrates_of(session, covers, counts, summary)]
    has_counts = bool(summary.labels or reviewed or summary.audit or not with_figures)
    return Survey(
        volume=volume,
        made_at=now(),
        counts=counts,
        summary=summary,
        reviewed=reviewed,
        naming=Naming(counts.taxonomy, counts.rows, {each.label_id for each in summary.labels}),
        organisms=organisms,
        lacks_kinds=lacks_kinds,
        species=NO_SPECIES if lacks_kinds else species_of(counts.taxonomy, organisms, reviewed),
        lengths=[*drawn_lengths(session, volume, counts)],
        outlined=[*outlined_animals(session, volume, counts)],
        described=[*_described(session, volume, counts)],
        in_bulk=_in_bulk(counts),
        auditors=auditors,
        logs=logs,
        covers=with_figures,
        substrates=substrates,
        has_counts=has_counts,
        notes=[*(notes if has_counts else ()), *notes_on_cover(covers, substrates)],
    )


def _described(
    session: Session, volume: t.Volume, counts: VolumeCounts
) -> Iterator[DescribedAnimal]:
    having = select(t.RegionTag.region_id).union(select(t.Note.region_id))
    ids = [*session.scalars(annotations_in(volume).where(t.Region.id.in_(having)))]
    tags, notes = tags_of(session, ids), notes_of(session, ids)
    for animal, frame, labels in labelled(counts, ids):
        own = [each.region_id for each in animal.sightings]
        tag_ids = dict.fromkeys(tag for key in own for tag in tags.get(key, ()))
        note = " / ".join(dict.fromkeys(filter(None, map(notes.get, own))))
        yield DescribedAnimal(
            frame, labels, animal.label_ids, animal.region_id, [*tag_ids], note or None
        )


def _in_bulk(counts: VolumeCounts) -> dict[int, BulkAnimal]:
    ids = (animal.region_id for animal in counts.census.animals if animal.is_bulk)
    animals = labelled(counts, ids)
    return {animal.region_id: BulkAnimal(frame, labels) for animal, frame, labels in animals}


def _auditors(session: Session, audit_id: int) -> dict[t.Agent, int]:
    done = select(t.AuditUnit.done_by_id).filter_by(audit_id=audit_id)
    units = Counter(session.scalars(done.where(t.AuditUnit.done_by_id.is_not(None))))
    return {session.get_one(t.Agent, key): count for key, count in units.most_common()}
