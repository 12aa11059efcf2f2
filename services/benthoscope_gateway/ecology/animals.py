"""What is counted: an annotation, a likely candidate or an audit's mark, as a labelled circle."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.geometry import same_animal
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.shapes import Disc
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.zones import is_in_any


class Animal(NamedTuple):
    circle: Disc
    label_ids: tuple[int, ...] = ()

    @classmethod
    def from_json(cls, stored: Sequence[float]) -> "Animal":
        """Read one of an audit's frozen animals, which is stored as x, y, r and its label ids."""
        circle = Disc(float(stored[0]), float(stored[1]), float(stored[2]))
        return cls(circle, frozen_labels(stored))

    def to_json(self) -> list[float]:
        return [*self.circle, *self.label_ids]


def frozen_labels(stored: Sequence[float]) -> tuple[int, ...]:
    return tuple(map(int, stored[3:]))


def circles_of(animals: Sequence[Animal]) -> Floats:
    """Return the circles, shaped (n, 3)."""
    return np.array([animal.circle for animal in animals], float).reshape(-1, 3)


def match_marks(marks: Sequence[Animal], found: Sequence[Animal]) -> Ints:
    """Return, for each mark, the index of the found animal that it marks, or -1."""
    return match_in_turns(circles_of(marks), circles_of(found), same_animal.AUDIT_MARK)


def outside_zones(
    zones: Sequence[t.Zone], width: int, height: int, animals: Iterable[Animal]
) -> list[Animal]:
    """Return the animals of an image of this size whose centres lie in no zone."""
    return [
        animal
        for animal in animals
        if not is_in_any(zones, animal.circle.x / width, animal.circle.y / height)
    ]
