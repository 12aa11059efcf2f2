"""Logistic regression on embeddings, and a memory of what the examples look like."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from benthoscope.arrays import Bools, Floats
from benthoscope.models.classifier_folder import (
    HEAD_EMBEDDINGS,
    HEAD_OUTLIER_SCORES,
    HEAD_PROBABILITIES,
)
from benthoscope.serving.saved_model import export

_REMEMBERED = 1500
# The logit of a class that a fold has no example of.
NEVER = -30.0


@dataclass(frozen=True)
class Head:
    centre: Floats
    weights: Floats  # (dimensions, classes)
    biases: Floats
    memory: Floats  # (dimensions, examples), centred and of length 1

    def logits(self, embeddings: Floats) -> Floats:
        return np.asarray((embeddings - self.centre) @ self.weights + self.biases)

    def distances(self, embeddings: Floats) -> Floats:
        """Return each embedding's cosine distance to the nearest remembered example."""
        return np.asarray(1 - (_unit(embeddings - self.centre) @ self.memory).max(axis=1))


def fit(
    embeddings: Floats,
    truth: Bools,
    is_multiple: bool,
    inverse_regularisation: float,
    rng: np.random.Generator,
) -> Head:
    """Fit a head in which each class weighs the same, however rare it is.

    `truth` is (examples, classes). With `is_multiple`, an example can have several classes.
    """
    # It takes a second to import, which the training of detectors should not pay.
    from sklearn.linear_model import LogisticRegression

    centre, count = embeddings.mean(axis=0), truth.shape[1]
    spread = max(float(np.linalg.norm(embeddings - centre)) / len(embeddings) ** 0.5, 1e-6)
    inputs = (embeddings - centre) / spread
    model = LogisticRegression(C=inverse_regularisation, class_weight="balanced", max_iter=300)
    weights = np.zeros((len(centre), count), np.float32)
    biases = np.where(truth.any(axis=0), 0, NEVER).astype(np.float32)
    if is_multiple:
        biases[truth.all(axis=0)] = -NEVER
        for index in np.flatnonzero(biases == 0):
            model.fit(inputs, truth[:, index])
            # The fit balanced the class against the rest. This restores how common it is.
            share = truth[:, index].mean()
            weights[:, index] = model.coef_[0]
            biases[index] = model.intercept_[0] + np.log(share / (1 - share))
    elif (biases == 0).sum() > 1:
        rows, classes = np.nonzero(truth)
        model.fit(inputs[rows], classes)
        # Two classes share one set of weights, which is the second's against the first.
        halves = np.array([-0.5, 0.5]) if len(model.classes_) == 2 else 1
        weights[:, model.classes_] = model.coef_.T * halves
        biases[model.classes_] = model.intercept_ * halves
    # Rare classes first, so that none is forgotten.
    rarity = (truth / np.maximum(truth.sum(axis=0), 1)).max(axis=1)
    remembered = np.argsort(rng.random(len(truth)) / rarity)[:_REMEMBERED]
    return Head(centre, weights / spread, biases, _unit(inputs[remembered]).T)


def export_head(head: Head, logit_scale: float, usual_distance: float, is_multiple: bool) -> bytes:
    """Return the head's graph.

    Its output `gradients` holds the gradients of the `explained` classes' logits by the embedding.
    """

    def classify(embeddings: tf.Tensor, explained: tf.Tensor) -> dict[str, tf.Tensor]:
        centred = embeddings - head.centre
        weights = tf.constant(head.weights * logit_scale, tf.float32)
        logits = tf.matmul(centred, weights) + head.biases * logit_scale
        nearest = tf.reduce_max(tf.matmul(tf.math.l2_normalize(centred, 1), head.memory), axis=1)
        return {
            HEAD_PROBABILITIES: tf.sigmoid(logits) if is_multiple else tf.nn.softmax(logits),
            HEAD_OUTLIER_SCORES: (1 - nearest) / usual_distance,
            "gradients": tf.gather(tf.transpose(weights), explained),
        }

    embeddings = tf.TensorSpec([None, len(head.centre)], tf.float32, HEAD_EMBEDDINGS)
    return export(classify, [embeddings, tf.TensorSpec([None], tf.int32, "explained")])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6))
