"""Release 0.4.0 stored every time as UTC, and did not keep whether it had come with a zone."""

from types import SimpleNamespace

from alembic.command import upgrade
from sqlalchemy import select

from benthoscope.settings import Settings
from benthoscope.storage import open_store
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.db.schema import alembic_config
from benthoscope_gateway.volumes.metadata.time_zones import (
    ask_for_zone,
    show_time_zone,
    state_time_zone,
)
from support.scenes.cameras import photo

# The file, and the time that 0.4.0 stored for it.
IMAGES = {
    "local.jpg": (photo(1), "19:00"),
    "zoned.jpg": (photo(2, offset="+10:00"), "09:00"),
    "from-a-table.jpg": (photo(3), "08:30"),
    "unreachable.jpg": (None, "19:00"),
}


def test_no_earlier_time_is_converted_twice(tmp_path):
    settings = Settings(data_dir=tmp_path)
    backends = SimpleNamespace(db=Database(database_url(settings)), store=open_store(settings))
    backends.store.prepare()
    with backends.db.writing() as session:
        upgrade(alembic_config(session.connection()), "0005")
        rows = [
            "projects (id, name, key, created_at) VALUES (1, 'p', 'k', '2026-01-05')",
            "volumes (id, project_id, name, collection, created_at) "
            "VALUES (1, 1, 'v', 'c', '2026-01-05')",
        ]
        for name, (data, stored) in IMAGES.items():
            if data:
                backends.store.put(f"volumes/c/{name}", data)
            rows.append(
                "images (volume_id, filename, key, sha256, width, height, unusable, "
                f"fully_searched, taken_at) VALUES (1, '{name}', 'volumes/c/{name}', 's', 64, 48, "
                f"FALSE, FALSE, '2026-01-05 {stored}:00.000000')"
            )
        for row in rows:
            session.connection().exec_driver_sql(f"INSERT INTO {row}")
    backends.db.migrate()

    def state():
        with backends.db.reading() as session:
            images = session.scalars(select(t.Image).order_by(t.Image.id))
            times = [f"{i.taken_at:%H:%M}" if i.has_time_zone else None for i in images]
            volume = session.get_one(t.Volume, 1)
            return volume, times, ask_for_zone(show_time_zone(session, backends.store, volume))

    volume, times, question = state()
    assert times == [None] * 4
    assert question.startswith("4 images have a time without a zone")
    state_time_zone(backends, volume, "+10:00")
    _, times, question = state()
    assert times == ["09:00", "09:00", None, None]
    assert "import the file that gave it again" in question
    state_time_zone(backends, volume, "UTC")
    assert state()[1:] == (["19:00", "09:00", "08:30", "19:00"], None)
    backends.db.engine.dispose()
