"""The embedded server and its client, over real gRPC."""

import grpc
import numpy as np
import pytest
import tensorflow as tf
from benthoscope.rpc.transport import open_channel, start_server
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_management_pb2,
    model_service_pb2_grpc,
)

from benthoscope.errors import InvalidInputError
from benthoscope.model_folder import GRAPH
from benthoscope.serving.host import ModelHost
from benthoscope.serving.saved_model import export
from benthoscope.storage.folder import FolderStore
from benthoscope_modelserver.servicer import endpoints
from support.processes import free_port

X = {"x": np.float32([1, 2])}


@pytest.fixture
def store(tmp_path):
    objects = FolderStore(tmp_path / "objects")
    for factor in (2, 3):
        graph = export(lambda x, k=factor: {"y": x * k, "a": -x}, [tf.TensorSpec([None], name="x")])
        objects.put(f"times-{factor}/{GRAPH}", graph)
    return objects


@pytest.fixture
def address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture
def servers(address):
    running = [start_server(address, endpoints())]
    yield running
    running[-1].stop(None).wait()


@pytest.fixture
def host(store, address, servers, tmp_path):
    return ModelHost(store, address, tmp_path / "serving")


def test_models_load_on_first_use_and_again_after_a_restart(host, servers, address):
    assert host.predict("times-2", X)["y"].tolist() == [2, 4]
    assert host.predict("times-3", X)["a"].tolist() == [-1, -2]
    servers[0].stop(None).wait()
    servers.append(start_server(address, endpoints()))
    assert host.predict("times-3", X)["y"].tolist() == [3, 6]


def test_messages_may_exceed_the_grpc_default(host):
    assert host.predict("times-2", {"x": np.ones(3_000_000, np.float32)})["y"].sum() == 6_000_000


@pytest.mark.parametrize(
    "inputs", [{}, X | {"z": np.float32(1)}, {"x": np.int32([1])}, {"x": np.float32(1)}]
)
def test_predict_needs_exactly_the_signatures_inputs(host, inputs):
    with pytest.raises(InvalidInputError):
        host.predict("times-2", inputs)


def test_a_model_that_could_touch_files_is_never_loaded(host, store):
    model = SavedModel.FromString(store.get(f"times-2/{GRAPH}"))
    model.meta_graphs[0].graph_def.node.add(name="extra", op="WriteFile")
    store.put(f"altered/{GRAPH}", model.SerializeToString())
    with pytest.raises(InvalidInputError, match="not allowed: WriteFile"):
        host.predict("altered", X)


def test_a_model_that_fails_to_load_leaves_the_others_working(host, store):
    store.put(f"empty/{GRAPH}", b"")
    with pytest.raises(InvalidInputError, match="cannot be loaded"):
        host.predict("empty", X)
    assert host.predict("times-2", X)["y"].tolist() == [2, 4]


@pytest.mark.usefixtures("store", "servers")
def test_a_reload_replaces_the_whole_list(address, tmp_path):
    stub = model_service_pb2_grpc.ModelServiceStub(open_channel(address))

    def status(name):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": name})
        return stub.GetModelStatus(request, timeout=30).model_version_status[0]

    for name in ("times-2", "times-3"):
        request = model_management_pb2.ReloadConfigRequest()
        base_path = str(tmp_path / "objects" / name)
        request.config.model_config_list.config.add(
            name=name, base_path=base_path, model_platform="tensorflow"
        )
        stub.HandleReloadConfigRequest(request, timeout=30)
        assert (status(name).version, status(name).state) == (1, status(name).AVAILABLE)
    with pytest.raises(grpc.RpcError) as gone:
        status("times-2")
    assert gone.value.code() == grpc.StatusCode.NOT_FOUND
