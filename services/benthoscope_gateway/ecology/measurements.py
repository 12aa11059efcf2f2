"""The drawn length and the outline of each counted animal that has one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.review import OutlineSource, Size
from benthoscope.ecology.scale import length_px
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.ecology.label_rows import labelling
from benthoscope_gateway.ecology.review_facts import is_annotation_in
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.frames.lengths import length_m
from benthoscope_gateway.frames.sizes import sizes_of

_READ_AT_ONCE = 5000


class DrawnLength(NamedTuple):
    """An animal's body length, as someone has drawn it on one of its annotations."""

    region_id: int
    frame: CountedFrame  # that counts the animal
    drawn_on: CountedFrame
    labels: set[int | None]  # at the level of the counts
    given: tuple[int, ...]
    animal_id: int  # the region that stands for the animal
    pixels: float
    millimetres: float | None
    author: t.Agent


class OutlinedAnimal(NamedTuple):
    """An animal, with one of its annotations whose shape is a polygon."""

    region_id: int
    frame: CountedFrame  # that counts the animal
    drawn_on: CountedFrame
    labels: set[int | None]  # at the level of the counts
    given: tuple[int, ...]
    animal_id: int  # the region that stands for the animal
    source: OutlineSource
    size: Size | None  # None without a scale

    @property
    def whole_size(self) -> Size | None:
        """Its size, unless a part of it may lie beyond the image's edge."""
        return self.size if self.size and not self.size.is_cut_off else None


def labelled(
    counts: VolumeCounts, having: Iterable[int] | None = None
) -> Iterator[tuple[CountedAnimal, CountedFrame, set[int | None]]]:
    """Yield the animals, or those with one of some regions among their annotations.

    Each comes with the frame that counts it, and its labels at the level of the counts.
    """
    frames = {frame.id: frame for frame in counts.frames}
    labels_of, wanted = labelling(counts.taxonomy, counts.level), set(having or ())
    for animal in counts.census.animals if having is None or wanted else ():
        if having is None or any(each.region_id in wanted for each in animal.sightings):
            yield animal, frames[animal.image_id], labels_of(animal.label_ids)


def annotations_in(volume: t.Volume) -> Select[int]:
    return select(t.Region.id).join(t.Image).where(*is_annotation_in(volume.id))


def _measurable(volume: t.Volume) -> Select[int]:
    """An animal on an unusable frame may count, but that frame gives it no size."""
    return annotations_in(volume).where(~t.Image.unusable)


def drawn_lengths(
    session: Session, volume: t.Volume, counts: VolumeCounts
) -> Iterator[DrawnLength]:
    """Of an animal's several lengths, take the latest that has a scale."""
    drawn = _measurable(volume).join(t.Length, t.Length.region_id == t.Region.id)
    lines = drawn.add_columns(t.Length.id.label("number"), t.Length.line, t.Length.agent_id)
    if not (rows := {row.id: row for row in session.execute(lines)}):
        return
    authors = {key: session.get_one(t.Agent, key) for key in {r.agent_id for r in rows.values()}}
    maps = select(t.Image.id, t.Image.ground_steps).filter_by(volume_id=volume.id)
    steps = dict(session.execute(maps.where(t.Image.ground_steps.is_not(None))).all())
    frames = {frame.id: frame for frame in counts.frames}
    for animal, frame, labels in labelled(counts, rows):
        lengths = []
        for each in animal.sightings:
            if row := rows.get(each.region_id):
                drawn_on, own_steps = frames[each.image_id], steps.get(each.image_id)
                metres = length_m(row.line, drawn_on, own_steps)
                length = DrawnLength(
                    region_id=row.id,
                    frame=frame,
                    drawn_on=drawn_on,
                    labels=labels,
                    given=animal.label_ids,
                    animal_id=animal.region_id,
                    pixels=length_px(row.line, own_steps),
                    millimetres=metres and 1000 * metres,
                    author=authors[row.agent_id],
                )
                lengths.append(length)
        yield max(lengths, key=lambda each: (bool(each.millimetres), rows[each.region_id].number))


def outlined_animals(
    session: Session, volume: t.Volume, counts: VolumeCounts
) -> Iterator[OutlinedAnimal]:
    """Of an animal's several outlines, prefer a whole one, and then one that was checked."""
    r = t.Region
    polygons = set(session.scalars(_measurable(volume).where(r.outline_source.is_not(None))))
    shapes = select(r.id, r.image_id, r.outline_source, r.corrected, r.shape, r.points, r.outline)
    frames = {frame.id: frame for frame in counts.frames}
    # The polygons themselves are read a part at a time, since they are large.
    for some in batched([*labelled(counts, polygons)], _READ_AT_ONCE):
        sources, placed = {}, {}
        ids = polygons.intersection(s.region_id for animal, _, _ in some for s in animal.sightings)
        rows = session.execute(shapes.where(among(r.id, ids)))
        for region_id, image_id, source, corrected, shape, points, outline in rows:
            sources[region_id] = source
            placed[region_id] = image_id, corrected or r.original_in(shape, points, outline)
        sizes = sizes_of(session, placed)
        for animal, frame, labels in some:
            outlines = [
                OutlinedAnimal(
                    region_id=each.region_id,
                    frame=frame,
                    drawn_on=frames[each.image_id],
                    labels=labels,
                    given=animal.label_ids,
                    animal_id=animal.region_id,
                    source=source,
                    size=sizes.get(each.region_id),
                )
                for each in animal.sightings
                if (source := sources.get(each.region_id))
            ]
            if outlines:
                yield max(outlines, key=_worth)


def _worth(outline: OutlinedAnimal) -> tuple[bool, bool, bool]:
    return bool(outline.whole_size), outline.source != OutlineSource.AUTOMATIC, bool(outline.size)
