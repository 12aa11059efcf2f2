"""Runs stored models through TensorFlow Serving's API, on a server that shares our disk."""

import hashlib
import shutil
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import grpc
import tensorflow as tf
from prometheus_client import Gauge
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from benthoscope.arrays import Floats
from benthoscope.errors import (
    BenthoscopeError,
    InvalidInputError,
    NotFoundError,
    SidecarCrashedError,
    UnavailableError,
)
from benthoscope.models.detector_folder import GRAPH
from benthoscope.rpc.channels import open_channel
from benthoscope.rpc.security import Security
from benthoscope.rpc.status import calling
from benthoscope.serving.saved_model import check_ops
from benthoscope.storage import ObjectStore

_MAX_LOADED = 24
_TIMEOUT_S, _CHECK_TIMEOUT_S = 300, 3
_LOADED = Gauge("benthoscope_models_loaded", "Models that this replica has on its model server")


class ModelHost:
    """A reload replaces the server's whole model list, so each server takes exactly one host."""

    def __init__(self, store: ObjectStore, address: str, folder: Path, security: Security) -> None:
        self._store = store
        self._folder = folder.absolute() / hashlib.sha256(address.encode()).hexdigest()[:24]
        shutil.rmtree(self._folder, ignore_errors=True)
        channel = open_channel(address, security.without_tls())
        self._predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self._models = model_service_pb2_grpc.ModelServiceStub(channel)
        self._used_at: dict[str, float] = {}
        # The server's name for each model key. No name is used twice: TensorFlow Serving unloads in
        # the background, and would take the end of the old copy for a failure of the new one.
        self._names: dict[str, str] = {}
        self._is_synchronised = False  # the server may still hold the models of an earlier process
        self._lock = threading.Lock()

    def require_server(self) -> None:
        """Fail before any image is opened, so that none is blamed for the server's absence."""
        if not self.is_reachable():
            raise UnavailableError("The model server does not answer")

    def is_reachable(self) -> bool:
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": "none"})
        try:
            with suppress(NotFoundError), calling("model server"):
                self._models.GetModelStatus(request, timeout=_CHECK_TIMEOUT_S)
        except BenthoscopeError:
            return False
        return True

    def predict(
        self, model_key: str, inputs: Mapping[str, object], signature: str = ""
    ) -> dict[str, Floats]:
        """Run a model. Without a name, its default signature is meant."""
        request = predict_pb2.PredictRequest(model_spec={"signature_name": signature})
        for name, value in inputs.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
        self._used_at[model_key] = time.monotonic()
        if served_as := self._names.get(model_key):
            with suppress(NotFoundError):  # the server has restarted, and forgotten its list
                return self._predict(served_as, request)
        served_as = self._load(model_key)
        try:
            return self._predict(served_as, request)
        except NotFoundError as error:
            raise UnavailableError("The model server has restarted") from error

    def is_loaded(self, model_key: str) -> bool:
        return model_key in self._names

    def unload_idle(self, idle_s: float) -> None:
        with self._lock, suppress(BenthoscopeError):
            since = time.monotonic() - idle_s
            busy = {key: name for key, name in self._names.items() if self._used_at[key] > since}
            if busy != self._names or not self._is_synchronised:
                self._serve(busy)

    def _predict(self, name: str, request: predict_pb2.PredictRequest) -> dict[str, Floats]:
        request.model_spec.name = name
        with calling("model server"):
            try:
                reply = self._predictions.Predict(request, timeout=_TIMEOUT_S)
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNAVAILABLE:
                    raise SidecarCrashedError("The model server has stopped") from error
                raise
        return {name: tf.make_ndarray(tensor) for name, tensor in reply.outputs.items()}

    def _load(self, model_key: str) -> str:
        with self._lock:
            name = self._names.get(model_key) or uuid.uuid4().hex
            self._copy(model_key, self._folder / name)
            latest = sorted(self._names.keys() - {model_key}, key=self._used_at.__getitem__)
            others = {key: self._names[key] for key in latest[1 - _MAX_LOADED :]}
            try:
                self._serve(others | {model_key: name})
            except UnavailableError:
                raise
            except BenthoscopeError as error:
                self._serve(others)  # TensorFlow Serving keeps a failed model in its list
                raise InvalidInputError(f"The model cannot be loaded: {error}") from error
            return name

    def _serve(self, names_by_key: dict[str, str]) -> None:
        names = names_by_key.values()
        request = model_management_pb2.ReloadConfigRequest()
        request.config.model_config_list.SetInParent()  # an empty list is a list too
        for name in names:
            request.config.model_config_list.config.add(
                name=name, base_path=str(self._folder / name), model_platform="tensorflow"
            )
        with calling("model server"):
            status = self._models.HandleReloadConfigRequest(request, timeout=_TIMEOUT_S).status
        if status.error_code:
            raise InvalidInputError(status.error_message)
        self._names, self._is_synchronised = names_by_key, True
        _LOADED.set(len(names))
        for copy in self._folder.glob("*"):
            if copy.name not in names:
                shutil.rmtree(copy, ignore_errors=True)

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
