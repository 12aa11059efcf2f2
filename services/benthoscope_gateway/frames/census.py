"""A volume's animals, each once, in the frame that owns its place."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, SQLColumnExpression, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.arrays import Floats
from benthoscope.ecology.census import Layout, Place, Placed
from benthoscope.ecology.parts import holds
from benthoscope.geometry.circles import as_array
from benthoscope.geometry.homographies import carry_circles
from benthoscope.geometry.shapes import Disc
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.derived import DerivedFrame, FrameIndex, frame_index
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.zones import in_a_zone

_READ_AT_ONCE = 10_000


class Sighting(NamedTuple):
    """A region, as one view of an animal."""

    region_id: int
    image_id: int
    x: float
    y: float
    r: float
    track: str | None
    is_stated: bool  # A person or a file gave it its track, and so told it from other such tracks.
    is_bulk: bool
    label_ids: tuple[int, ...]


class CountedAnimal(NamedTuple):
    image_id: int  # of the frame that counts it
    circle: Disc  # in that frame's pixels
    sightings: Sequence[Sighting]  # The first stands for it, and gives it its labels.

    @property
    def label_ids(self) -> tuple[int, ...]:
        return self.sightings[0].label_ids

    @property
    def region_id(self) -> int:
        return self.sightings[0].region_id

    @property
    def is_bulk(self) -> bool:
        """Whether all of its sightings are. Any other would stand for it."""
        return self.sightings[0].is_bulk


def sighting_columns() -> tuple[SQLColumnExpression[Any], ...]:
    """Return the columns of all of a sighting's fields but its labels."""
    r = t.Region
    return r.id, r.image_id, r.x, r.y, r.r, r.track, r.track.is_not(None) & ~r.is_linked, r.is_bulk


def sightings_in(
    session: Session, image_ids: Iterable[int], *conditions: ColumnElement[bool]
) -> Iterator[Sighting]:
    """Yield those regions of the images that meet the conditions and lie in no zone."""
    region = t.Region
    rows = (
        select(*sighting_columns(), t.RegionLabel.label_id)
        .outerjoin(t.RegionLabel)
        .where(among(region.image_id, image_ids), *conditions, ~in_a_zone())
        .order_by(region.id)
        .execution_options(yield_per=_READ_AT_ONCE)
    )
    # A region has a row for each of its labels, and nearly all have one.
    last = None
    for some in session.connection().execute(rows).partitions():
        for *columns, label_id in some:
            if last and last.region_id == columns[0]:
                last = last._replace(label_ids=tuple(sorted([*last.label_ids, label_id])))
                continue
            if last:
                yield last
            columns.append((label_id,) if label_id else ())
            last = Sighting._make(columns)
    if last:
        yield last


class Census:
    """The annotations of a volume, or those that can count in some of its frames."""

    def __init__(
        self, session: Session, volume: t.Volume, image_ids: Collection[int] | None = None
    ) -> None:
        """With `image_ids`, only what is counted in those frames is complete."""
        index = frame_index(session, volume)
        frames = index.along_path() if image_ids is None else _bearing_on(session, index, image_ids)
        self.frames = {frame.image_id: frame for frame in frames}
        self.annotations = [*sightings_in(session, self.frames, t.Region.status == Status.ACCEPTED)]
        self._taxonomy = taxonomy_of(session, volume.project_id)

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            {
                key: Placed(frame.owned_outline, frame.station_id, _matrix(frame.to_station))
                for key, frame in self.frames.items()
            },
            {
                key: [(other_id, np.array(numbers).reshape(3, 3)) for other_id, *numbers in nearby]
                for key, frame in self.frames.items()
                if (nearby := frame.nearby)
            },
        )

    @cached_property
    def animals(self) -> list[CountedAnimal]:
        return self.animals_among(self.annotations)

    def further_animals(self, candidates: Sequence[Sighting]) -> list[CountedAnimal]:
        """Return the animals that these regions show, and no annotation does."""
        if all(map(self._is_alone, candidates)):
            return self.animals_among(candidates)
        ids = {sighting.region_id for sighting in candidates}
        return [
            animal
            for animal in self.animals_among([*self.annotations, *candidates])
            if all(sighting.region_id in ids for sighting in animal.sightings)
        ]

    def animals_among(self, sightings: Iterable[Sighting]) -> list[CountedAnimal]:
        """Leave out what lies on seabed that only unusable frames show, or beyond every strip."""
        animals, others, on_unusable = [], [], []
        for each in sightings:
            if self._is_alone(each):
                animals.append(CountedAnimal(each.image_id, Disc(each.x, each.y, each.r), (each,)))
            elif self.frames[each.image_id].is_usable:
                others.append(each)
            else:
                on_unusable.append(each)
        # Those on unusable frames come last, so that a better view stands for the animal.
        others.sort(key=self._along_path)
        others += sorted(self._on_owned_seabed(on_unusable), key=self._along_path)
        if others:
            animals += self._joined(others)
        return sorted(animals, key=lambda animal: animal.sightings[0].region_id)

    def _joined(self, sightings: Sequence[Sighting]) -> Iterator[CountedAnimal]:
        groups = self._grouped(sightings)
        for group, place in zip(groups, self._places(sightings, groups), strict=True):
            if place:
                own = _best_first([sightings[index] for index in group], self._taxonomy)
                yield CountedAnimal(place.frame_id, Disc(*place.circle), own)

    def _along_path(self, sighting: Sighting) -> tuple[int, int]:
        return self.frames[sighting.image_id].position, sighting.region_id

    def _on_owned_seabed(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        if not sightings:
            return []
        owners = self.layout.owners_of([each.image_id for each in sightings], as_array(sightings))
        return [each for each, owner in zip(sightings, owners, strict=True) if owner]

    def _is_alone(self, sighting: Sighting) -> bool:
        frame = self.frames[sighting.image_id]
        return frame.is_counted and frame.owned_outline is None and sighting.track is None

    def _grouped(self, sightings: Sequence[Sighting]) -> list[list[int]]:
        tracks, kinds = defaultdict(list), dict[tuple[int, ...], int]()
        for index, sighting in enumerate(sightings):
            if sighting.track:
                tracks[sighting.track].append(index)
        return self.layout.same_animals(
            [each.image_id for each in sightings],
            as_array(sightings),
            np.array([kinds.setdefault(each.label_ids, len(kinds)) for each in sightings], int),
            together=tracks.values(),
            apart=[[index for index, each in enumerate(sightings) if each.is_stated]],
        )

    def _places(
        self, sightings: Sequence[Sighting], groups: Sequence[Sequence[int]]
    ) -> list[Place | None]:
        """Place each animal by its first sighting in an owned part, or else by carrying one."""
        circles, image_ids = as_array(sightings), [each.image_id for each in sightings]
        is_owned: list[bool] = []
        for image_id, own in groupby(image_ids):
            some = circles[len(is_owned) : len(is_owned) + len([*own])]
            is_owned += holds(self.frames[image_id].owned_outline, some).tolist()
        firsts = [next((i for i in group if is_owned[i]), None) for group in groups]
        rest = [i for g, first in zip(groups, firsts, strict=True) if first is None for i in g]
        owners = self.layout.owners_of([image_ids[index] for index in rest], circles[rest])
        carried = dict(zip(rest, owners, strict=True))

        def elsewhere(group: Sequence[int]) -> Place | None:
            unowned = (self._beside_a_part(image_ids[index], circles[index]) for index in group)
            return next(filter(None, chain(map(carried.get, group), unowned)), None)

        return [
            elsewhere(group) if first is None else Place(image_ids[first], circles[first].tolist())
            for group, first in zip(groups, firsts, strict=True)
        ]

    def _beside_a_part(self, image_id: int, circle: Floats) -> Place | None:
        """Place an animal whose seabed nobody owns, as a sliver at the end of the path."""
        frame = self.frames[image_id]
        if frame.perspective and not holds([[frame.perspective["near_strip"]]], circle[None]).all():
            return None
        if frame.is_counted:
            return self.layout.nearest_in(image_id, circle.tolist())
        if frame.overlaps_id not in self.frames or not frame.overlaps_id or not frame.motion:
            return None
        (there,) = carry_circles(np.linalg.inv(np.reshape(frame.motion, (3, 3))), circle[None])
        is_behind = np.isnan(there).any()
        return self.layout.nearest_in(frame.overlaps_id, (circle if is_behind else there).tolist())


def _matrix(numbers: Sequence[float] | None) -> Floats | None:
    return np.array(numbers).reshape(3, 3) if numbers else None


def _best_first(sightings: Sequence[Sighting], taxonomy: Taxonomy) -> Sequence[Sighting]:
    """Put first a sighting with the labels that the animal counts under.

    A label gives way to a finer one within it. Otherwise the labels of the most sightings hold, and
    then those of the earliest. What a detector accepted in bulk comes after what somebody has seen.
    """
    if len(sightings) == 1:
        return sightings
    given = Counter(each.label_ids for each in sightings)

    def is_coarser(labels: Sequence[int]) -> bool:
        return any(
            all(any(taxonomy.covers(own, fine) for fine in other) for own in labels)
            for other in given
            if other != labels
        )

    coarser = {*filter(is_coarser, given)} if len(given) > 1 else ()
    return sorted(sightings, key=lambda s: (s.is_bulk, s.label_ids in coarser, -given[s.label_ids]))


def _bearing_on(
    session: Session, index: FrameIndex, image_ids: Collection[int]
) -> list[DerivedFrame]:
    """Return the frames, and all others on which the counts in them depend.

    Those are the frames around them, those that the tracks there reach, and the frames around all
    of these, which may show the same animals or own their places.
    """
    frames = index.of(image_ids)
    _add_around(index, frames)
    tracks = select(t.Region.track).filter_by(status=Status.ACCEPTED)
    tracks = tracks.where(among(t.Region.image_id, frames)).correlate(None)
    reached = select(t.Region.image_id).where(t.Region.track.in_(tracks)).distinct()
    frames |= index.of({*session.scalars(reached)} - frames.keys())
    _add_around(index, frames)
    return sorted(frames.values(), key=lambda frame: frame.position)


def _add_around(index: FrameIndex, frames: dict[int, DerivedFrame]) -> None:
    station_ids = {frame.station_id for frame in frames.values() if frame.station_id}
    stations = index.of(station_ids).values()
    frames |= index.at_stations({each[0] for station in stations for each in station.nearby or ()})
