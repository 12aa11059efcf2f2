"""All the figures of one model on one test set."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats
from benthoscope.evaluation.coco import CocoPrecision
from benthoscope.evaluation.curves import Performance, mean_performance, performance_of, with_strays
from benthoscope.evaluation.judging import Judge
from benthoscope.evaluation.resampling import Resampled, ratio


class Line(NamedTuple):
    performance: Performance
    coco: CocoPrecision | None
    named_rightly: Resampled | None  # among its labelled animals that were found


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
        named = _named_rightly(judge, judge.animals(label), weights) if has_labels else None
        return Line(performance, judge.coco(label), named)

    # A model that has found nothing may well know the labels.
    has_labels = judge.names_labels or not judge.finds
    any_animal = None if judge.only_names or not judge.animals(None).any() else line(None)
    named = judge.truth.labels if has_labels else []
    labels = {label: line(label) for label in named if judge.animals(label).any()}
    if not labels:
        return Scorecard(any_animal, {}, None, None)
    overall = _named_rightly(judge, judge.animals(None), weights)
    return Scorecard(any_animal, labels, _mean(judge, labels, weights), overall)


def _mean(judge: Judge, labels: dict[int, Line], weights: Floats) -> Line:
    """Each animal counts once, under its own label.

    A label without animals has no average precision. So that its wrong finds are not free, the
    other labels share them in proportion to their animals. COCO's rule ignores them.
    """
    strays, parts, wrong = [*judge.strays.values()], [], 0
    animals = {label: judge.animals(label, alone=True) for label in labels}
    total = sum(own.sum() for own in animals.values())
    for label, line in labels.items():
        if not animals[label].any():
            continue
        if not strays and not judge.truth.finer_than(label):
            parts.append(line)
            wrong += line.performance.wrong
            continue
        outcomes, share = judge.outcomes(label, alone=True), animals[label].sum() / total
        performance = with_strays(outcomes, strays, share, weights, judge.has_scores)
        coco = judge.coco(label, alone=True) if judge.truth.finer_than(label) else line.coco
        parts.append(Line(performance, coco, _named_rightly(judge, animals[label], weights)))
        wrong += int((outcomes.is_kept & ~outcomes.is_right).sum())
    wrong += sum(int(each.is_kept.sum()) for each in strays)
    judged = judge.truth.are_judged_by_name() & judge.is_seen
    blocks = int(np.count_nonzero(judge.in_blocks(judged)))
    cocos = [each.coco for each in parts if each.coco]
    named = [each.named_rightly for each in parts if each.named_rightly]
    return Line(
        replace(mean_performance([each.performance for each in parts], blocks), wrong=wrong),
        CocoPrecision(*np.mean(cocos, axis=0).tolist()) if len(cocos) == len(parts) else None,
        Resampled.mean(named, blocks) if named else None,
    )


def _named_rightly(judge: Judge, animals: Bools, weights: Floats) -> Resampled | None:
    judged = judge.truth.are_judged_by_name() & animals
    found = judged & (judge.find_of_subject >= 0)
    # A classifier was shown every animal, so one that it passes over counts against it.
    asked = judge.in_blocks(judged if judge.only_names else found)
    if not asked.any():
        return None
    shares = ratio(judge.in_blocks(found & ~judge.misnamed) @ weights, asked @ weights)
    return Resampled.of(shares, int(np.count_nonzero(asked)), asked.sum())
