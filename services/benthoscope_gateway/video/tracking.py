"""Linking the boxes of consecutive video frames into tracks."""

import numpy as np

from benthoscope.arrays import Floats, Ints

# After a longer gap, a moving camera may have another animal in the same place.
MAX_GAP_S = 1.0
# A box with another label must overlap more. It may still link, since a classifier can waver.
_MIN_OVERLAP, _MIN_OVERLAP_OF_OTHERS = 0.3, 0.6
# Below this share of a track's best score its animal has gone, and the next is another one.
_FADED = 0.4


def link(seconds: Floats, boxes: Floats, labels: Ints, scores: Floats) -> Ints:
    """Return, for each box (left, top, right, bottom), the index of the first box of its track.

    A box continues a track if it overlaps that track's latest box. The best overlaps go first.
    """
    tracks, ends = np.arange(len(boxes)), np.empty(0, np.intp)
    best = scores.astype(float)
    if not len(boxes):
        return tracks
    order = np.argsort(seconds, kind="stable")
    for frame in np.split(order, np.flatnonzero(np.diff(seconds[order])) + 1):
        # A frame's time may be half a frame off the interval.
        ends = ends[seconds[frame[0]] - seconds[ends] <= 1.05 * MAX_GAP_S]
        overlaps = _iou(boxes[frame], boxes[ends])
        overlaps *= (labels[frame, None] == labels[ends]) | (overlaps >= _MIN_OVERLAP_OF_OTHERS)
        overlaps *= scores[frame, None] >= _FADED * best[ends]
        continued = []
        while overlaps.size and overlaps.max() >= _MIN_OVERLAP:
            new, old = np.unravel_index(overlaps.argmax(), overlaps.shape)
            tracks[frame[new]] = tracks[ends[old]]
            best[frame[new]] = max(best[frame[new]], best[ends[old]])
            continued.append(old)
            overlaps[new], overlaps[:, old] = 0, 0
        ends = np.concatenate([np.delete(ends, np.array(continued, np.intp)), frame])
    return tracks


def _iou(a: Floats, b: Floats) -> Floats:
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    area_a, area_b = ((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (a, b))
    return np.asarray(shared / (area_a[:, None] + area_b - shared))
