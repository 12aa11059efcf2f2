"""What must be known to read a leaderboard's figures, as sentences."""

from collections import Counter

import numpy as np

from benthoscope.api.leaderboard import Strays
from benthoscope.arrays import Bools
from benthoscope.evaluation.judging import Judge
from benthoscope.evaluation.resampling import FEWEST_BLOCKS
from benthoscope.evaluation.scorecard import Line, Scorecard
from benthoscope.evaluation.truth import Truth
from benthoscope.formats.marks import UNLABELLED
from benthoscope.labels.taxonomy import OBJECT, listed, missing_level_notes
from benthoscope.wording import counted

# COCO's figure at an overlap of a half is near ours, unless many boxes miss even that.
_WIDE_GAP = 0.25


def has_loose_boxes(line: Line) -> bool:
    area = line.performance.average_precision
    return bool(area and line.coco and area.value - line.coco.at_half > _WIDE_GAP)


def blocks_holding(truth: Truth, subjects: Bools) -> int:
    return len(np.unique(truth.block_of_image[truth.images[subjects]]))


def strays_of(judge: Judge) -> list[Strays]:
    """Return those that reach the threshold, the commonest first."""
    name = judge.truth.taxonomy.name
    strays = [
        Strays(name=name(label) if label else "No known label", wrong=int(own.is_kept.sum()))
        for label, own in judge.strays.items()
        if own.is_kept.any()
    ]
    return sorted(strays, key=lambda each: -each.wrong)


def on_an_entry(
    judge: Judge, card: Scorecard, strays: list[Strays], threshold: float | None
) -> list[str]:
    notes = _on_labels(judge)
    if strays:
        which = listed([f"{each.name} ({each.wrong:,})" for each in strays])
        ignored = ", though COCO AP's mean ignores them" if card.mean and card.mean.coco else ""
        notes.append(
            f"It has wrong finds with labels of which the test set has no animal: {which}. They "
            f"lower its mean over the labels{ignored}"
        )
    if card.any_animal and has_loose_boxes(card.any_animal):
        notes.append(
            "Its boxes fit the animals badly. Many are in the right place, and so count for its "
            "average precision, but overlap the true box by less than half, which COCO AP asks"
        )
    if threshold is not None and judge.finds and judge.best_scores.max() < threshold:
        notes.append(
            f"Its recall is 0 because its highest score, {judge.best_scores.max():.3g}, is below "
            f"its threshold of {threshold:.3g}"
        )
    if threshold is not None and judge.finds and 0 < threshold < 1 < judge.best_scores.min():
        notes.append(
            f"All of its scores are above 1, so its threshold of {threshold:.3g} drops nothing"
        )
    return notes


def _on_labels(judge: Judge) -> list[str]:
    """Say which of a model's labels cannot count as one of the truth's."""
    truth, taxonomy = judge.truth, judge.truth.taxonomy
    uses = Counter(name for find in judge.finds for name in find.scores)
    names = [name for name, _ in uses.most_common() if name not in ("", OBJECT, UNLABELLED)]
    unknown, coarser, deleted = [], [], []
    for name in names if truth.labels else ():
        label = judge.label_of_name[name]
        if truth.was_deleted(name) and not taxonomy.find(name):
            deleted.append(f"{name} as {taxonomy.name(label) if label else 'no label'}")
        elif not label:
            unknown.append(name)
        elif not truth.has_animals_for(label) and truth.finer_than(label):
            coarser.append(name)
    notes = []
    if unknown:
        notes.append(
            f"It uses names that are not in the label tree: {listed(unknown)}. They count for no "
            "label until you add them to the tree, or make them synonyms"
        )
    if coarser:
        notes.append(
            f"It uses labels that are coarser than the test set's: {listed(coarser)}. They count "
            "for no label here, so compare it at a coarser level"
        )
    if deleted:
        notes.append(f"Deleted labels are read as they are in the test set: {listed(deleted)}")
    return notes


def on_the_set(truth: Truth) -> list[str]:
    taxonomy = truth.taxonomy
    notes = missing_level_notes(taxonomy.outside(truth.labels, truth.level), truth.level)
    if (holding := blocks_holding(truth, truth.is_counted)) < FEWEST_BLOCKS:
        notes.append(
            f"An interval needs animals in {FEWEST_BLOCKS} images that do not overlap, or in as "
            f"many stretches of the path. This test set has {holding}"
        )
    if points := int((truth.is_counted & np.isnan(truth.circles[:, 2])).sum()):
        notes.append(
            f"The test set has only a point for {counted(points, 'animal')}. A find of any size "
            "counts for a point that lies in its circle"
        )
    if truth.labels and (unnamed := int((truth.is_counted & ~truth.are_judged_by_name()).sum())):
        notes.append(
            f"The test set has {counted(unnamed, 'animal')} without a label. Such animals count "
            "only for finding any animal"
        )
    if coarse := [taxonomy.name(label) for label in truth.labels if truth.finer_than(label)]:
        notes.append(
            f"The figures of {listed(coarse)} include the animals of finer labels. In the mean, "
            "each animal counts once, under its own label"
        )
    return notes
