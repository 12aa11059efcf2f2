"""Recall, precision and average precision of judged finds, in every resample of the images."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.evaluation.resampling import Resampled, ratio

_CURVE_POINTS = 60
_NUMBERS_AT_ONCE = 2_000_000


class Outcomes(NamedTuple):
    """The finds of one label that are right or wrong. All but `animals` have an entry for each."""

    blocks: Ints
    scores: Floats
    is_right: Bools
    is_kept: Bools  # at the model's threshold
    animals: Ints  # how many each block holds


class CurvePoint(NamedTuple):
    score: float | None  # None in a mean, whose labels reach one recall at different scores
    recall: float
    precision: float


@dataclass(frozen=True)
class Performance:
    """The counts, recall, precision and F1 are at the model's threshold."""

    animals: int
    right: int
    wrong: int
    recall: Resampled
    precision: Resampled | None  # None without a find
    f1: Resampled
    average_precision: Resampled | None  # None without scores
    curve: list[CurvePoint] = field(default_factory=list)


def performance_of(
    outcomes: Outcomes, weights: Floats, has_scores: bool, amounts: Floats | None = None
) -> Performance:
    """Measure the finds of a label that has animals. `weights` are from `block_weights`.

    `amounts` says how much each wrong find counts, if not once.
    """
    blocks, _, is_right, is_kept, in_blocks = outcomes
    amounts = np.ones(len(blocks)) if amounts is None else amounts
    animals, holding = in_blocks @ weights, np.count_nonzero(in_blocks)
    kept = np.bincount(blocks[is_kept], amounts[is_kept], len(weights)) @ weights
    right = np.bincount(blocks[is_kept & is_right], minlength=len(weights)) @ weights

    def share(above: Floats, below: Floats) -> Resampled:
        return Resampled.of(ratio(above, below), int(holding), below[0])

    areas, curve = _areas(outcomes, amounts, weights) if has_scores else (None, [])
    return Performance(
        animals=round(animals[0]),
        right=round(right[0]),
        wrong=round(kept[0] - right[0]),
        recall=share(right, animals),
        precision=share(right, kept) if kept[0] else None,
        f1=share(right, (animals + kept) / 2),
        average_precision=None if areas is None else share(areas, animals),
        curve=curve,
    )


def with_strays(
    outcomes: Outcomes, strays: Sequence[Outcomes], share: float, weights: Floats, has_scores: bool
) -> Performance:
    """Measure a label that also bears this share of the wrong finds of labels without animals."""
    blocks, scores, is_right, is_kept, _ = map(np.concatenate, zip(outcomes, *strays, strict=True))
    amounts = np.where(np.arange(len(blocks)) < len(outcomes.blocks), 1, share)
    joined = Outcomes(blocks, scores, is_right, is_kept, outcomes.animals)
    measured = performance_of(joined, weights, has_scores, amounts)
    return measured if outcomes.is_kept.any() else replace(measured, precision=None)


def mean_performance(labels: Sequence[Performance], blocks: int) -> Performance:
    """Return the means in which each label counts the same, and the sums of the counts."""
    precisions = [each.precision for each in labels if each.precision]
    areas = [each.average_precision for each in labels if each.average_precision]
    return Performance(
        animals=sum(each.animals for each in labels),
        right=sum(each.right for each in labels),
        wrong=sum(each.wrong for each in labels),
        recall=Resampled.mean([each.recall for each in labels], blocks),
        precision=Resampled.mean(precisions, blocks) if precisions else None,
        f1=Resampled.mean([each.f1 for each in labels], blocks),
        average_precision=Resampled.mean(areas, blocks) if areas else None,
        curve=_mean_curve([each.curve for each in labels]),
    )


def _mean_curve(curves: Sequence[list[CurvePoint]]) -> list[CurvePoint]:
    """Return the mean precision at each recall. A label that does not get so far has 0 there."""
    recalls = np.unique([point.recall for curve in curves for point in curve])
    if not len(recalls):
        return []
    recalls = recalls[_shown_of(len(recalls))]
    precisions = np.zeros(len(recalls))
    for curve in curves:
        reached = np.searchsorted([point.recall for point in curve], recalls)
        precisions += np.array([*(point.precision for point in curve), 0])[reached] / len(curves)
    return [CurvePoint(None, *at) for at in np.column_stack([recalls, precisions]).tolist()]


def _shown_of(points: int) -> Ints:
    return np.unique(np.linspace(0, points - 1, _CURVE_POINTS).round().astype(int))


def _areas(outcomes: Outcomes, amounts: Floats, weights: Floats) -> tuple[Floats, list[CurvePoint]]:
    """Return the sum of the precision at each right find in every resample, and the curve.

    Finds with equal scores are taken together, so that their order in a file does not matter.
    """
    negated = np.unique(-outcomes.scores[outcomes.is_right])
    if not len(negated):
        return np.zeros(weights.shape[1]), []
    steps = np.searchsorted(negated, -outcomes.scores)

    def counts(chosen: Bools) -> "scipy.sparse.csr_array":
        cells = steps[chosen], outcomes.blocks[chosen]
        return scipy.sparse.csr_array((amounts[chosen], cells), (len(negated), len(weights)))

    finds, hits = counts(steps < len(negated)), counts(outcomes.is_right)
    areas = []
    for some in np.array_split(weights, 1 + len(negated) * weights.shape[1] // _NUMBERS_AT_ONCE, 1):
        new = hits @ some
        areas.append((new * new.cumsum(0) / np.maximum((finds @ some).cumsum(0), 1)).sum(0))
    right, found = hits.sum(axis=1).cumsum(), finds.sum(axis=1).cumsum()
    points = np.column_stack([-negated, right / outcomes.animals.sum(), right / found])
    return np.concatenate(areas), [*map(CurvePoint._make, points[_shown_of(len(points))].tolist())]
