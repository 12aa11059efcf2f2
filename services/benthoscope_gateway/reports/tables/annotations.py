"""The table with a row for each annotation.

An animal may have annotations on several images. They all describe it alike, and one is counted.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.formats.tables import Cell, rounded
from benthoscope.labels.lineages import path_of
from benthoscope.labels.taxonomy import MAIN_RANKS
from benthoscope_gateway.annotations.annotations import accepts_of
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.describing.tags import tags_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.ecology.label_rows import ALL, labelling
from benthoscope_gateway.ecology.measurements import annotations_in
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.reports.credits import name_of
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.tables.cells import Rows, joined, time_of

_READ_AT_ONCE = 5000
ANNOTATION_COLUMNS = (
    *("volume", "filename", "region_id", "animal_id", "counted", "counted_in"),
    "not_counted_because",
    *("label", "is_animal", "kind", "lineage", "aphia_id", *MAIN_RANKS),
    *("length_cm", "width_cm", "area_cm2", "is_cut_off", "outline_source", "drawn_length_cm"),
    *("tags", "note", "in_bulk"),
    *("taken_at", "latitude", "longitude", "depth_m", "shape", "x", "y", "r"),
    *("given_label", "track", "author", "author_kind"),
)


def annotation_rows(session: Session, survey: Survey, volume: str) -> Rows:
    yield ANNOTATION_COLUMNS
    annotations = _Annotations(session, survey)
    ids = session.scalars(annotations_in(survey.volume).order_by(t.Region.id))
    for some in batched(ids.all(), _READ_AT_ONCE):
        yield from ((volume, *row) for row in annotations.rows(some))


class _Annotations:
    def __init__(self, session: Session, survey: Survey) -> None:
        self._session, self._survey, census = session, survey, survey.counts.census
        self._frames = {frame.id: frame for frame in survey.counts.frames}
        self._outside_zones = {each.region_id for each in census.annotations}
        self._animals = {s.region_id: animal for animal in census.animals for s in animal.sightings}
        self._outlines = {each.animal_id: each for each in survey.outlined}
        self._lengths = {each.animal_id: each.millimetres for each in survey.lengths}
        self._described = {each.animal_id: each for each in survey.described}
        self._taxon = cache(lambda given: _taxon(survey.counts, given))
        self._names = cache(lambda label_ids: joined(map(survey.counts.taxonomy.name, label_ids)))
        self._time = cache(lambda image_id: time_of(self._frames[image_id]))
        self._credit = cache(_credit)

    def rows(self, region_ids: Sequence[int]) -> Iterator[Sequence[Cell]]:
        session = self._session
        accepts = accepts_of(session, region_ids, self._survey.counts.taxonomy)
        given = _labels_of(session, region_ids)
        uncounted = [key for key in region_ids if key not in self._animals]
        tags, notes = tags_of(session, uncounted), notes_of(session, uncounted)
        for region in _regions(session, region_ids):
            key, image_id, shape, x, y, r, track, is_bulk = region
            frame, own = self._frames[image_id], given[key]
            if animal := self._animals.get(key):
                of_animal = self._of_animal(animal, key)
            else:
                of_animal = (
                    *(None, 0, None, self._why_not_counted(key, frame), *self._taxon(own)),
                    *[None] * 6,
                    *(self._names(tuple(tags[key])), notes.get(key), int(is_bulk)),
                )
            yield (
                *(frame.filename, key, *of_animal),
                *(self._time(image_id), frame.latitude, frame.longitude, frame.depth_m),
                *(shape, *rounded(x, y, r), self._names(own), track),
                *self._credit(*(verdict.agent for verdict in accepts[key])),
            )

    def _of_animal(self, animal: CountedAnimal, region_id: int) -> tuple[Cell, ...]:
        """The counted annotation is one on the frame that counts the animal, if that has one."""
        counted = min(animal.sightings, key=lambda each: each.image_id != animal.image_id)
        is_counted = counted.region_id == region_id
        described = self._described.get(animal.region_id)
        tags = self._names(tuple(described.tag_ids)) if described else None
        return (
            # As in the exports.
            min(each.region_id for each in animal.sightings),
            *(int(is_counted), self._frames[animal.image_id].filename),
            None if is_counted else "Another annotation of this animal is counted",
            *self._taxon(animal.label_ids),
            *self._size(animal.region_id),
            *(tags, described.note if described else None, int(animal.is_bulk)),
        )

    def _size(self, animal_id: int) -> tuple[Cell, ...]:
        millimetres, outline = self._lengths.get(animal_id), self._outlines.get(animal_id)
        drawn_cm = rounded(millimetres / 10 if millimetres else None)
        if not (outline and (size := outline.size)):
            return *[None] * 5, *drawn_cm
        measures = size.length_cm, size.width_cm, size.area_cm2, int(size.is_cut_off)
        return *measures, outline.source, *drawn_cm

    def _why_not_counted(self, region_id: int, frame: CountedFrame) -> str:
        if region_id not in self._outside_zones:
            return "It lies in an excluded zone"
        if frame.unusable:
            return "Its image is unusable"
        return "It lies outside the seabed that counts"


def _credit(*authors: t.Agent) -> tuple[Cell, Cell]:
    return joined(map(name_of, authors)), joined(author.kind for author in authors)


def _regions(session: Session, region_ids: Sequence[int]) -> Sequence[Row[*tuple[Any, ...]]]:
    r = t.Region
    regions = select(r.id, r.image_id, r.present_shape(), r.x, r.y, r.r, r.track, r.is_bulk)
    return session.connection().execute(regions.where(among(r.id, region_ids)).order_by(r.id)).all()


def _labels_of(session: Session, region_ids: Sequence[int]) -> dict[int, tuple[int, ...]]:
    pairs = select(t.RegionLabel.region_id, t.RegionLabel.label_id).order_by(t.RegionLabel.label_id)
    labels: dict[int, tuple[int, ...]] = defaultdict(tuple)
    own = pairs.where(among(t.RegionLabel.region_id, region_ids))
    for region_id, label_id in session.connection().execute(own):
        labels[region_id] += (label_id,)
    return labels


def _taxon(counts: VolumeCounts, given: Sequence[int]) -> tuple[Cell, ...]:
    """Return what these labels count as, and their places in the tree.

    A trace has no ranks, since a burrow is not its maker even if it lies below it in the tree.
    """
    taxonomy, rows = counts.taxonomy, counts.rows
    labels = sorted(map(taxonomy.valid, taxonomy.without_tags(given)), key=taxonomy.name)
    lines = {key: [taxonomy.nodes[each] for each in taxonomy.lineage(key)] for key in labels}
    ranked = [node for key in labels if ALL in rows.keys_of([key]) for node in lines[key]]
    return (
        joined(sorted(map(counts.name, labelling(taxonomy, counts.level)(given)))),
        int(ALL in rows.keys_of(given)),
        joined(map(taxonomy.kind, labels)),
        joined(path_of(tuple(n.short_name or n.name for n in own[::-1])) for own in lines.values()),
        joined(str(taxonomy.nodes[key].aphia_id or "") for key in labels),
        *(joined(node.name for node in ranked if node.rank == rank) for rank in MAIN_RANKS),
    )
