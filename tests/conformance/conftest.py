"""A model server: the embedded one, or the one that --serving-address names."""

import shutil
import tempfile
from pathlib import Path

import pytest

from benthoscope.rpc.servers import start_server
from benthoscope.serving.host import ModelHost
from benthoscope.storage.folder import FolderStore
from benthoscope_modelserver.servicer import endpoints
from support.processes import free_port
from support.scenes.models import SECURITY


@pytest.fixture
def address(request):
    if given := request.config.getoption("--serving-address"):
        yield given
        return
    server = start_server(own := f"127.0.0.1:{free_port()}", endpoints(), SECURITY)
    yield own
    server.stop(None).wait()


@pytest.fixture
def shared_folder(request):
    folder = Path(tempfile.mkdtemp(dir=request.config.getoption("--serving-dir"))).absolute()
    folder.chmod(0o755)  # the server may run as another user
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path)


@pytest.fixture
def host(store, address, shared_folder):
    host = ModelHost(store, address, shared_folder, SECURITY)
    yield host
    host.unload_idle(0)
