import pytest

from benthoscope.settings import Settings
from benthoscope_gateway.backends import Backends


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def backends(request, tmp_path, tmp_path_factory):
    """A database that has no tables yet, and an object store."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    settings = Settings(
        data_dir=tmp_path / "data",
        database_url=url,
        service_token="no service is ever called",
        allowed_roots=[tmp_path_factory.getbasetemp()],
    )
    made = Backends(settings)
    yield made
    made.db.engine.dispose()
