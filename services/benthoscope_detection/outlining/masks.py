"""Choosing among the segmenter's masks, judging one, and tracing it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Ints, Pixels
from benthoscope.geometry.shapes import Box
from benthoscope.models.segmenter import CROP_PX, MASK_STRIDE

# At 0, the masks of small crops are a little smaller than people draw them.
_INSIDE = -0.5
_SURE = 4.0
# What counts in a vote beside a mask's quality, and how much the vote favours the best.
_UNGUIDED_BONUS, _EDGE_WEIGHT, _SIZE_WEIGHT, _TEMPERATURE = 0.1, 0.1, 0.8, 0.15
_TOLERANCE_PX = 1.3
_LEAST_AREA_PX = 16


class Mask(NamedTuple):
    """Its places and lengths are in the pixels that the segmenter sees."""

    logits: Floats
    score: float  # the IoU that the segmenter expects of it

    @property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect((self.logits > 0).astype(np.uint8))
        return Box(*(MASK_STRIDE * at for at in (left, top, left + width, top + height)))

    @property
    def quality(self) -> float:
        """The score, lowered by the share of the mask that hangs on the threshold."""
        return self.score * int((self.logits > 1).sum()) / max(int((self.logits > -1).sum()), 1)

    @property
    def inside(self) -> Bools:
        return self.logits > _INSIDE

    def covers(self, places: Floats) -> Bools:
        return self.inside[_cells(places)]

    def overlap(self, other: "Mask") -> float:
        """Return the IoU of the two."""
        either = int((self.inside | other.inside).sum())
        return int((self.inside & other.inside).sum()) / max(either, 1)

    def amended(self, other: "Mask", places: Floats) -> "Mask":
        """Return it with those connected differences from `other` in which a place lies."""
        differs = (self.inside != other.inside).astype(np.uint8)
        _, numbers = cv2.connectedComponents(differs, connectivity=4)
        is_meant = np.isin(numbers, numbers[_cells(places)]) & differs
        is_taken = cv2.dilate(is_meant, np.ones((3, 3), np.uint8)) > 0
        return Mask(np.where(is_taken, other.logits, self.logits), other.score)


def _cells(places: Floats) -> tuple[Ints, Ints]:
    """Return the rows and columns of a mask in which these places lie."""
    columns, rows = places.astype(int).clip(0, CROP_PX - 1).T // MASK_STRIDE
    return rows, columns


def blend(masks: Sequence[Mask]) -> Mask:
    logits = np.mean([mask.logits for mask in masks], axis=0)
    return Mask(logits, float(np.mean([mask.score for mask in masks])))


def vote(unguided: Sequence[Mask], guided: Sequence[Mask], pixels: Pixels, radius: float) -> Mask:
    """Return a mean in which good masks count most, with a clear edge and of about this size.

    The segmenter thinks better of masks that were `guided` by a box, even by a wrong guess.
    """
    masks = [*unguided, *guided]
    radii = np.array([max(box.width, box.height, 1) / 2 for box in (mask.box for mask in masks)])
    merits = np.array([mask.quality for mask in masks])
    merits[: len(unguided)] += _UNGUIDED_BONUS
    merits += _EDGE_WEIGHT * np.log1p(edge_contrasts(pixels, masks))
    merits -= _SIZE_WEIGHT * np.log(radii / radius) ** 2
    weights = np.exp((merits - merits.max()) / _TEMPERATURE)
    weights /= weights.sum()
    logits = np.tensordot(weights, [mask.logits.clip(-_SURE, _SURE) for mask in masks], 1)
    return Mask(logits.astype(np.float32), float(weights @ [mask.score for mask in masks]))


def parts_of(mask: Mask, within: Box, clicks: Floats, with_largest: bool) -> list[Floats]:
    """Return the vertices around the connected parts that were clicked, or else the largest.

    Holes are filled, and what lies beyond `within` is cut off.
    """
    left, top, right, bottom = map(round, within.cut_to(CROP_PX, CROP_PX))
    inside = np.zeros((CROP_PX, CROP_PX), np.uint8)
    logits = cv2.resize(mask.logits, (CROP_PX, CROP_PX))
    inside[top:bottom, left:right] = logits[top:bottom, left:right] > _INSIDE
    # A contour runs through the centres of pixels. At twice the size, it gives their corners.
    doubled = inside.repeat(2, axis=0).repeat(2, axis=1)
    found, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contours = sorted(((each + 1) // 2 for each in found), key=cv2.contourArea, reverse=True)
    contours = [each for each in contours if cv2.contourArea(each) >= _LEAST_AREA_PX]
    is_kept = [
        any(cv2.pointPolygonTest(each, (x, y), False) >= 0 for x, y in clicks.tolist())
        for each in contours
    ]
    if contours and (with_largest or not any(is_kept)):
        is_kept[0] = True
    kept = (each for each, keep in zip(contours, is_kept, strict=True) if keep)
    parts = (cv2.approxPolyDP(each, _TOLERANCE_PX, closed=True)[:, 0] for each in kept)
    return [part.astype(float) for part in parts if len(part) >= 3]


def edge_contrasts(pixels: Pixels, masks: Sequence[Mask]) -> list[float]:
    """Return the median step across each mask's edge, in levels of the colour that changes most."""
    colours = cv2.resize(pixels, masks[0].logits.shape, interpolation=cv2.INTER_AREA)

    def contrast(inside: Bools) -> float:
        edge = inside & (cv2.erode(inside.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0)
        if not edge.any():
            return 0
        means = []
        for side in (inside, ~inside):
            weighted = np.dstack([colours * side[..., None], side]).astype(np.float32)
            sums = cv2.GaussianBlur(weighted, (0, 0), 1)[edge]
            means.append(sums[:, :3] / sums[:, 3:])
        return float(np.median(abs(means[0] - means[1]).max(axis=1)))

    return [contrast(mask.logits > 0) for mask in masks]
