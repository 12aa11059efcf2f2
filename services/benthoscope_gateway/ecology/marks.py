"""The marks that auditors set on an image or tile. They serve only to estimate what was missed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from benthoscope.ecology.parts import shape_of
from benthoscope.geometry import same_animal
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.duplicates import Places, groups_of, pairs_among
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.animals import Animal, circles_of


@dataclass(frozen=True)
class Mark:
    key: str  # tells it from the unit's other marks
    geometry: Geometry
    label_ids: tuple[int, ...] = ()
    # A name, which means the same in an archive. None for the marks that 0.4.0 stored.
    author: str | None = None

    @property
    def animal(self) -> Animal:
        return Animal(self.geometry.circle, self.label_ids)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Mark":
        geometry = Geometry.from_json(stored["geometry"])
        return cls(stored["key"], geometry, tuple(stored["label_ids"]), stored["author"])

    def to_json(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "geometry": self.geometry.to_json(),
            "label_ids": list(self.label_ids),
            "author": self.author,
        }


def marked_animals(stored: Iterable[Mapping[str, Any]]) -> list[Animal]:
    """Return the animals that a unit's stored marks stand for.

    Two people may audit one image without seeing each other's marks. An animal that both have
    marked counts once, and has the labels of the first of them who gave it any.
    """
    by_author = defaultdict(list)
    for mark in map(Mark.from_json, stored):
        by_author[mark.author].append(mark.animal)
    without_author = by_author.pop(None, [])
    animals: list[Animal] = []
    for own in by_author.values():
        matches = match_in_turns(circles_of(own), circles_of(animals), same_animal.TWO_AUDITORS)
        for animal, index in zip(own, matches.tolist(), strict=True):
            if index < 0:
                animals.append(animal)
            elif not animals[index].label_ids:
                animals[index] = Animal(animals[index].circle, animal.label_ids)
    return without_author + animals


def searched_in(unit: t.AuditUnit) -> BaseGeometry:
    """Return the part in which a finished unit's marks are complete."""
    tile: BaseGeometry = shapely.box(*unit.tile)
    return tile & shape_of(unit.searched_outline) if unit.searched_outline else tile


def merge_identical(marks: Sequence[Mark]) -> list[Mark]:
    """Keep the first of marks with identical circles, as from a double click, with all labels."""
    kept = dict(enumerate(marks))
    circles = Places.of((0, *mark.geometry.circle, False) for mark in marks)
    for group in groups_of(pairs_among(same_animal.IDENTICAL, circles)):
        label_ids = dict.fromkeys(key for index in group for key in marks[index].label_ids)
        first, *others = group
        kept[first] = replace(marks[first], label_ids=tuple(label_ids))
        for index in others:
            del kept[index]
    return list(kept.values())
