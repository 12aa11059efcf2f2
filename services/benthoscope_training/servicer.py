import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import grpc
import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import from_npz, to_npz
from benthoscope.errors import BenthoscopeError, GaveWayError
from benthoscope.models.classifier_folder import Embedder
from benthoscope.models.detector_folder import (
    GRAPH,
    MANIFEST,
    RESNET_18,
    Detector,
    Manifest,
    Provenance,
)
from benthoscope.rpc.servers import Endpoint
from benthoscope.rpc.status import answering
from benthoscope.rpc.turns import Turns
from benthoscope.serving.saved_model import export
from benthoscope.serving.weights import load_backbone
from benthoscope.storage import ObjectStore
from benthoscope.v1 import training_pb2_grpc
from benthoscope.v1.training_pb2 import (
    ExportEmbedderRequest,
    ExportEmbedderResponse,
    TrainClassifierRequest,
    TrainingSet,
    TrainRequest,
    TrainResponse,
)
from benthoscope_training.classifier.training import train_classifier
from benthoscope_training.classifier.validation import FOLDS
from benthoscope_training.detectors import warm_start
from benthoscope_training.detectors.calibration import LOWEST_SCORE, Detect, calibrate
from benthoscope_training.detectors.crops import CropSampler
from benthoscope_training.detectors.dataset import Dataset
from benthoscope_training.detectors.recipe import Network, Recipe, recipe_of
from benthoscope_training.detectors.trainer import Trainer
from benthoscope_training.embedders.describers import export_pretrained_embedder
from benthoscope_training.embedders.embedder import EMBEDDER_KEY, export_embedder
from benthoscope_training.origin import origin_of

_REPORT_EVERY, _CHECKPOINT_EVERY = 10, 50
DETECTOR_INPUTS = [
    tf.TensorSpec([1, None, None, 3], tf.uint8, "image"),
    tf.TensorSpec([], tf.float32, "min_score"),
]


class TrainingService(training_pb2_grpc.TrainingServiceServicer):
    def __init__(
        self, store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
    ) -> None:
        self._store, self._weights_dir, self._scratch_dir = store, weights_dir, scratch_dir
        # Two runs at once would also share Keras's global seed.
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
                training_set = TrainingSet.FromString(self._store.get(request.training_set_key))
                with tempfile.TemporaryFile(dir=self._scratch_dir) as scratch:
                    yield from self._train(request, training_set, scratch)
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

    def _train(
        self, request: TrainRequest, training_set: TrainingSet, scratch: IO[bytes]
    ) -> Iterator[TrainResponse]:
        labels, recipe = list(training_set.labels), recipe_of(request)
        learnt = self._learnt(request.start_model_key, recipe)
        dataset = Dataset(training_set, recipe, scratch, learnt.images if learnt else [])
        keras.utils.clear_session()
        resnet = load_backbone(request.backbone, self._weights_dir)
        for _ in dataset.prepare(self._store, request.seed):
            yield TrainResponse()
        keras.utils.set_random_seed(request.seed)
        gain = learnt.contrast_gain if learnt else recipe.contrast_gain(dataset.contrast_gain)
        model = recipe.network(resnet, len(labels), gain)
        model.create_weights()
        if learnt:
            warm_start.take_over(model, labels, learnt)
        yield from self._optimise(
            request,
            Trainer(model, recipe.loss, recipe.schedule(request.steps)),
            CropSampler(dataset.windows, dataset.pixels, recipe.crops, request.seed),
        )
        if (min_score := recipe.min_score) is None:
            has_rejects = any(image.rejected for image in training_set.images)
            calibration = calibrate(
                dataset.held_out(), _detector(model), dataset.is_boxed, has_rejects
            )
            min_score, model.size_factor = calibration.min_score, calibration.size_factor
            state = warm_start.pack(model, labels, dataset.learnt_images, gain)
            self._store.put(f"{request.model_key}/{recipe.weights_file}", state)
        manifest = Manifest(
            detector=Detector(request.detector),
            paper=request.HasField("paper"),
            boxes=dataset.is_boxed,
            labels=labels,
            scales=list(dataset.scales),
            max_radius_px=recipe.crops.max_radius_px,
            min_score=min_score,
            provenance=_provenance(request, training_set, dataset, learnt is not None),
        )
        self._store.put(f"{request.model_key}/{GRAPH}", export(model.call, DETECTOR_INPUTS))
        self._store.put(
            f"{request.model_key}/{MANIFEST}", manifest.model_dump_json(indent=2).encode()
        )

    def _learnt(self, model_key: str, recipe: Recipe) -> warm_start.Learnt | None:
        """None for an uploaded model, which comes without its training state."""
        key = f"{model_key}/{recipe.weights_file}"
        return (
            warm_start.unpack(self._store.get(key))
            if model_key and self._store.exists(key)
            else None
        )

    def _optimise(
        self, request: TrainRequest, trainer: Trainer, crops: CropSampler
    ) -> Iterator[TrainResponse]:
        if self._store.exists(request.checkpoint_key):
            trainer.restore(from_npz(self._store.get(request.checkpoint_key)).values())
        losses = []
        for done in range(trainer.steps_done + 1, request.steps + 1):
            losses.append(trainer.step(crops.batch(done)))
            if not np.isfinite(losses[-1]):
                raise BenthoscopeError(f"Training diverged at step {done}. Try another seed")
            stops = done % _REPORT_EVERY == 0 and done < request.steps and self._turns.is_over()
            if done % _CHECKPOINT_EVERY == 0 or stops:
                self._store.put(request.checkpoint_key, to_npz(*trainer.state()))
            if done % _REPORT_EVERY == 0 or done == request.steps:
                yield TrainResponse(steps_done=done, loss=float(np.mean(losses)))
                losses.clear()
            if stops:
                raise GaveWayError


def _detector(model: Network) -> Detect:
    run = tf.function(model.call, input_signature=DETECTOR_INPUTS, autograph=False)
    return lambda pixels: {k: v.numpy() for k, v in run(pixels[None], LOWEST_SCORE).items()}


def _provenance(
    request: TrainRequest, training_set: TrainingSet, dataset: Dataset, warm: bool
) -> Provenance:
    labels = training_set.labels
    return Provenance(
        **dict(origin_of(training_set, request.backbone, len(dataset.marks), request.seed)),
        accepted=Counter(labels[index] for marks in dataset.marks for index in marks.classes),
        hard_negatives=sum(len(marks.rejected) for marks in dataset.marks),
        held_out=dataset.held_out_accepts,
        warm_started=warm,
        steps=request.steps,
    )


def endpoint(
    store: ObjectStore, weights_dir: Path | None, scratch_dir: Path, turns: Turns
) -> Endpoint:
    register = training_pb2_grpc.add_TrainingServiceServicer_to_server
    service = TrainingService(store, weights_dir, scratch_dir, turns)
    return Endpoint("benthoscope.v1.TrainingService", service, register, turns)
