"""Trains a classifier on embedded examples, and stores its folder."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benthoscope.arrays import from_halves, to_halves
from benthoscope.errors import InvalidInputError
from benthoscope.evaluation import confidence
from benthoscope.models.classifier_folder import FILES, UNTESTED, ClassifierManifest
from benthoscope.models.detector_folder import GRAPH
from benthoscope.models.embedders import Embedder
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageResult
from benthoscope.v1.training_pb2 import Examples, TrainClassifierRequest
from benthoscope_training.classifier import head
from benthoscope_training.classifier.validation import (
    FOLDS,
    report_of,
    splits_by_group,
    splits_without_overlap,
)
from benthoscope_training.origin import origin_of

# So many of the examples themselves would be flagged as unlike any class.
_OUTLIER_SHARE = 0.03
# The inverse regularisation. A head that bends more to its examples makes noisier saliency maps.
_FOR_REGIONS, _FOR_IMAGES = 20, 2


def train_classifier(store: ObjectStore, request: TrainClassifierRequest) -> Iterator[int]:
    """Cross-validate, then fit to all examples and store the result. Yield each finished fold."""
    given = Examples.FromString(store.get(request.examples_key))
    embedder = Embedder(request.embedder)
    examples, rng = given.examples, np.random.default_rng(request.seed)
    embeddings = from_halves([example.crop.embedding for example in examples])
    truth = np.zeros((len(examples), len(given.labels)), bool)
    for row, example in zip(truth, examples, strict=True):
        row[list(example.classes)] = True
    is_multiple = embedder == Embedder.IMAGES and bool((truth.sum(axis=1) > 1).any())
    inverse_regularisation = _FOR_IMAGES if embedder == Embedder.IMAGES else _FOR_REGIONS
    fit = partial(
        head.fit, is_multiple=is_multiple, inverse_regularisation=inverse_regularisation, rng=rng
    )

    stretches = np.array([(example.stretch.first, example.stretch.last) for example in examples])
    fair = splits_without_overlap(stretches, truth, rng)
    # Other splits flatter the classifier. They still serve to doubt an example's label.
    splits = fair or splits_by_group([example.group for example in examples], truth, rng)
    if len(splits) < 2:
        raise InvalidInputError("A classifier needs examples from two images or more")
    logits, distances = np.zeros(truth.shape), np.zeros(len(truth))
    for number, (learnt, held) in enumerate(splits, start=1):
        fold_head = fit(embeddings[learnt], truth[learnt])
        logits[held] = fold_head.logits(embeddings[held])
        distances[held] = fold_head.distances(embeddings[held])
        yield number * FOLDS // len(splits)
    # A class whose examples all lie in one image tells nothing about confidence.
    is_testable = (truth & (logits > head.NEVER)).any(axis=1)
    logit_scale = 1.0
    if is_testable.any():
        logit_scale = confidence.logit_scale(logits[is_testable], truth[is_testable], is_multiple)
    if not fair:
        logit_scale = min(logit_scale, 1)
    probabilities = confidence.probabilities_of(logits * logit_scale, is_multiple)
    usual = max(float(np.quantile(distances, 1 - _OUTLIER_SHARE)), 1e-3)

    held_out = ImageResult()
    for example, own, distance in zip(examples, probabilities, distances, strict=True):
        example.crop.ClearField("embedding")
        held_out.classifications.add(
            crop=example.crop, probabilities=to_halves(own), outlier_score=distance / usual
        )
    store.put(request.held_out_key, held_out.SerializeToString())
    images = len({example.crop.image_id for example in examples})
    manifest = ClassifierManifest(
        describer=embedder,
        labels=list(given.labels),
        level=given.level or None,
        is_multiple=is_multiple,
        report=report_of(probabilities, truth, is_multiple) if fair else None,
        notes=[*given.notes, *([] if fair else [UNTESTED])],
        provenance=origin_of(given, embedder.spec.weights, images, request.seed),
    )
    contents = (
        store.get(f"{request.embedder_key}/{GRAPH}"),
        head.export_head(fit(embeddings, truth), logit_scale, usual, is_multiple),
        manifest.model_dump_json(indent=2).encode(),
    )
    for name, content in zip(FILES, contents, strict=True):
        store.put(f"{request.model_key}/{name}", content)
