"""The classifier of sample points: ridge regression on their embeddings, with calibrated logits.

It has a closed form, so it is fitted anew after each page, and the same examples always give the
same classifier. Rare labels are weighed up, but not to parity, which would name fewer points
rightly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.evaluation import confidence
from benthoscope.labels.taxonomy import listed

FOLDS = 5
_FEWEST_EXAMPLES = 5
# As a share of the examples' mean squared distance from their centre.
_RIDGE = 1.5
# An example weighs by the inverse root of its label's share plus this.
_RARE = 0.05
# Turns the regression's 0 to 1 into logits, until left-out examples say better.
_LOGIT_SCALE = 5.0


@dataclass(frozen=True)
class PointClassifier:
    weights: Floats  # (dimensions, classes)
    biases: Floats  # minus infinity for a class without examples

    def probabilities(self, embeddings: Floats) -> Floats:
        """Return (points, classes). Without any example to learn from, all are 0."""
        if not np.isfinite(self.biases).any():
            return np.zeros((len(embeddings), len(self.biases)), np.float32)
        return confidence.probabilities_of(embeddings @ self.weights + self.biases)


@dataclass(frozen=True)
class CrossFit:
    """Classifiers that have each left out one fold of the examples (Zrnic and Candès 2024)."""

    folds: Sequence[PointClassifier]
    held_out: Floats  # (examples, classes), each from the classifier that has not seen it

    def probabilities(self, embeddings: Floats) -> Floats:
        """Return the folds' mean for other points, which errs as `held_out` does on average."""
        return np.asarray(np.mean([fold.probabilities(embeddings) for fold in self.folds], axis=0))


def fit(embeddings: Floats, classes: Ints, class_count: int) -> PointClassifier:
    """Learn from the examples' classes, which are numbered from 0."""
    weights = np.zeros((embeddings.shape[1], class_count), np.float32)
    biases = np.full(class_count, -np.inf, np.float32)
    seen = np.unique(classes).astype(int)
    biases[seen] = 0
    if len(seen) > 1:
        truth = np.asarray(classes)[:, None] == seen
        importance = (truth @ truth.mean(axis=0) + _RARE) ** -0.5
        importance = (importance / importance.mean()).astype(np.float32)
        centre, shares = (importance @ each / len(truth) for each in (embeddings, truth))
        slopes, errors = _ridge(embeddings - centre, truth - shares, importance)
        scale = _LOGIT_SCALE * confidence.logit_scale(_LOGIT_SCALE * (truth - errors), truth)
        weights[:, seen], biases[seen] = scale * slopes, scale * (shares - centre @ slopes)
    return PointClassifier(weights, biases)


def cross_fit(embeddings: Floats, classes: Ints, class_count: int) -> CrossFit:
    """Fit a classifier without each fold. Examples are dealt to the folds in turn."""
    fold_of = np.arange(len(classes)) % FOLDS
    folds, held_out = [], np.zeros((len(classes), class_count), np.float32)
    for number in range(max(min(FOLDS, len(classes)), 1)):
        is_out = fold_of == number
        folds.append(fit(embeddings[~is_out], np.asarray(classes)[~is_out], class_count))
        held_out[is_out] = folds[-1].probabilities(embeddings[is_out])
    return CrossFit(folds, held_out)


def notes_on_examples(counts: Mapping[str, int]) -> list[str]:
    """Return what to tell about labels that have these numbers of examples, by their names."""
    if len(counts) < 2:
        return ["The classifier can suggest labels once points have two different labels"]
    rare = sorted(name for name, count in counts.items() if count < _FEWEST_EXAMPLES)
    if not rare:
        return []
    return [
        f"These labels have fewer than {_FEWEST_EXAMPLES} points, so the classifier will seldom "
        f"suggest them: {listed(rare)}"
    ]


def _ridge(inputs: Floats, targets: Floats, importance: Floats) -> tuple[Floats, Floats]:
    """Return the slopes for centred examples, and each example's errors if it is left out."""
    (count, dimensions), roots = inputs.shape, np.sqrt(importance)[:, None]
    inputs, targets = inputs * roots, targets * roots
    ridge = _RIDGE * max(float(np.square(inputs).sum()) / count, 1e-9)
    # The smaller of the two Gram matrices gives the same answer sooner.
    is_wide = count <= dimensions
    gram = inputs @ inputs.T if is_wide else inputs.T @ inputs
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=gram.dtype))
    if is_wide:
        slopes, leverages = inputs.T @ (inverse @ targets), 1 - ridge * inverse.diagonal()
    else:
        slopes, leverages = inverse @ (inputs.T @ targets), (inputs @ inverse * inputs).sum(axis=1)
    left = np.maximum(1 - importance / count - leverages, 1e-3)[:, None]
    return slopes, (targets - inputs @ slopes) / roots / left
