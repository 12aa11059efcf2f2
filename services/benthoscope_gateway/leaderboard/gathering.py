"""Gathers an image's truth, from its annotations or from an audit's marks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.ecology.parts import Outline, outline_of
from benthoscope.geometry.circles import as_array
from benthoscope.geometry.shapes import Box, Disc, Geometry, Shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.animals import Animal, match_marks
from benthoscope_gateway.ecology.audits import frozen_circle
from benthoscope_gateway.ecology.marks import Mark, marked_animals, searched_in
from benthoscope_gateway.frames.census import Census
from benthoscope_gateway.frames.countable import OpenSeabed
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.leaderboard.truth import TrueAnimal

_DOUBTFUL = Status.UNSURE, Status.DISPUTED
_ALL_OF_IT = 0.999


class Gathered(NamedTuple):
    image_id: int
    area: Outline
    is_whole: bool
    animals: list[TrueAnimal]
    ignored: list[Geometry]
    unfitted: int  # of the animals
    doubtful: int  # of the ignored


class TruthGatherer:
    """Reads the records of some images of a volume."""

    def __init__(self, session: Session, volume: t.Volume, image_ids: Collection[int]) -> None:
        self._taxonomy = taxonomy_of(session, volume.project_id)
        self._open = OpenSeabed(session, volume)
        images = session.scalars(select(t.Image).where(among(t.Image.id, image_ids)))
        self._images = {image.id: image for image in images}
        self._annotations: dict[int, list[t.Region]] = defaultdict(list)
        self._doubtful: dict[int, list[Geometry]] = defaultdict(list)
        regions = select(t.Region).where(among(t.Region.image_id, image_ids)).order_by(t.Region.id)
        for each in session.scalars(
            regions.where(t.Region.status.in_([Status.ACCEPTED, *_DOUBTFUL]))
        ):
            if each.status == Status.ACCEPTED:
                self._annotations[each.image_id].append(each)
            else:
                self._doubtful[each.image_id].append(each.geometry)
        census = Census(session, volume, image_ids)
        self._frames, self._carried = census.frames, self._annotated_elsewhere(census)

    def from_annotations(self, image_id: int) -> Gathered:
        """Take the image as searched all over. Of an oblique one, only the near strip is."""
        area, regions = self._seabed_of(image_id), self._annotations[image_id]
        if perspective := self._frames[image_id].perspective:
            area &= shapely.Polygon(perspective["near_strip"])
        animals = [TrueAnimal(region.geometry, tuple(region.label_ids)) for region in regions]
        gathered = self._within(image_id, area, animals, self._carried[image_id])
        unfitted = [region.geometry for region in regions if region.is_unfitted]
        return gathered._replace(unfitted=sum(_holds(area, each) for each in unfitted))

    def from_audit(self, units: Sequence[t.AuditUnit]) -> Gathered:
        """Take the marks on one image's units. The audit is blind, so they outrank annotations."""
        image_id = units[0].image_id
        area = shapely.union_all([*map(searched_in, units)]) & self._seabed_of(image_id)
        regions = self._annotations[image_id]
        annotated = [Animal(Disc(each.x, each.y, each.r)) for each in regions]
        animals, matched = [], set()
        for unit in units:
            shapes = {
                mark.geometry.circle: mark.geometry for mark in map(Mark.from_json, unit.marks)
            }
            marks = marked_animals(unit.marks)
            for mark, index in zip(marks, match_marks(marks, annotated).tolist(), strict=True):
                # One on the border of two tiles may be marked in both.
                if index < 0 or index not in matched:
                    region = regions[index] if index >= 0 else None
                    animals.append(self._marked(shapes[mark.circle], mark.label_ids, region))
                    matched.add(index)
        # The auditor was shown these, and has left them unmarked as wrong.
        refused = {Animal.from_json(each).circle for unit in units for each in unit.found}
        unjudged = [
            region.geometry
            for index, (region, animal) in enumerate(zip(regions, annotated, strict=True))
            if index not in matched and frozen_circle(animal.circle) not in refused
        ]
        return self._within(image_id, area, animals, unjudged + self._carried[image_id])

    def _marked(
        self, shape: Geometry, label_ids: tuple[int, ...], region: t.Region | None
    ) -> TrueAnimal:
        """A click makes a circle of some usual size, so a circular mark gives only a place."""
        if shape.shape == Shape.CIRCLE:
            is_fitted = region and not (region.is_unfitted or region.is_bulk)
            shape = (
                region.geometry if region and is_fitted else Geometry(Shape.POINT, shape.points[:2])
            )
        label_ids = tuple(self._taxonomy.without_tags(label_ids))
        finer = region.label_ids if region and not region.is_bulk else []
        if finer and all(any(self._taxonomy.covers(a, b) for b in finer) for a in label_ids):
            label_ids = tuple(finer)
        return TrueAnimal(shape, label_ids)

    def _within(
        self,
        image_id: int,
        area: BaseGeometry,
        animals: Sequence[TrueAnimal],
        ignored: Sequence[Geometry],
    ) -> Gathered:
        shapely.prepare(area)
        sides = [(animal, _holds(area, animal.geometry)) for animal in animals]
        beside = [animal.geometry for animal, is_inside in sides if not is_inside]
        doubtful = self._doubtful[image_id]
        return Gathered(
            image_id=image_id,
            area=outline_of(area),
            is_whole=area.area >= _ALL_OF_IT * self._seabed_of(image_id).area,
            animals=[animal for animal, is_inside in sides if is_inside],
            ignored=[*beside, *doubtful, *ignored],
            unfitted=0,
            doubtful=sum(_holds(area, each) for each in doubtful),
        )

    def _seabed_of(self, image_id: int) -> BaseGeometry:
        image = self._images[image_id]
        return self._open.shape_of(image.width, image.height, image.seabed_map)

    def _annotated_elsewhere(self, census: Census) -> dict[int, list[Geometry]]:
        """Return, for each image, the animals in its view that only other frames have annotated."""
        animals, carried = census.animals, defaultdict(list)
        boxes = {key: Box(0, 0, each.width, each.height) for key, each in self._images.items()}
        places = [each.image_id for each in animals], as_array(each.circle for each in animals)
        for image_id, indices, circles in census.layout.carried_into(boxes, *places):
            for index, circle in zip(indices.tolist(), circles.tolist(), strict=True):
                if all(each.image_id != image_id for each in animals[index].sightings):
                    carried[image_id].append(Geometry.of_circle(frozen_circle(Disc(*circle))))
        return carried


def _holds(area: BaseGeometry, geometry: Geometry) -> bool:
    x, y, _ = geometry.circle
    return bool(shapely.intersects_xy(area, x, y))
