"""How well a ranked list of circles finds the true objects."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, distances, match_greedily, shared_size
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import folded

PAPER_PRECISION = 0.303


@dataclass(frozen=True)
class Figures:
    recall: float
    precision: float
    f2: float
    average_precision: float
    recall_at_paper_precision: float


@dataclass(frozen=True)
class Evaluation:
    objects: int
    circles: int
    one_to_one: Figures
    # MAIA's rule: an object in any circle is found, and a circle that holds any object is right.
    paper_rule: Figures
    # The share of the one-to-one hits that have their object's label. None without any hit.
    label_accuracy: float | None
    # For each true label, the share of its objects that are hit, and hit with that label.
    recall_by_label: dict[str, float]
    named_by_label: dict[str, float]


def evaluate(circles: Sequence[Mark], truth: Mapping[str, Sequence[Mark]]) -> Evaluation:
    """Score the circles against the truth. Those on images that it does not list are left out."""
    total = sum(map(len, truth.values()))
    if not total:
        raise InvalidInputError("The truth holds no objects")
    listed = (circle for circle in circles if circle.filename in truth)
    ranked = sorted(listed, key=lambda circle: -1 if circle.score is None else -circle.score)
    ranks_by_image = defaultdict(list)
    for rank, circle in enumerate(ranked):
        ranks_by_image[circle.filename].append(rank)

    hits, holds = np.zeros((2, len(ranked)), dtype=bool)
    first_holds = np.zeros(len(ranked), dtype=np.intp)
    hit, named = Counter[str](), Counter[str]()
    for filename, ranks in ranks_by_image.items():
        found, objects = _circles([ranked[rank] for rank in ranks]), _circles(truth[filename])
        matches = match_greedily(found, objects)
        hits[ranks] = matches >= 0
        for rank, index in zip(ranks, matches.tolist(), strict=True):
            if index >= 0:
                label = truth[filename][index].label
                hit[label] += 1
                named[label] += folded(label) == folded(ranked[rank].label)
        inside = distances(found, objects) <= shared_size(found[:, 2:], objects[:, 2])
        holds[ranks] = inside.any(axis=1)
        first_holds[ranks] = np.bincount(
            inside.argmax(axis=0)[inside.any(axis=0)], minlength=len(ranks)
        )
    strict = ranked_figures(hits, hits.astype(np.intp), total)
    counts = Counter(mark.label for marks in truth.values() for mark in marks)
    return Evaluation(
        objects=total,
        circles=len(ranked),
        one_to_one=strict,
        paper_rule=ranked_figures(holds, first_holds, total),
        label_accuracy=named.total() / hit.total() if hit else None,
        recall_by_label={label: hit[label] / count for label, count in counts.items()},
        named_by_label={label: named[label] / count for label, count in counts.items()},
    )


def _circles(marks: Sequence[Mark]) -> Floats:
    """Return the marks' circles. A point has no size, so its radius is NaN."""
    circles = as_array(marks)
    circles[[mark.shape == Shape.POINT for mark in marks], 2] = np.nan
    return circles


def ranked_figures(right: Bools, newly_found: Ints, total: int) -> Figures:
    """Return the figures of a ranked list.

    The arrays say for each circle, best first, whether it is right, and how many of the `total`
    objects it is the first to find.
    """
    if not right.any():
        return Figures(0.0, 0.0, 0.0, 0.0, 0.0)
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    recall = np.cumsum(newly_found) / total
    return Figures(
        recall=float(recall[-1]),
        precision=float(precision[-1]),
        f2=float(5 * precision[-1] * recall[-1] / (4 * precision[-1] + recall[-1])),
        average_precision=float(precision @ newly_found / total),
        recall_at_paper_precision=float(recall[precision >= PAPER_PRECISION].max(initial=0)),
    )
