"""Grad-CAM++ (Chattopadhay et al. 2018), and box proposals from its maps."""

import cv2
import numpy as np

from benthoscope.arrays import Floats

_UPSAMPLING = 16
_THRESHOLD = 0.5
_MOST_BOXES = 10


def grad_cam_plus_plus(maps: Floats, gradients: Floats) -> Floats:
    """Return the saliency map, from feature maps and a class score's gradients by them.

    Both are (rows, columns, channels).
    """
    # Where g > 0, alpha = g² / (2g² + sum(A) g³) = 1 / (2 + sum(A) g). Elsewhere relu(g) is 0.
    rising = np.maximum(gradients, 0)
    weights = (rising / (2 + maps.sum(axis=(0, 1)) * rising)).sum(axis=(0, 1))
    saliency: Floats = np.maximum(maps @ weights, 0)
    return saliency


def smoothed(saliency: Floats) -> Floats:
    """Return the map enlarged, and scaled from 0 to 1. A flat map becomes all 0."""
    fine = cv2.resize(
        saliency.astype(np.float32),
        None,
        fx=_UPSAMPLING,
        fy=_UPSAMPLING,
        interpolation=cv2.INTER_CUBIC,
    )
    fine = np.maximum(fine - saliency.min(), 0)
    return np.asarray(fine / fine.max() if saliency.max() > saliency.min() else 0 * fine)


def boxes_of(heat: Floats) -> tuple[Floats, Floats]:
    """Return the boxes of the map's hot spots and their peaks, best first.

    A box is left, top, right and bottom, in shares of the map.
    """
    # Opening parts two animals that a thin bridge joins.
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_UPSAMPLING // 2 + 1,) * 2)
    mask = cv2.morphologyEx((heat >= _THRESHOLD).astype(np.uint8), cv2.MORPH_OPEN, element)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
    peaks = np.array([heat[parts == part].max() for part in range(1, count)])
    best = np.argsort(-peaks, kind="stable")[:_MOST_BOXES]
    corners, sizes = stats[1:][best, :2], stats[1:][best, 2:4]
    return np.hstack([corners, corners + sizes]) / np.tile(heat.shape[::-1], 2), peaks[best]
