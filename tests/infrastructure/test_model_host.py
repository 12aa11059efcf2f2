"""How a replica looks after its model server."""

import pytest
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from benthoscope.errors import InvalidInputError
from benthoscope.models.detector_folder import GRAPH
from benthoscope.rpc.servers import start_server
from benthoscope.serving.host import ModelHost
from benthoscope.storage.folder import FolderStore
from benthoscope_modelserver.servicer import endpoints
from support.processes import eventually, free_port
from support.scenes.models import SECURITY, X, store_multipliers


@pytest.fixture
def store(tmp_path):
    store_multipliers(objects := FolderStore(tmp_path / "objects"))
    return objects


@pytest.fixture
def address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture
def servers(address):
    running = [start_server(address, endpoints(), SECURITY)]
    yield running
    running[-1].stop(None).wait()


@pytest.fixture
def host(store, address, servers, tmp_path):
    return ModelHost(store, address, tmp_path / "serving", SECURITY)


def test_models_load_again_after_the_server_has_restarted(host, servers, address):
    assert host.predict("times-3", X)["y"].tolist() == [3, 6]
    servers[0].stop(None).wait()
    assert not host.is_reachable()
    servers.append(start_server(address, endpoints(), SECURITY))
    eventually(host.is_reachable)
    assert host.predict("times-3", X)["y"].tolist() == [3, 6]


def test_only_idle_models_are_unloaded_and_their_copies_removed(host, tmp_path):
    host.predict("times-2", X)
    for idle_s, copies in ((3600, 1), (0, 0)):
        host.unload_idle(idle_s)
        assert len(list((tmp_path / "serving").rglob("*.pb"))) == copies


def test_a_model_that_could_touch_files_is_never_loaded(host, store):
    model = SavedModel.FromString(store.get(f"times-2/{GRAPH}"))
    model.meta_graphs[0].graph_def.node.add(name="extra", op="WriteFile")
    store.put(f"altered/{GRAPH}", model.SerializeToString())
    with pytest.raises(InvalidInputError, match="not allowed: WriteFile"):
        host.predict("altered", X)
