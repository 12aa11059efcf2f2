"""Chooses how far a survey's images can be shrunk for the search, on held-out images."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from benthoscope.arrays import Bools, Floats, Pixels
from benthoscope.evaluation.metrics import ranked_figures
from benthoscope.geometry.circles import match_greedily
from benthoscope.images.resample import pad_to_multiple, shrink
from benthoscope_training.detectors.calibration.threshold import Detect
from benthoscope_training.detectors.samples import Window

MOST_WINDOWS = 80
# The loss of average precision that is accepted for a faster search.
_TOLERANCE = 0.015
_FEWEST_IMAGES, _DRAWS = 5, 100
# An animal on the edge of a window may be found just outside it.
_RIM_PX = 8

# The scores of an image's detections, whether each is a hit, and the number of its animals.
Outcome = tuple[Floats, Bools, int]


def shrunk(detect: Detect, factor: float) -> Detect:
    """Return a detector that works on a shrunk copy, and answers in the pixels it was given."""

    def detect_shrunk(pixels: Pixels) -> Mapping[str, Floats]:
        found = detect(pad_to_multiple(shrink(pixels, factor), 32))
        return {**found, "boxes": found["boxes"] / factor}

    return detect_shrunk


def safe_shrinking(
    held_out: Sequence[tuple[Window, Pixels]], detect: Detect, factors: Sequence[float]
) -> float:
    """Return the last of the falling `factors` that loses next to nothing, or 1.

    The loss must be within the tolerance by a margin of its own standard error. A survey with few
    held-out animals therefore keeps its scale.
    """
    if not factors or len({window.image for window, _ in held_out}) < _FEWEST_IMAGES:
        return 1.0
    unshrunk, chosen = _precisions(held_out, shrunk(detect, 1)), 1.0
    for factor in factors:
        losses = unshrunk - _precisions(held_out, shrunk(detect, factor))
        if losses.mean() + losses.std() > _TOLERANCE:
            break
        chosen = factor
    return chosen


def average_precision(held_out: Sequence[tuple[Window, Pixels]], detect: Detect) -> float | None:
    """Return the average precision on the windows, if they come from enough images."""
    if len({window.image for window, _ in held_out}) < _FEWEST_IMAGES:
        return None
    return float(_precisions(held_out, shrunk(detect, 1)).mean())


def _precisions(held_out: Sequence[tuple[Window, Pixels]], detect: Detect) -> Floats:
    """Return the average precision on each of a fixed set of bootstrap samples of the images."""
    by_image = defaultdict(list)
    for window, pixels in held_out:
        by_image[window.image].append(_outcome(window, pixels, detect))
    images, precisions = list(by_image.values()), []
    for drawn in np.random.default_rng(0).integers(len(images), size=(_DRAWS, len(images))):
        scores, hits, counts = zip(
            *(each for index in drawn for each in images[index]), strict=True
        )
        ranked = np.concatenate(hits)[np.argsort(-np.concatenate(scores))]
        figures = ranked_figures(ranked, ranked.astype(np.intp), max(sum(counts), 1))
        precisions.append(figures.average_precision)
    return np.array(precisions)


def _outcome(window: Window, pixels: Pixels, detect: Detect) -> Outcome:
    def is_inside(circles: Floats) -> Bools:
        places, size = circles[:, :2], np.array(pixels.shape[1::-1])
        inside: Bools = ((places > _RIM_PX) & (places < size - _RIM_PX)).all(axis=1)
        return inside

    found, marks = detect(pixels), window.marks
    starts, ends = found["boxes"][:, :2], found["boxes"][:, 2:]
    circles = np.column_stack([(starts + ends) / 2, (ends - starts).max(axis=1) / 2])
    matches, is_counted = match_greedily(circles, marks.accepted), is_inside(marks.accepted)
    hits = matches >= 0
    is_judged = is_inside(circles) & (match_greedily(circles, marks.undecided) < 0)
    is_judged[hits] = is_counted[matches[hits]]
    return found["scores"][is_judged], hits[is_judged], int(is_counted.sum())
