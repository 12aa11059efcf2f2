"""COCO's average precision of boxes, as pycocotools computes it for objects of all sizes."""

from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints

# COCO looks at so many finds of a label in an image.
MOST_FINDS = 100
_OVERLAPS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)


class Boxes(NamedTuple):
    images: Ints  # in ascending order
    edges: Floats  # (n, 4): left, top, right, bottom


class CocoPrecision(NamedTuple):
    mean: float  # over the overlaps from 0.5 to 0.95
    at_half: float


def coco_precision(found: Boxes, scores: Floats, truth: Boxes) -> CocoPrecision | None:
    """Score one label's boxes. Return None if an image has more animals than COCO could find."""
    if np.bincount(truth.images).max() > MOST_FINDS:
        return None
    order = np.lexsort((-scores, found.images))
    order = order[np.arange(len(order)) - np.searchsorted(found.images, found.images) < MOST_FINDS]
    images, edges = found.images[order], found.edges[order]
    is_right = np.zeros((len(order), len(_OVERLAPS)), bool)
    for image in np.intersect1d(images, truth.images):
        own, true = (slice(*np.searchsorted(i, [image, image + 1])) for i in (images, truth.images))
        is_right[own] = _matches(_overlaps(edges[own], truth.edges[true]))
    right = is_right[np.argsort(-scores[order], kind="stable")].cumsum(axis=0).T
    precisions = right / np.arange(1, len(order) + 1)
    best_from_here = np.maximum.accumulate(precisions[:, ::-1], axis=1)[:, ::-1]
    means = [
        np.append(best, 0)[np.searchsorted(hits / len(truth.images), _RECALLS)].mean()
        for hits, best in zip(right, best_from_here, strict=True)
    ]
    return CocoPrecision(float(np.mean(means)), float(means[0]))


def _overlaps(a: Floats, b: Floats) -> Floats:
    """Return the intersection over the union of each pair."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=2)
    own, other = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (a, b))
    overlaps: Floats = shared / np.maximum(own[:, None] + other - shared, 1e-9)
    return overlaps


def _matches(overlaps: Floats) -> Bools:
    """Let each find, best first, take the free animal that it overlaps most, at each threshold."""
    is_right = np.zeros((len(overlaps), len(_OVERLAPS)), bool)
    is_free = np.ones((len(_OVERLAPS), overlaps.shape[1]), bool)
    # Of two animals that it overlaps equally, pycocotools gives a find the later.
    overlaps = overlaps[:, ::-1]
    for index in np.flatnonzero(overlaps.max(axis=1) >= _OVERLAPS[0]):
        offered = is_free * overlaps[index]
        is_right[index] = hits = offered.max(axis=1) >= _OVERLAPS
        is_free[hits, offered.argmax(axis=1)[hits]] = False
    return is_right
