"""All that Benthoscope relies on of TensorFlow Serving's gRPC API."""

import uuid

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from benthoscope.errors import InvalidInputError
from benthoscope.models.detector_folder import GRAPH
from benthoscope.rpc.channels import open_channel
from support.processes import eventually
from support.scenes.models import SECURITY, X, store_multipliers

AVAILABLE = get_model_status_pb2.ModelVersionStatus.AVAILABLE


@pytest.fixture(autouse=True)
def _models(store):
    store_multipliers(store)


class Protocol:
    """The bare calls."""

    def __init__(self, address, store, folder):
        channel = open_channel(address, SECURITY)
        self._models = model_service_pb2_grpc.ModelServiceStub(channel)
        self._predictions = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        # A server remembers the names that it has known.
        self._folder, self.names = folder, [uuid.uuid4().hex for _ in range(2)]
        for name, key in zip(self.names, ("times-2", "times-3"), strict=True):
            (folder / name / GRAPH).parent.mkdir(parents=True)
            (folder / name / GRAPH).write_bytes(store.get(f"{key}/{GRAPH}"))

    def reload(self, *names):
        request = model_management_pb2.ReloadConfigRequest()
        request.config.model_config_list.SetInParent()
        for name in names:
            request.config.model_config_list.config.add(
                name=name, base_path=str(self._folder / name), model_platform="tensorflow"
            )
        assert not self._models.HandleReloadConfigRequest(request, timeout=60).status.error_code

    def status(self, name):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": name})
        return self._models.GetModelStatus(request, timeout=30).model_version_status

    def predict(self, name):
        request = predict_pb2.PredictRequest(model_spec={"name": name})
        request.inputs["x"].CopyFrom(tf.make_tensor_proto(X["x"]))
        return tf.make_ndarray(self._predictions.Predict(request, timeout=30).outputs["y"]).tolist()


@pytest.fixture
def server(address, store, shared_folder):
    protocol = Protocol(address, store, shared_folder)
    yield protocol
    protocol.reload()


def code_of(call, *arguments):
    try:
        call(*arguments)
    except grpc.RpcError as error:
        return error.code()
    return grpc.StatusCode.OK


def test_an_unknown_model_is_not_found(server):
    for call in (server.status, server.predict):
        assert code_of(call, server.names[0]) == grpc.StatusCode.NOT_FOUND


def test_a_reload_returns_once_its_models_answer(server):
    server.reload(*server.names)
    assert [server.predict(name) for name in server.names] == [[2, 4], [3, 6]]
    assert [(each.version, each.state) for each in server.status(server.names[0])] == [
        (1, AVAILABLE)
    ]


def test_a_reload_replaces_the_whole_list(server):
    first, second = server.names
    server.reload(first)
    for kept, dropped in (([second], first), ([], second)):
        server.reload(*kept)
        eventually(
            lambda name=dropped: code_of(server.predict, name) == grpc.StatusCode.NOT_FOUND, 30
        )


def test_a_name_may_appear_once(server):
    assert code_of(server.reload, *server.names[:1] * 2) == grpc.StatusCode.INVALID_ARGUMENT


def test_models_load_on_first_use_and_again_after_they_were_unloaded(host):
    assert host.is_reachable()
    for _ in range(2):
        assert host.predict("times-2", X)["y"].tolist() == [2, 4]
        assert host.predict("times-3", X)["a"].tolist() == [-1, -2]
        host.unload_idle(0)


def test_messages_may_exceed_the_grpc_default(host):
    assert host.predict("times-2", {"x": np.ones(3_000_000, np.float32)})["y"].sum() == 6_000_000


@pytest.mark.parametrize("inputs", [{}, X | {"z": np.float32(1)}, {"x": np.int32([1])}])
def test_predict_needs_exactly_the_signatures_inputs(host, inputs):
    with pytest.raises(InvalidInputError):
        host.predict("times-2", inputs)


def test_a_model_that_fails_to_load_leaves_the_others_working(host, store):
    host.predict("times-2", X)
    store.put(f"empty/{GRAPH}", b"")
    for _ in range(2):
        with pytest.raises(InvalidInputError, match="cannot be loaded"):
            host.predict("empty", X)
    assert [host.predict(key, X)["y"][0] for key in ("times-2", "times-3")] == [2, 3]
