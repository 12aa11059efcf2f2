import httpx
import hypothesis
import pytest

from benthoscope.synthetic import write_survey
from support import browsing, servers
from support.processes import Server

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    write_survey(folder, images=24, size_hw=(320, 448), seed=1)
    return folder


@pytest.fixture(scope="session")
def small_survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    write_survey(folder, images=5, size_hw=(320, 448), seed=2)
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `benthoscope serve` that may read every test's temporary folder."""
    running = Server(tmp_path_factory.mktemp("data"), allow=tmp_path_factory.getbasetemp())
    yield running
    running.stop()


@pytest.fixture
def client(server):
    with server.client() as connected:
        yield connected


@pytest.fixture
def http(server):
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(
        base_url=f"{server.url}/api/v1", headers=headers, trust_env=False, timeout=60
    ) as raw:
        yield raw


@pytest.fixture(scope="session")
def chromium():
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture
def app(chromium, server):
    with browsing.App(chromium, server) as opened:
        yield opened


@pytest.fixture(scope="session")
def s3_settings(tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("minio")) as settings:
        yield settings


@pytest.fixture
def postgres_url():
    with servers.postgres() as url:
        yield url
