"""The training service's gRPC methods."""

import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import grpc
import tensorflow as tf

from benthoscope.models.detector_folder import (
    GRAPH,
    MANIFEST,
)
from benthoscope.models.embedders import Embedder
from benthoscope.models.segmenter import SEGMENTER_KEY
from benthoscope.rpc.servers import Endpoint
from benthoscope.rpc.status import answering
from benthoscope.rpc.turns import Turns
from benthoscope.storage import ObjectStore
from benthoscope.v1 import training_pb2_grpc
from benthoscope.v1.outlines_pb2 import PrepareSegmenterRequest, PrepareSegmenterResponse
from benthoscope.v1.training_pb2 import (
    ExportEmbedderRequest,
    ExportEmbedderResponse,
    TrainClassifierRequest,
    TrainRequest,
    TrainResponse,
)
from benthoscope_training.classifier.training import train_classifier
from benthoscope_training.classifier.validation import FOLDS
from benthoscope_training.detectors.training import DetectorTraining
from benthoscope_training.embedders.registry import export_embedder
from benthoscope_training.outliner.graph import export_segmenter


class TrainingService(training_pb2_grpc.TrainingServiceServicer):
    def __init__(
        self, store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
    ) -> None:
        self._store, self._weights_dir, self._scratch_dir = store, weights_dir, scratch_dir
        # Calls take turns, since two runs at once would share Keras's global seed.
        self._turns = turns
        self._exporting_segmenter = threading.Lock()
        if not tf.config.list_physical_devices("GPU"):
            # Otherwise threads race in RoIAlign's gradient. A GPU has no kernel that avoids it.
            tf.config.experimental.enable_op_determinism()

    def Train(
        self, request: TrainRequest, context: grpc.ServicerContext
    ) -> Iterator[TrainResponse]:
        with answering(context, "Train"), self._turns.take(context):
            if not self._store.exists(f"{request.model_key}/{MANIFEST}"):
                self._scratch_dir.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryFile(dir=self._scratch_dir) as scratch:
                    training = DetectorTraining(request, self._store, self._turns, scratch)
                    yield from training.run(self._weights_dir)
            self._store.delete(request.checkpoint_key)

    def ExportEmbedder(
        self, request: ExportEmbedderRequest, context: grpc.ServicerContext
    ) -> ExportEmbedderResponse:
        with answering(context, "ExportEmbedder"):
            embedder = Embedder(request.embedder or Embedder.PATCHES)
            graph_key = f"{embedder.key}/{GRAPH}"
            if not self._store.exists(graph_key):
                with self._turns.take(context):
                    self._store.put(graph_key, export_embedder(embedder, self._weights_dir))
            return ExportEmbedderResponse(embedder_key=embedder.key)

    def ExportSegmenter(
        self, request: PrepareSegmenterRequest, context: grpc.ServicerContext
    ) -> PrepareSegmenterResponse:
        # It takes no turn, since someone is waiting for it and it draws no random numbers.
        with answering(context, "ExportSegmenter"), self._exporting_segmenter:
            graph_key = f"{SEGMENTER_KEY}/{GRAPH}"
            if not self._store.exists(graph_key):
                self._store.put(graph_key, export_segmenter(self._weights_dir))
            return PrepareSegmenterResponse()

    def TrainClassifier(
        self, request: TrainClassifierRequest, context: grpc.ServicerContext
    ) -> Iterator[TrainResponse]:
        with answering(context, "TrainClassifier"), self._turns.take(context):
            for fold in train_classifier(self._store, request):
                yield TrainResponse(steps_done=fold, steps=FOLDS)


def endpoint(
    store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
) -> Endpoint:
    register = training_pb2_grpc.add_TrainingServiceServicer_to_server
    service = TrainingService(store, weights_dir, scratch_dir, turns)
    return Endpoint("benthoscope.v1.TrainingService", service, register, turns)
