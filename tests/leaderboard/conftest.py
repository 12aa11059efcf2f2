"""The database of the server that the tests share."""

import pytest

from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, database_url


@pytest.fixture(scope="module")
def db(server):
    settings = Settings(data_dir=server.data, database_url=server.database_url)
    database = Database(database_url(settings))
    yield database
    database.engine.dispose()
