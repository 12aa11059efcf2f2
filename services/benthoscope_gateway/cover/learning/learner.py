"""A survey's present classifier, which is fitted anew whenever its examples have changed."""

import hashlib
import threading
from dataclasses import dataclass

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats
from benthoscope.cover.classifier import PointClassifier, fit
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.cover.learning.examples import examples_of, labels_to_learn
from benthoscope_gateway.db import tables as t

_KEPT = 32


@dataclass(frozen=True)
class Learnt:
    fingerprint: str  # of the examples and their labels
    label_ids: list[int]
    classifier: PointClassifier

    def probabilities(self, embeddings: Floats) -> Floats:
        """Return (points, labels), with the labels in the order of `label_ids`."""
        return self.classifier.probabilities(embeddings)


def classifier_of(session: Session, survey: t.CoverSurvey) -> Learnt | None:
    """Return the classifier, or None until described points have two different labels."""
    labels = labels_to_learn(session, survey)
    if len(set(labels.values())) < 2:
        return None
    lesson = f"{Embedder.POINTS} {survey.collection} {labels}"
    return _fitted(session, labels, hashlib.sha256(lesson.encode()).hexdigest()[:32])


@cached(
    LRUCache(_KEPT),
    key=lambda _session, _labels, fingerprint: fingerprint,
    # Requests that come at once share one fit.
    condition=threading.Condition(),
)
def _fitted(session: Session, labels: dict[int, int], fingerprint: str) -> Learnt:
    examples = examples_of(session, labels)
    classifier = fit(examples.embeddings, examples.classes, len(examples.label_ids))
    return Learnt(fingerprint, examples.label_ids, classifier)
