"""An audit's unit is the part that its frame owns now, which changes when others are excluded."""

from collections.abc import Sequence
from typing import Any, Protocol

import shapely
from shapely.geometry.base import BaseGeometry

from benthoscope.ecology.estimation import weight_of_share
from benthoscope.ecology.parts import Outline, holds, shape_of
from benthoscope.geometry.shapes import Box
from benthoscope_gateway.ecology.animals import Animal, circles_of, match_marks

# Of a part. If more than this has been added to it since it was searched, it is searched again.
_MOST_UNSEARCHED = 0.05


class Owner(Protocol):
    """A frame, as it is stored or as the API shows it."""

    @property
    def is_counted(self) -> bool: ...
    @property
    def owned_share(self) -> float: ...
    @property
    def owned_outline(self) -> Outline | None: ...


def is_sampled(frame: Owner, tile: Box, is_tiled: bool) -> bool:
    """Return whether the sample is drawn from this unit."""
    if not frame.is_counted:
        return False
    return not (is_tiled and frame.owned_outline) or _part_in(frame, tile).area > 0


def weight_of(frame: Owner, tile: Box) -> float:
    """Return a unit's weight in the random order. One without a part may come to own any amount."""
    if not frame.owned_outline or not (area := _part_in(frame, tile).area):
        return 1
    return weight_of_share(area / shapely.box(*tile).area)


def has_grown(frame: Owner, tile: Box, searched: Outline | None) -> bool:
    """Return whether a unit now holds seabed that the auditor was not asked to search."""
    if not searched or searched == frame.owned_outline:
        return False
    part = _part_in(frame, tile)
    return bool((part - shape_of(searched)).area > _MOST_UNSEARCHED * part.area)


def _part_in(frame: Owner, tile: Box) -> BaseGeometry:
    whole = shapely.box(*tile)
    return whole if frame.owned_outline is None else whole & shape_of(frame.owned_outline)


def frozen_in(
    frame: Owner, frozen_share: float | None, found: Sequence[Any], elsewhere: Sequence[Any]
) -> tuple[list[Animal], list[Animal]]:
    """Return the stored animals that count in a unit, and those that count in other frames.

    If the part has changed since they were frozen, or an earlier release froze the whole image,
    their places decide.
    """
    own, others = [*map(Animal.from_json, found)], [*map(Animal.from_json, elsewhere)]
    if frozen_share == frame.owned_share:
        return own, others
    return split_by_part(frame, own + others)


def split_by_part(frame: Owner, animals: Sequence[Animal]) -> tuple[list[Animal], list[Animal]]:
    """Return the animals in the frame's part, and the others."""
    if frame.owned_outline is None:
        return [*animals], []
    sides = [*zip(animals, holds(frame.owned_outline, circles_of(animals)), strict=True)]
    return [a for a, is_in in sides if is_in], [a for a, is_in in sides if not is_in]


def counted_marks(
    frame: Owner, marks: Sequence[Animal], found: Sequence[Animal], elsewhere: Sequence[Animal]
) -> list[Animal]:
    """Return the marks that count in a unit.

    A mark on a known animal counts where that does. So one on the border counts once, on whichever
    side the auditor clicks, and so does a swimmer that passes through several parts.
    """
    if not marks or (frame.owned_outline is None and not elsewhere):
        return [*marks]
    matches = match_marks(marks, [*found, *elsewhere]).tolist()
    are_inside = holds(frame.owned_outline, circles_of(marks))
    return [
        mark
        for mark, index, is_inside in zip(marks, matches, are_inside, strict=True)
        if (is_inside if index < 0 else index < len(found))
    ]
