"""What a classifier's probabilities say about the labels of a tree."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from benthoscope.api.naming import Choice
from benthoscope.arrays import Floats
from benthoscope.labels.taxonomy import Taxonomy

# Less than this for the likeliest label, and a common ancestor is suggested.
_SURE = 0.7
_CHOICES = 3
# Less than this tells nothing.
_NEGLIGIBLE = 1e-4


def label_probabilities(classes: Sequence[int | None], probabilities: Floats) -> dict[int, float]:
    """Return the probability of each label, likeliest first.

    `classes` has each class's label. Classes that have become one label add up.
    """
    by_label: dict[int, float] = defaultdict(float)
    for label, probability in zip(classes, probabilities.tolist(), strict=True):
        if label:
            by_label[label] += probability
    return dict(sorted(by_label.items(), key=lambda pair: -pair[1]))


def likeliest(by_label: Mapping[int, float]) -> list[Choice]:
    """Return the three likeliest labels, and any others that are likelier than not."""
    return [
        _choice(label, probability)
        for rank, (label, probability) in enumerate(by_label.items())
        if rank < _CHOICES or probability > 0.5
    ]


def suggested(by_label: Mapping[int, float], taxonomy: Taxonomy) -> Choice:
    """Return the finest label that is likely enough with those below it, or else the likeliest."""
    covered: dict[int, float] = defaultdict(float)
    for label, probability in by_label.items():
        if probability > _NEGLIGIBLE:
            for above in taxonomy.lineage(label):
                covered[above] += probability
    if sure := [label for label, probability in covered.items() if probability >= _SURE]:
        finest = max(sure, key=lambda label: len(taxonomy.lineage(label)))
        return _choice(finest, covered[finest])
    return likeliest(by_label)[0]


def doubts(
    classes: Sequence[int | None], probabilities: Floats, given: Collection[int], taxonomy: Taxonomy
) -> Floats:
    """Return, for each row, the probability that the `given` labels are all wrong.

    It is 0 where the likeliest label agrees, and where no class is akin to them.
    """
    akin = np.array([bool(c and any(taxonomy.are_related(c, g) for g in given)) for c in classes])
    labels = [label or 0 for label in classes]
    is_same = np.equal.outer(labels, labels)
    disagrees = akin.any() & ~akin[(probabilities @ is_same).argmax(axis=1)]
    return np.where(disagrees, probabilities[:, ~akin].sum(axis=1), 0)


def _choice(label: int, probability: float) -> Choice:
    return Choice(label_id=label, confidence=round(min(probability, 1), 4))
