import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.migration import MigrationContext
from sqlalchemy import text

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, alembic_config, database_url
from benthoscope_gateway.db.tables import Project, Volume
from benthoscope_gateway.usecases.volumes import show_volume


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def db(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    database = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    yield database
    database.engine.dispose()


def test_records_of_the_first_release_open(db):
    with db.writing() as session:
        upgrade(alembic_config(session.connection()), "0001")
        for statement in (
            "projects (id, name, key, created_at) VALUES (1, 'p', 'k', '2026-01-05 09:00:00')",
            "volumes (id, project_id, name, collection, created_at) "
            "VALUES (1, 1, 'v', 'c', '2026-01-05 09:00:00')",
            "tasks (volume_id, name, round, phases, phase, state, attempt, done, total, paces, "
            "losses, created_at) VALUES (1, 't', 0, '[\"ingest\"]', 'ingest', 'running', 1, 3, 9, "
            "'{}', '[]', '2026-01-05 09:00:00')",
        ):
            session.execute(text(f"INSERT INTO {statement}"))
    db.migrate()
    with db.reading() as session:
        volume = show_volume(session, session.get_one(Volume, 1))
    assert (volume.name, volume.remote, volume.task.done, volume.task.notes) == ("v", None, 3, [])


def test_migrations_give_the_declared_schema_and_refuse_a_newer_one(db):
    db.migrate()
    with db.writing() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Project.metadata)
            == []
        )
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer Benthoscope"):
        db.migrate()
