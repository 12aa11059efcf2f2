"""A served classifier at work: it embeds crops, classifies them, and locates animals."""

from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Floats, Pixels, from_halves, to_halves
from benthoscope.errors import InvalidInputError
from benthoscope.geometry.messages import to_message
from benthoscope.geometry.shapes import Geometry
from benthoscope.images.parts import Picture
from benthoscope.images.pyramid import TILE_PX
from benthoscope.models.classifier_folder import (
    HEAD_EMBEDDINGS,
    HEAD_OUTLIER_SCORES,
    HEAD_PROBABILITIES,
    MANIFEST,
    parse_manifest,
)
from benthoscope.models.embedders import Embedder
from benthoscope.serving.host import ModelHost
from benthoscope.serving.results import Found
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Circle, Classification, Crop, Finding
from benthoscope_detection import saliency
from benthoscope_detection.views import views_of, whole_view

_EMBEDDED_AT_ONCE, _CLASSIFIED_AT_ONCE = 8, 2048


class CropEmbedder:
    def __init__(self, models: ModelHost, embedder: Embedder, key: str) -> None:
        self._models, self._embedder, self._key = models, embedder, key

    def embed(self, picture: Picture, crops: Sequence[Crop]) -> None:
        """Set the embedding of each of the picture's crops."""
        # Neighbours in turn, so that a mosaic's tiles are decoded once.
        ordered = sorted(crops, key=lambda crop: (crop.circle.y // (2 * TILE_PX), crop.circle.x))
        for start in range(0, len(ordered), _EMBEDDED_AT_ONCE):
            batch = ordered[start : start + _EMBEDDED_AT_ONCE]
            views = np.stack([views_of(picture, crop, self._embedder) for crop in batch])
            embeddings, _ = self.run(views)
            for crop, embedding in zip(batch, embeddings, strict=True):
                crop.embedding = to_halves(embedding)

    def run(self, views: Pixels) -> tuple[Floats, dict[str, Floats]]:
        """Return the embeddings, and all of the graph's outputs by name."""
        spec = self._embedder.spec
        outputs = self._models.predict(self._key, {spec.input_name: views})
        _check(outputs, spec.output_name, (len(views), spec.dimensions))
        return outputs[spec.output_name], outputs


class Classifier:
    def __init__(self, store: ObjectStore, models: ModelHost, key: str) -> None:
        self._models, self._key = models, key
        self.manifest = parse_manifest(store.get(f"{key}/{MANIFEST}"))

    def classify(self, classifications: Sequence[Classification]) -> None:
        """Set the probabilities and the outlier score of each, from its crop's embedding."""
        for start in range(0, len(classifications), _CLASSIFIED_AT_ONCE):
            batch = classifications[start : start + _CLASSIFIED_AT_ONCE]
            outputs = self._run(
                from_halves([classification.crop.embedding for classification in batch])
            )
            answers = zip(
                batch, outputs[HEAD_PROBABILITIES], outputs[HEAD_OUTLIER_SCORES], strict=True
            )
            for classification, probabilities, outlier_score in answers:
                classification.probabilities = to_halves(probabilities)
                classification.outlier_score = float(outlier_score)

    def locate(self, crop_embedder: CropEmbedder, pixels: Pixels, classes: Sequence[int]) -> Found:
        """Return boxes of the likeliest of `classes`, scored by its probability and saliency."""
        view = whole_view(pixels, Embedder.IMAGES.spec.side_px)
        embeddings, embedder_outputs = crop_embedder.run(view[None])
        maps = embedder_outputs["maps"][0]
        classes = classes or range(len(self.manifest.labels))
        outputs = self._run(embeddings, classes)
        probabilities = outputs[HEAD_PROBABILITIES][0]
        gradients = dict(zip(classes, outputs["gradients"], strict=True))
        # A class that every example had is certain, but depends on nothing.
        sought = max(classes, key=lambda each: (gradients[each].any(), probabilities[each]))
        # An embedding is the mean of the maps, so each cell has an equal share of the gradient.
        gradient = gradients[sought] / maps[..., 0].size
        heat = saliency.smoothed(
            saliency.grad_cam_plus_plus(maps, np.broadcast_to(gradient, maps.shape))
        )
        boxes, peaks = saliency.boxes_of(heat)
        findings = []
        for box, peak in zip(boxes * np.tile(pixels.shape[1::-1], 2), peaks, strict=True):
            geometry = Geometry.of_box(*box.round(1).tolist())
            x, y, r = geometry.circle
            findings.append(
                Finding(
                    circle=Circle(x=x, y=y, r=r),
                    score=float(probabilities[sought] * peak),
                    label=self.manifest.labels[sought],
                    geometry=to_message(geometry),
                )
            )
        return Found(findings, np.rint(255 * heat).astype(np.uint8))

    def _run(self, embeddings: Floats, explained: Sequence[int] = (0,)) -> dict[str, Floats]:
        inputs = {HEAD_EMBEDDINGS: embeddings, "explained": np.array(explained, np.int32)}
        outputs = self._models.predict(self._key, inputs)
        _check(outputs, HEAD_PROBABILITIES, (len(embeddings), len(self.manifest.labels)))
        _check(outputs, HEAD_OUTLIER_SCORES, (len(embeddings),))
        return outputs


def _check(outputs: dict[str, Floats], name: str, shape: tuple[int, ...]) -> None:
    """Refuse an output of the wrong shape or size, since an uploaded graph may give anything."""
    if name not in outputs or outputs[name].shape != shape or not (abs(outputs[name]) < 6e4).all():
        raise InvalidInputError(f"The classifier's {name} do not fit its manifest")
