"""Cross-validation: how well a head classifies examples whose images it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.evaluation.confidence import calibration_error
from benthoscope.evaluation.stretches import blocks_of, touching
from benthoscope.models.classifier_folder import Report

FOLDS = 5
# Many blocks spread each class over the folds. Long ones lose few images at their ends.
_BLOCKS, _BLOCK_IN_OVERLAPS = 5 * FOLDS, 6
# A fold that may learn from a smaller share of the examples says nothing about the whole.
_LEAST_LEARNT = 0.1


class Split(NamedTuple):
    is_learnt: Bools
    is_held_out: Bools


def splits_without_overlap(
    stretches: Ints, truth: Bools, rng: np.random.Generator
) -> list[Split] | None:
    """Return folds that learn from no image that may overlap a held-out one, if there are such."""
    firsts, lasts = np.sort(np.unique(stretches, axis=0), axis=0).T
    count = len(lasts)
    earlier_overlapped = np.mean(np.arange(count) - np.searchsorted(lasts, firsts))
    size = min(max(count / _BLOCKS, _BLOCK_IN_OVERLAPS * float(earlier_overlapped)), count / FOLDS)
    blocks = blocks_of(stretches, max(round(size), 1))
    splits = [
        Split(~touching(stretches, each.is_held_out), each.is_held_out)
        for each in splits_by_group([*map(str, blocks)], truth, rng)
    ]
    is_fair = all(
        each.is_learnt.mean() >= _LEAST_LEARNT and truth[each.is_learnt].any(axis=0).sum() > 1
        for each in splits
    )
    return splits if is_fair else None


def splits_by_group(groups: Sequence[str], truth: Bools, rng: np.random.Generator) -> list[Split]:
    folds = folds_of(groups, truth, rng)
    return [Split(folds != n, folds == n) for n in np.unique(folds)]


def folds_of(groups: Sequence[str], truth: Bools, rng: np.random.Generator) -> Ints:
    """Return each example's fold. Groups stay whole, and each class is spread over the folds."""
    _, group_of = np.unique(groups, return_inverse=True)
    shares = np.zeros((group_of.max() + 1, truth.shape[1]))
    np.add.at(shares, group_of, truth / truth.sum(axis=0))
    filled, fold_of = np.zeros((FOLDS, truth.shape[1])), np.zeros(len(shares), np.intp)
    for group in sorted(rng.permutation(len(shares)), key=lambda group: -shares[group].max()):
        fold_of[group] = np.argmin(filled @ shares[group] + 1e-6 * filled.sum(axis=1))
        filled[fold_of[group]] += shares[group]
    return fold_of[group_of]


def report_of(probabilities: Floats, truth: Bools, is_multiple: bool = False) -> Report:
    """Measure held-out probabilities against the truth.

    An example is right if one of its labels is among the best one, or the best three.
    Each of its n labels is recalled if it is among the best n, and with `is_multiple` also likelier
    than not. One that is not counts as mistaken for the best class that the example does not have.
    """
    order = np.argsort(-probabilities, axis=1, kind="stable")
    hits = np.take_along_axis(truth, order, axis=1)
    rows, labels = np.nonzero(truth)
    recalled = np.argsort(order, axis=1)[rows, labels] < truth.sum(axis=1)[rows]
    if is_multiple:
        recalled &= probabilities[rows, labels] > 0.5
    called = np.where(recalled, labels, order[rows, hits.argmin(axis=1)[rows]])
    recall = np.bincount(labels, recalled) / np.bincount(labels)
    cells = Counter(zip(labels.tolist(), called.tolist(), strict=True))
    return Report(
        top_1=round(float(hits[:, 0].mean()), 4),
        top_3=round(float(hits[:, :3].any(axis=1).mean()), 4),
        mean_recall=round(float(recall.mean()), 4),
        calibration_error=round(calibration_error(probabilities.max(axis=1), hits[:, 0]), 4),
        examples=np.bincount(labels).tolist(),
        recall=recall.round(4).tolist(),
        confusion=[(*cell, count) for cell, count in sorted(cells.items())],
    )
