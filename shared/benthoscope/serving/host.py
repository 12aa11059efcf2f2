"""Runs stored models through TensorFlow Serving's API, on a server that shares our disk."""

import hashlib
import shutil
import threading
from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf
from tensorflow_serving.apis import (
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from benthoscope.arrays import Floats
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.model_folder import GRAPH
from benthoscope.rpc.status import calling
from benthoscope.rpc.transport import open_channel
from benthoscope.serving.saved_model import check_ops
from benthoscope.storage import ObjectStore

_MAX_LOADED = 24
_TIMEOUT_S = 300


class ModelHost:
    """A reload replaces the server's whole model list, so each server takes exactly one host."""

    def __init__(self, store: ObjectStore, address: str, folder: Path) -> None:
        self._store = store
        self._folder = folder.absolute() / _digest(address)
        shutil.rmtree(self._folder, ignore_errors=True)
        channel = open_channel(address)
        self._predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self._models = model_service_pb2_grpc.ModelServiceStub(channel)
        self._loaded: list[str] = []
        self._lock = threading.Lock()

    def predict(self, model_key: str, inputs: Mapping[str, object]) -> dict[str, Floats]:
        request = predict_pb2.PredictRequest()
        request.model_spec.name = _digest(model_key)
        for name, value in inputs.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
        try:
            return self._predict(request)
        except NotFoundError:
            # This is the first use, or the server has restarted and forgotten its list.
            self._load(model_key)
            return self._predict(request)

    def _predict(self, request: predict_pb2.PredictRequest) -> dict[str, Floats]:
        with calling("model server"):
            reply = self._predictions.Predict(request, timeout=_TIMEOUT_S, wait_for_ready=True)
        return {name: tf.make_ndarray(tensor) for name, tensor in reply.outputs.items()}

    def _load(self, model_key: str) -> None:
        name = _digest(model_key)
        with self._lock:
            self._copy(model_key, self._folder / name)
            wanted = [*(other for other in self._loaded if other != name), name][-_MAX_LOADED:]
            request = model_management_pb2.ReloadConfigRequest()
            for model in wanted:
                request.config.model_config_list.config.add(
                    name=model, base_path=str(self._folder / model), model_platform="tensorflow"
                )
            with calling("model server"):
                status = self._models.HandleReloadConfigRequest(request, timeout=_TIMEOUT_S).status
            if status.error_code:
                raise InvalidInputError(f"The model cannot be loaded: {status.error_message}")
            for dropped in set(self._loaded) - set(wanted):
                shutil.rmtree(self._folder / dropped, ignore_errors=True)
            self._loaded = wanted

    def _copy(self, model_key: str, base_path: Path) -> None:
        if base_path.exists():
            return
        graph = self._store.get(f"{model_key}/{GRAPH}")
        check_ops(graph)
        # The server polls its base paths, and must never see half a model.
        staging = self._folder / "staging"
        (staging / GRAPH).parent.mkdir(parents=True, exist_ok=True)
        (staging / GRAPH).write_bytes(graph)
        staging.rename(base_path)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
