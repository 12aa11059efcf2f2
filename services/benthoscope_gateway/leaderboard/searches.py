"""Asks the detection service what one of the project's models says of a test set's images."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.arrays import from_halves
from benthoscope.errors import InvalidInputError
from benthoscope.evaluation.judging import Find
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.models.classifier_folder import EMBEDDER_FOLDER, ClassifierManifest
from benthoscope.models.detector_folder import Manifest
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import Circle, Crop, Extent, Finding, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import ClassifyRequest, DetectRequest, DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope_gateway.classification.crops import MAX_CROPS
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs import heights
from benthoscope_gateway.jobs.detectors import deepest_score
from benthoscope_gateway.jobs.methods import method_of_detector
from benthoscope_gateway.leaderboard.judges import whole_image
from benthoscope_gateway.leaderboard.truth import ImageTruth
from benthoscope_gateway.volumes.fan_out import BATCH_DEADLINE_S, batch_deadline

# A classifier's less likely labels hardly change a figure, and there may be hundreds.
_MOST_LABELS, _LEAST_PROBABILITY = 20, 1e-4


class Search(Protocol):
    def send(
        self, replica: DetectionServiceStub, images: list[ImageRef]
    ) -> Iterator[DetectResponse]: ...

    def finds_in(self, result: ImageResult) -> list[Find]: ...


def search_with(
    session: Session, model: t.Model, volume_id: int, images: Mapping[int, ImageTruth]
) -> Search:
    if model.is_discarded:
        raise InvalidInputError(f"Model {model.id} has been replaced by a later round's")
    if model.kind == t.ModelKind.DETECTOR:
        return _Detecting(session, model, volume_id, images)
    return _Classifying(model, images)


class _Detecting:
    """Searches below the detector's threshold too, so that its curve goes on beyond that."""

    def __init__(
        self, session: Session, model: t.Model, volume_id: int, images: Mapping[int, ImageTruth]
    ) -> None:
        self._key, self._manifest = model.key, Manifest.model_validate(model.manifest)
        trainer = session.get(t.Job, model.job_id) if model.job_id else None
        height_m = self._manifest.height_m
        # Another volume may have had another camera, so its heights are compared with its own.
        if height_m and not (trainer and trainer.volume_id == volume_id):
            height_m = heights.usual_height(session, volume_id)
        self._zooms = heights.zooms_to(session, height_m, images)

    def send(
        self, replica: DetectionServiceStub, images: list[ImageRef]
    ) -> Iterator[DetectResponse]:
        request = DetectRequest(
            images=images,
            model_key=self._key,
            min_score=deepest_score(self._manifest),
            image_zooms={image.id: self._zooms.get(image.id, 1) for image in images},
        )
        deadline = method_of_detector(self._manifest).deadline(BATCH_DEADLINE_S)
        return replica.Detect(request, timeout=batch_deadline(images, deadline))

    def finds_in(self, result: ImageResult) -> list[Find]:
        return [*map(_find_of, result.findings)]


def _find_of(finding: Finding) -> Find:
    """A mask that was learnt from discs stands for a circle, as it does in a review."""
    circle = Disc(*(round(n, 2) for n in (finding.circle.x, finding.circle.y, finding.circle.r)))
    shape = from_message(finding.geometry)
    if shape.shape == Shape.RECTANGLE or finding.is_outline:
        geometry = Geometry(shape.shape, tuple(round(number, 2) for number in shape.points))
    else:
        geometry = Geometry.of_circle(circle)
    return Find(geometry, circle, {finding.label: finding.score})


class _Classifying:
    """Shows the classifier each true animal, or each whole image."""

    def __init__(self, model: t.Model, images: Mapping[int, ImageTruth]) -> None:
        self._key, self._manifest = model.key, ClassifierManifest.model_validate(model.manifest)
        self._is_of_images = self._manifest.embedder == Embedder.IMAGES
        self._shapes = {
            key: [whole_image(image)] if self._is_of_images else [a.geometry for a in image.animals]
            for key, image in images.items()
        }
        if max(map(len, self._shapes.values())) > MAX_CROPS:
            raise InvalidInputError(f"A classifier names {MAX_CROPS:,} animals in an image at most")

    def send(
        self, replica: DetectionServiceStub, images: list[ImageRef]
    ) -> Iterator[DetectResponse]:
        request = ClassifyRequest(
            images=images,
            crops=[_crop(image.id, shape) for image in images for shape in self._shapes[image.id]],
            embedder=self._manifest.embedder,
            embedder_key=f"{self._key}/{EMBEDDER_FOLDER}",
            model_key=self._key,
        )
        return replica.Classify(request, timeout=batch_deadline(images))

    def finds_in(self, result: ImageResult) -> list[Find]:
        answers = from_halves([each.probabilities for each in result.classifications])
        labels, finds = self._manifest.labels, []
        for shape, probabilities in zip(self._shapes[result.image_id], answers, strict=True):
            best, *others = np.argsort(-probabilities, kind="stable")[:_MOST_LABELS].tolist()
            kept = [best, *(each for each in others if probabilities[each] >= _LEAST_PROBABILITY)]
            scores = {labels[each]: float(probabilities[each]) for each in kept}
            finds.append(Find(shape, shape.circle, scores))
        return finds


def _crop(image_id: int, shape: Geometry) -> Crop:
    (x, y, r), box = shape.circle, shape.box
    is_boxed = shape.has_outline and shape.has_area
    extent = Extent(width=box.width, height=box.height) if is_boxed else None
    return Crop(image_id=image_id, circle=Circle(x=x, y=y, r=r), box=extent)
