import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.db.tables import Project


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def db(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    database = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    database.migrate()
    yield database
    database.engine.dispose()


def test_migrations_give_the_declared_schema_and_refuse_a_newer_one(db):
    with db.writing() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Project.metadata)
            == []
        )
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer Benthoscope"):
        db.migrate()
