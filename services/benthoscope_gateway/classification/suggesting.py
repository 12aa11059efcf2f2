"""What a classifier's chances say about the labels of a tree."""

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
    """`classes` has each class's label. Those that are one label by now add up. Best first."""
    by_label: dict[int, float] = defaultdict(float)
    for label, chance in zip(classes, probabilities.tolist(), strict=True):
        if label:
            by_label[label] += chance
    return dict(sorted(by_label.items(), key=lambda pair: -pair[1]))


def likeliest(by_label: Mapping[int, float]) -> list[Choice]:
    ranked = enumerate(by_label.items())
    return [_choice(*pair) for crop, pair in ranked if crop < _CHOICES or pair[1] > 0.5]


def suggested(by_label: Mapping[int, float], taxonomy: Taxonomy) -> Choice:
    """The finest label that is likely enough together with those below it, else the likeliest."""
    covered: dict[int, float] = defaultdict(float)
    for label, chance in by_label.items():
        for above in taxonomy.lineage(label) if chance > _NEGLIGIBLE else ():
            covered[above] += chance
    if sure := [label for label, chance in covered.items() if chance >= _SURE]:
        finest = max(sure, key=lambda label: len(taxonomy.lineage(label)))
        return _choice(finest, covered[finest])
    return likeliest(by_label)[0]


def doubts(
    classes: Sequence[int | None], probabilities: Floats, given: Collection[int], taxonomy: Taxonomy
) -> Floats:
    """For each row, the chance that the `given` labels are all wrong.

    It is 0 where the likeliest label agrees, and where no class is akin to them.
    """
    akin = np.array([bool(c and any(taxonomy.are_akin(c, g) for g in given)) for c in classes])
    is_same = np.equal.outer(*[[label or 0 for label in classes]] * 2)
    disagrees = akin.any() & ~akin[(probabilities @ is_same).argmax(axis=1)]
    return np.where(disagrees, probabilities[:, ~akin].sum(axis=1), 0)


def _choice(label: int, chance: float) -> Choice:
    return Choice(label_id=label, confidence=round(min(chance, 1), 4))
