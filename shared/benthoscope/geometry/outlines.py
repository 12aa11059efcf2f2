"""From a detector's masks to polygons."""

import cv2
import numpy as np

from benthoscope.arrays import Floats
from benthoscope.geometry.shapes import Geometry, Shape

_OUTLINE_GRID = 112


def mask_outline(mask: Floats, box: Floats) -> Floats:
    """Return the polygon around the largest connected part of a mask stretched over `box`."""
    fine = cv2.resize(mask, (_OUTLINE_GRID, _OUTLINE_GRID))
    # A hesitant mask still has a shape; dropping it would lose the detection.
    inside = (fine >= min(0.5, float(fine.max()) / 2)).astype(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.5, closed=True)[:, 0]
    outline: Floats = box[:2] + (polygon + 0.5) / _OUTLINE_GRID * (box[2:] - box[:2])
    return outline.astype(np.float32)


def detected_shape(mask: Floats, box: Floats, shape: Shape) -> tuple[float, float, float, Floats]:
    """Return the circle and the outline of a detection that is a box, a polygon or a circle."""
    is_box = shape == Shape.RECTANGLE
    outline = Geometry.of_box(*box.tolist()).vertices if is_box else mask_outline(mask, box)
    if shape == Shape.CIRCLE:
        (x, y), r = cv2.minEnclosingCircle(outline)
    else:
        low, high = outline.min(axis=0), outline.max(axis=0)
        (x, y), r = ((low + high) / 2).tolist(), float(max(high - low) / 2)
    return x, y, r, outline
