from collections import defaultdict
from collections.abc import Iterator

import grpc
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.geometry.messages import to_message
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.images.parts import Part
from benthoscope.images.stored import working_on
from benthoscope.models.classifier_folder import EMBEDDER_FOLDER
from benthoscope.models.detector_folder import MANIFEST, Manifest, parse_manifest
from benthoscope.models.embedders import Embedder
from benthoscope.parallel import overlapped
from benthoscope.rpc.servers import Endpoint
from benthoscope.rpc.status import answering
from benthoscope.rpc.turns import Turns
from benthoscope.serving.host import ModelHost
from benthoscope.serving.results import Found, each_image, image_results
from benthoscope.storage import ObjectStore
from benthoscope.v1 import detection_pb2_grpc
from benthoscope.v1.common_pb2 import Circle, Classification, Finding, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import (
    ClassifyRequest,
    DetectRequest,
    DetectResponse,
    LocateRequest,
)
from benthoscope.v1.outlines_pb2 import (
    Outline,
    OutlineAllRequest,
    OutlineAllResponse,
    OutlineRequest,
    PrepareSegmenterRequest,
    PrepareSegmenterResponse,
)
from benthoscope_detection.classifying import Classifier, CropEmbedder
from benthoscope_detection.methods import search_with
from benthoscope_detection.outlining.served import Outlining
from benthoscope_detection.search import Candidate

# More would not fit in a reply.
_MAX_FINDINGS_IN_A_MOSAIC = 100_000


class DetectionService(detection_pb2_grpc.DetectionServiceServicer):
    def __init__(self, store: ObjectStore, models: ModelHost, turns: Turns) -> None:
        self._store, self._models, self._turns = store, models, turns
        self._outlining = Outlining(store, models)

    def Detect(
        self, request: DetectRequest, context: grpc.ServicerContext
    ) -> Iterator[DetectResponse]:
        with answering(context, "Detect"), self._turns.take(context):
            manifest = parse_manifest(self._store.get(f"{request.model_key}/{MANIFEST}"))
            min_score = request.min_score if request.HasField("min_score") else manifest.min_score

            def detect(least: float, tile: Pixels) -> dict[str, Floats]:
                inputs = {"image": tile[None], "min_score": np.float32(least)}
                return self._models.predict(request.model_key, inputs)

            def find(image: ImageRef, part: Part) -> Found:
                zoom = (request.zoom or 1) * request.image_zooms.get(image.id, 1)
                candidates = search_with(manifest, part.pixels, detect, min_score, zoom)
                return Found([_finding(candidate, manifest) for candidate in candidates])

            for result in image_results(
                self._store, self._models, self._turns, request, find, _MAX_FINDINGS_IN_A_MOSAIC
            ):
                yield DetectResponse(result=result)

    def Classify(
        self, request: ClassifyRequest, context: grpc.ServicerContext
    ) -> Iterator[DetectResponse]:
        with answering(context, "Classify"), self._turns.take(context):
            store, models = self._store, self._models
            crop_embedder = CropEmbedder(models, Embedder(request.embedder), request.embedder_key)
            classifier = Classifier(store, models, request.model_key) if request.model_key else None
            crops = defaultdict(list)
            for crop in request.crops:
                crops[crop.image_id].append(crop)

            def classify(image: ImageRef) -> ImageResult:
                classifications = [Classification(crop=crop) for crop in crops[image.id]]
                new = [each.crop for each in classifications if not each.crop.embedding]
                if new:
                    with working_on(store, image) as picture:
                        crop_embedder.embed(picture, new)
                if classifier:
                    classifier.classify(classifications)
                # The caller has those embeddings already, so they need not travel back.
                for classification, given in zip(classifications, crops[image.id], strict=True):
                    if given.embedding:
                        classification.crop.ClearField("embedding")
                return ImageResult(image_id=image.id, classifications=classifications)

            for result in each_image(models, self._turns, request.images, classify):
                yield DetectResponse(result=result)

    def Locate(
        self, request: LocateRequest, context: grpc.ServicerContext
    ) -> Iterator[DetectResponse]:
        with answering(context, "Locate"), self._turns.take(context):
            classifier = Classifier(self._store, self._models, request.model_key)
            crop_embedder = CropEmbedder(
                self._models, Embedder.IMAGES, f"{request.model_key}/{EMBEDDER_FOLDER}"
            )

            def find(_: ImageRef, part: Part) -> Found:
                return classifier.locate(crop_embedder, part.pixels, request.classes)

            for result in image_results(
                self._store, self._models, self._turns, request, find, _MAX_FINDINGS_IN_A_MOSAIC
            ):
                yield DetectResponse(result=result)

    def PrepareSegmenter(
        self, request: PrepareSegmenterRequest, context: grpc.ServicerContext
    ) -> PrepareSegmenterResponse:
        with answering(context, "PrepareSegmenter"):
            self._outlining.prepare()
            return PrepareSegmenterResponse()

    def OutlineOne(self, request: OutlineRequest, context: grpc.ServicerContext) -> Outline:
        with answering(context, "OutlineOne"):
            return self._outlining.one(request.image, request.prompt)

    def OutlineAll(
        self, request: OutlineAllRequest, context: grpc.ServicerContext
    ) -> Iterator[OutlineAllResponse]:
        with answering(context, "OutlineAll"), self._turns.take(context):
            self._outlining.prepare()
            for reply in overlapped(self._outlining.group, request.groups):
                yield reply
                self._turns.give_way_if_due()


def _finding(candidate: Candidate, manifest: Manifest) -> Finding:
    shape = Shape.RECTANGLE if candidate.shape == Shape.RECTANGLE else Shape.POLYGON
    return Finding(
        geometry=to_message(Geometry(shape, tuple(candidate.outline.ravel().tolist()))),
        circle=Circle(x=candidate.x, y=candidate.y, r=candidate.r),
        score=candidate.score,
        label=manifest.labels[candidate.class_index],
        is_outline=candidate.shape == Shape.POLYGON,
    )


def endpoint(store: ObjectStore, models: ModelHost, turns: Turns) -> Endpoint:
    register = detection_pb2_grpc.add_DetectionServiceServicer_to_server
    service = DetectionService(store, models, turns)
    return Endpoint("benthoscope.v1.DetectionService", service, register, turns)
