"""Shares out the animals that are left among the labels, where the detector can tell them apart."""

from collections import Counter
from collections.abc import Mapping

# A label gets a figure only if the detector gives it to this share of its annotations, and is right
# as often when it gives it.
_NAMED_RIGHTLY = 0.7

# How many annotations have each predicted label and each given one. 0 stands for none.
Confusion = Counter[tuple[int, int]]


def left_by_given_label(
    by_predicted: Mapping[int, float], confusion: Confusion
) -> dict[int, float]:
    """Return the animals left for each label that the detector names well.

    The candidates for a label are taken to turn out as her accepts among them have.
    """
    predicted, given = Counter[int](), Counter[int]()
    for (predicted_id, given_id), count in confusion.items():
        predicted[predicted_id] += count
        given[given_id] += count
    return {
        label_id: sum(
            left * confusion[predicted_id, label_id] / predicted[predicted_id]
            for predicted_id, left in by_predicted.items()
            if predicted[predicted_id]
        )
        for label_id in given
        if confusion[label_id, label_id]
        >= _NAMED_RIGHTLY * max(given[label_id], predicted[label_id])
    }
