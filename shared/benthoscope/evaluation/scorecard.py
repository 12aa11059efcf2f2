"""All the figures of one model on one test set."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.evaluation.coco import CocoPrecision
from benthoscope.evaluation.curves import Performance, mean_performance, performance_of
from benthoscope.evaluation.judging import Judge
from benthoscope.evaluation.resampling import Resampled, ratio


class Line(NamedTuple):
    performance: Performance
    coco: CocoPrecision | None


@dataclass(frozen=True)
class Scorecard:
    any_animal: Line | None  # None for a model that only names
    labels: dict[int, Line]  # empty if the model names none of them
    mean: Line | None
    named_rightly: Resampled | None  # among the labelled animals that it has found


def scorecard_of(judge: Judge, weights: Floats) -> Scorecard:
    """Measure a model. `weights` are the `block_weights` of the truth's blocks."""

    def line(label: int | None) -> Line:
        performance = performance_of(judge.outcomes(label), weights, judge.has_scores)
        return Line(performance, judge.coco(label))

    any_animal = None if judge.only_names or not judge.animals(None).any() else line(None)
    # A model that has found nothing may well know the labels.
    named = judge.truth.labels if judge.names_labels or not judge.finds else []
    labels = {label: line(label) for label in named if judge.animals(label).any()}
    if not labels:
        return Scorecard(any_animal, {}, None, None)
    judged = judge.truth.are_judged_by_name() & judge.is_seen
    performances = [each.performance for each in labels.values()]
    mean = mean_performance(performances, int(np.count_nonzero(judge.in_blocks(judged))))
    cocos = [each.coco for each in labels.values() if each.coco]
    coco = CocoPrecision(*np.mean(cocos, axis=0).tolist()) if len(cocos) == len(labels) else None
    return Scorecard(any_animal, labels, Line(mean, coco), _named_rightly(judge, weights))


def _named_rightly(judge: Judge, weights: Floats) -> Resampled | None:
    judged = judge.truth.are_judged_by_name() & judge.is_seen
    found = judged & (judge.find_of_subject >= 0)
    # A classifier was shown every animal, so one that it passes over counts against it.
    asked = judge.in_blocks(judged if judge.only_names else found)
    if not asked.any():
        return None
    shares = ratio(judge.in_blocks(found & ~judge.misnamed) @ weights, asked @ weights)
    return Resampled.of(shares, int(np.count_nonzero(asked)), asked.sum())
