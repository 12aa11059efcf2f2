"""The training service's gRPC methods."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import grpc
import tensorflow as tf

from benthoscope.models.classifier_folder import Embedder
from benthoscope.models.detector_folder import (
    GRAPH,
    MANIFEST,
    RESNET_18,
)
from benthoscope.rpc.servers import Endpoint
from benthoscope.rpc.status import answering
from benthoscope.rpc.turns import Turns
from benthoscope.serving.weights import load_backbone
from benthoscope.storage import ObjectStore
from benthoscope.v1 import training_pb2_grpc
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
from benthoscope_training.embedders.describers import export_pretrained_embedder
from benthoscope_training.embedders.embedder import EMBEDDER_KEY, export_embedder


class TrainingService(training_pb2_grpc.TrainingServiceServicer):
    def __init__(
        self, store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
    ) -> None:
        self._store, self._weights_dir, self._scratch_dir = store, weights_dir, scratch_dir
        # Calls take turns, since two runs at once would share Keras's global seed.
        self._turns = turns
        gpus = tf.config.list_physical_devices("GPU")
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
        if not gpus:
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
            key = f"describers/{Embedder(request.embedder)}" if request.embedder else EMBEDDER_KEY
            if not self._store.exists(f"{key}/{GRAPH}"):
                with self._turns.take(context):
                    self._store.put(f"{key}/{GRAPH}", self._pretrained_graph(request.embedder))
            return ExportEmbedderResponse(embedder_key=key)

    def TrainClassifier(
        self, request: TrainClassifierRequest, context: grpc.ServicerContext
    ) -> Iterator[TrainResponse]:
        with answering(context, "TrainClassifier"), self._turns.take(context):
            for fold in train_classifier(self._store, request):
                yield TrainResponse(steps_done=fold, steps=FOLDS)

    def _pretrained_graph(self, embedder: str) -> bytes:
        if embedder:
            return export_pretrained_embedder(Embedder(embedder), self._weights_dir)
        return export_embedder(load_backbone(RESNET_18, self._weights_dir))


def endpoint(
    store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
) -> Endpoint:
    register = training_pb2_grpc.add_TrainingServiceServicer_to_server
    service = TrainingService(store, weights_dir, scratch_dir, turns)
    return Endpoint("benthoscope.v1.TrainingService", service, register, turns)
