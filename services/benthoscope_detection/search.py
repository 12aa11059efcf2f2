"""Search an image of any size tile by tile, given the detector as a callable."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.geometry.circles import as_array, suppress
from benthoscope.geometry.outlines import detected_shape
from benthoscope.geometry.same_animal import REPEATED_FINDING
from benthoscope.geometry.shapes import Shape
from benthoscope.geometry.tiles import Span, tiles
from benthoscope.images.resample import Rescaled, pad_to_multiple
from benthoscope.models.detector_folder import FirstLook

# Maps a tile to its boxes (left, top, right, bottom), scores, classes and masks.
DetectInTile = Callable[[Pixels], Mapping[str, Floats]]

TILE_SIZE = 1280
_ALIGN = 32
# Two tiles may each place an animal on the other's side of their seam, so both look across it.
_SEAM_SLACK_PX = 24
# How far from a place of the first look its animal is sought.
_PLACE_REACH_PX = 32


@dataclass(frozen=True)
class Candidate:
    x: float
    y: float
    r: float
    score: float
    class_index: int
    outline: Floats  # (n, 2)
    shape: Shape = Shape.CIRCLE


class Look(NamedTuple):
    """The detector with the threshold of a first look, and the zoom at which it takes that."""

    detect: DetectInTile
    zoom: float


def search(
    pixels: Pixels,
    detect: DetectInTile,
    scales: Sequence[float],
    max_radius_px: float,
    shapes: Sequence[Shape] = (Shape.CIRCLE,),
    first_look: Look | None = None,
) -> list[Candidate]:
    """Return the candidates, best first.

    `shapes` has the shape of each class. Each further scale adds only the animals that are too
    large for the one before. With a `first_look`, the first scale is searched only around what
    that finds.
    """
    height, width = pixels.shape[:2]
    found: list[Candidate] = []
    smallest = 0.0
    # A tile's margin holds the largest animal that the network finds at one scale.
    margin = min(math.ceil(max_radius_px / _ALIGN) * _ALIGN, TILE_SIZE // 4)
    for scale in scales:
        image = Rescaled(pixels, scale)
        places = tiles(image.height, image.width, TILE_SIZE, margin, _ALIGN)
        if first_look and scale == scales[0]:
            zoom, boxes = scale * first_look.zoom, [Shape.RECTANGLE] * len(shapes)
            seen = search(pixels, first_look.detect, [zoom], max_radius_px, boxes)
            around = _tiles_around(as_array(seen)[:, :2] * scale, image, margin)
            if len(around) * FirstLook.PIXELS_A_PLACE < image.height * image.width:
                places = around
        found += [
            candidate
            for candidate in _search_tiles(image, places, detect, scale, shapes)
            if candidate.r >= smallest and 0 <= candidate.x <= width and 0 <= candidate.y <= height
        ]
        smallest = 0.8 * max_radius_px / scale
    scores = np.array([candidate.score for candidate in found])
    return [found[index] for index in suppress(as_array(found), scores, REPEATED_FINDING)]


def _tiles_around(centres: Floats, image: Rescaled, margin: int) -> list[tuple[Span, Span]]:
    def span(at: int, length: int) -> Span:
        start, stop = at - _PLACE_REACH_PX, at + _PLACE_REACH_PX
        return Span(max(start - margin, 0), min(stop + margin, length), start, stop)

    return [(span(y, image.height), span(x, image.width)) for x, y in centres.astype(int).tolist()]


def _search_tiles(
    image: Rescaled,
    places: Sequence[tuple[Span, Span]],
    detect: DetectInTile,
    scale: float,
    shapes: Sequence[Shape],
) -> Iterator[Candidate]:
    height, width = image.height, image.width
    for rows, columns in places:
        outputs = detect(pad_to_multiple(image.window(rows.window, columns.window), _ALIGN))
        boxes = outputs["boxes"] + (columns.start, rows.start) * 2
        for box, score, class_index, mask in zip(
            boxes, outputs["scores"], outputs["classes"], outputs["masks"], strict=True
        ):
            shape = shapes[int(class_index)]
            x, y, r, outline = detected_shape(mask, box, shape)
            # The padding shows the mirror image of an animal near the edge.
            is_mirrored = ((width, height) - box[:2] < (box[2:] - box[:2]) / 4).any()
            if _owns(columns, x) and _owns(rows, y) and not is_mirrored:
                # An animal cut by the image's edge may be centred just outside it.
                x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
                circle = x / scale, y / scale, r / scale
                if shape == Shape.POLYGON:
                    outline = outline.clip(0, (width, height))
                    shape = shape if len(np.unique(outline, axis=0)) >= 3 else Shape.CIRCLE
                yield Candidate(*circle, float(score), int(class_index), outline / scale, shape)


def _owns(span: Span, position: float) -> bool:
    return span.core_start - _SEAM_SLACK_PX <= position < span.core_stop + _SEAM_SLACK_PX
