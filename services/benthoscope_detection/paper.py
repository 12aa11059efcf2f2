"""The search as published: at full size, with a candidate for each connected part of the masks."""

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.geometry.outlines import mask_outline
from benthoscope.geometry.tiles import tiles
from benthoscope.images.resample import Rescaled, pad_to_multiple
from benthoscope_detection.search import Candidate, DetectInTile

# The paper passes whole images. A larger one than this is cut up, to bound memory.
_TILE_SIZE, _MARGIN, _ALIGN = 1536, 192, 64


def search_as_published(pixels: Pixels, detect: DetectInTile, zoom: float) -> list[Candidate]:
    """Return the candidates, best first. Each has the score and class of its best mask."""
    image = Rescaled(pixels, zoom)
    masks: list[tuple[float, int, Floats]] = []
    for rows, columns in tiles(image.height, image.width, _TILE_SIZE, _MARGIN, _ALIGN):
        outputs = detect(pad_to_multiple(image.window(rows.window, columns.window), _ALIGN))
        boxes = (outputs["boxes"] + (columns.start, rows.start) * 2) / zoom
        outlines = map(mask_outline, outputs["masks"], boxes)
        masks += zip(outputs["scores"], outputs["classes"], outlines, strict=True)
    masks.sort(key=lambda mask: mask[0])
    # Each pixel holds the number of its best mask, from 1.
    best = np.zeros(pixels.shape[:2], np.int32)
    for number, (_, _, outline) in enumerate(masks, start=1):
        cv2.fillPoly(best, [outline.astype(np.int32)], (number,))

    _, parts, stats, _ = cv2.connectedComponentsWithStats((best > 0).astype(np.uint8))
    found = []
    for part, (left, top, width, height, _) in enumerate(stats[1:], start=1):
        window = np.s_[top : top + height, left : left + width]
        inside = parts[window] == part
        score, class_index, _ = masks[best[window][inside].max() - 1]
        (contour,), _ = cv2.findContours(
            inside.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        outline = (contour[:, 0] + (left + 0.5, top + 0.5)).astype(np.float32)
        (x, y), r = cv2.minEnclosingCircle(outline)
        found.append(Candidate(x, y, r + 0.5, float(score), int(class_index), outline))
    return sorted(found, key=lambda candidate: -candidate.score)
