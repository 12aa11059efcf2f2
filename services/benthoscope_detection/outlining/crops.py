"""Which square of an image the segmenter is shown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.geometry.shapes import Box
from benthoscope.models.segmenter import CROP_PX

# An image's height and width.
Size = tuple[int, int]

_MIN_SIDE_PX = 48
# The share of a crop's side that stays free around an animal.
_MARGIN = 0.08


class Crop(NamedTuple):
    """A square in pixels of the image. It leaves the image only where that is narrower."""

    left: int
    top: int
    side: int

    @classmethod
    def around(cls, box: Box, side: float, size: Size) -> "Crop":
        side = min(max(math.ceil(side), _MIN_SIDE_PX), max(size))
        left, top = (
            max(min(round((start + end - side) / 2), length - side), 0)
            for start, end, length in (
                (box.left, box.right, size[1]),
                (box.top, box.bottom, size[0]),
            )
        )
        return cls(left, top, side)

    @property
    def middle(self) -> tuple[float, float]:
        return self.left + self.side / 2, self.top + self.side / 2

    @property
    def zoom(self) -> float:
        return CROP_PX / self.side

    def inward(self, points: Sequence[Sequence[float]] | Floats) -> Floats:
        """Return points of the image in the pixels that the segmenter sees."""
        moved: Floats = (np.reshape(points, (-1, 2)) - (self.left, self.top)) * self.zoom
        return moved

    def outward(self, points: Floats) -> Floats:
        moved: Floats = points / self.zoom + (self.left, self.top)
        return moved

    def holds(self, box: Box, size: Size, margin: float = _MARGIN) -> bool:
        """Return whether the box is clear of those edges that are not the image's own."""
        room = margin * self.side
        needed = Box(box.left - room, box.top - room, box.right + room, box.bottom + room)
        left, top, right, bottom = needed.cut_to(size[1], size[0])
        reach = max(right - self.left, bottom - self.top)
        return left >= self.left and top >= self.top and reach <= self.side


class Framing(NamedTuple):
    """Where an animal is thought to be, and the sides of the crops that show it well."""

    box: Box
    least: float
    best: float
    most: float

    @classmethod
    def of(cls, box: Box, multiples: tuple[float, float, float]) -> "Framing":
        """The sides are given as multiples of the animal's length."""
        length = max(box.width, box.height)
        return cls(box, *(max(length * multiple, _MIN_SIDE_PX) for multiple in multiples))

    def crop(self, size: Size) -> Crop:
        return Crop.around(self.box, self.best, size)


def shared_crops(framings: Sequence[Framing], size: Size) -> list[Crop]:
    """Return a crop for each animal. Neighbours get the same one if it shows them all well."""
    crops: dict[int, Crop] = {}
    waiting = sorted(range(len(framings)), key=lambda index: -framings[index].least)
    while waiting:
        first = framings[waiting[0]]
        members, crop = [waiting[0]], first.crop(size)
        for index in sorted(waiting[1:], key=lambda i: math.dist(framings[i].box, first.box)):
            if joint := _joint_crop([framings[i] for i in (*members, index)], size):
                members, crop = [*members, index], joint
        crops |= dict.fromkeys(members, crop)
        waiting = [index for index in waiting if index not in crops]
    return [crops[index] for index in range(len(framings))]


def _joint_crop(framings: Sequence[Framing], size: Size) -> Crop | None:
    both = union([framing.box for framing in framings])
    needed = max(both.width, both.height) / (1 - 2 * _MARGIN) + 2
    side = max(needed, min(f.best for f in framings), *(f.least for f in framings))
    crop = Crop.around(both, side, size)
    return crop if crop.side <= min(f.most for f in framings) and crop.holds(both, size) else None


def union(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def square(x: float, y: float, half: float) -> Box:
    return Box(x - half, y - half, x + half, y + half)
