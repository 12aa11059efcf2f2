"""Triggers that note each change which makes a volume's stored values out of date.

The database runs them itself, so no writer can forget them. They are installed after the
migrations and removed before them, so a migration need not know of them.
"""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection, text, update

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.tables import Topic

_PREFIX = "benthoscope_change_"


@dataclass(frozen=True)
class Watch:
    """Rows that are inserted, updated or deleted in this table make these topics out of date."""

    table: type[Base]
    volume_id: str  # SQL that finds the volume of `{row}`
    topics: tuple[Topic, ...]
    columns: tuple[str, ...] = ()  # whose updates matter, if not those of all columns


def _all_but(table: type[Base], *ignored: str) -> tuple[str, ...]:
    return tuple(column.name for column in table.__table__.columns if column.name not in ignored)


def _through(table: str, column: str) -> str:
    return f"(SELECT volume_id FROM {table} WHERE id = {{row}}.{column})"


_OWN = "{row}.volume_id"
_OF_ITS_IMAGE = _through("images", "image_id")
_OF_ITS_REGION = (
    "(SELECT i.volume_id FROM regions r JOIN images i ON i.id = r.image_id"
    " WHERE r.id = {row}.region_id)"
)
# Which frames are reviewed depends on which are counted.
_FRAMES, _REVIEWS = (Topic.FRAMES, Topic.REVIEWS), (Topic.REVIEWS,)

# A test checks that these cover every column that the topics are computed from.
WATCHES = (
    Watch(t.Volume, "{row}.id", _FRAMES, ("optics", "camera_setups", "frame_rules")),
    Watch(t.Image, _OWN, _FRAMES, _all_but(t.Image, "fully_searched", "review_withdrawn")),
    Watch(t.Zone, _OWN, _FRAMES),
    Watch(t.Overlap, _OF_ITS_IMAGE, _FRAMES),
    Watch(t.OverlapRuling, _OF_ITS_IMAGE, _FRAMES),
    Watch(t.Image, _OWN, _REVIEWS, ("fully_searched",)),
    Watch(t.Region, _OF_ITS_IMAGE, _REVIEWS),
    Watch(t.RegionLabel, _OF_ITS_REGION, _REVIEWS),
    Watch(t.Score, _through("jobs", "job_id"), _REVIEWS),
    Watch(t.Verdict, _OWN, _REVIEWS),
    Watch(t.Task, _OWN, _REVIEWS, ("volume_id", "job_id", "round", "created_at", "name")),
    Watch(t.TaskImage, _OF_ITS_IMAGE, _REVIEWS, ("task_id", "image_id", "reviewed_by_id")),
    Watch(t.Import, _OWN, _REVIEWS),
    Watch(t.ImportImage, _OF_ITS_IMAGE, _REVIEWS),
)


def install_triggers(connection: Connection) -> None:
    """Install the triggers unless they are there. What was stored without them is not trusted."""
    wanted = _wanted(connection)
    if _installed(connection) == wanted.keys():
        return
    remove_triggers(connection)
    for statements in wanted.values():
        for statement in statements:
            connection.exec_driver_sql(statement)
    state = t.DerivedState
    connection.execute(update(state).values(release=None, generation=state.generation + 1))


def remove_triggers(connection: Connection) -> None:
    for name in sorted(_installed(connection)):
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"DROP TRIGGER {name}")
        else:
            connection.exec_driver_sql(f"DROP FUNCTION IF EXISTS {name}() CASCADE")


def _installed(connection: Connection) -> set[str]:
    if connection.dialect.name == "sqlite":
        query = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    else:
        query = "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)"
    return {name for name in connection.scalars(text(query)) if name.startswith(_PREFIX)}


def _wanted(connection: Connection) -> dict[str, list[str]]:
    """Return each trigger's statements by its name, which changes whenever they do."""
    define = _for_sqlite if connection.dialect.name == "sqlite" else _for_postgresql
    triggers = {}
    for watch in WATCHES:
        table = watch.table.__tablename__
        columns = ", ".join(f'"{name}"' for name in watch.columns)
        updating = f"UPDATE OF {columns}" if columns else "UPDATE"
        for event, row in (("INSERT", "NEW"), (updating, "NEW"), ("DELETE", "OLD")):
            when, volume_id = f'AFTER {event} ON "{table}"', watch.volume_id.format(row=row)
            unnamed = define("", when, volume_id, watch.topics)
            name = f"{_PREFIX}{table}_{hashlib.sha256(repr(unnamed).encode()).hexdigest()[:8]}"
            triggers[name] = define(name, when, volume_id, watch.topics)
    return triggers


def _insertion(volume_id: str, topic: Topic, transaction_number: str) -> str:
    """Return SQL that notes a change, unless the volume itself is being deleted."""
    return (
        "INSERT INTO volume_changes (volume_id, topic, transaction_number)"
        f" SELECT id, '{topic}', {transaction_number} FROM volumes WHERE id = {volume_id}"
    )


def _for_sqlite(name: str, when: str, volume_id: str, topics: tuple[Topic, ...]) -> list[str]:
    """There is one writer at a time, so each change replaces the last one's row by a new one."""
    body = " ".join(
        f"DELETE FROM volume_changes WHERE volume_id = {volume_id} AND topic = '{topic}';"
        f" {_insertion(volume_id, topic, '0')};"
        for topic in topics
    )
    return [f"CREATE TRIGGER {name} {when} BEGIN {body} END"]


def _for_postgresql(name: str, when: str, volume_id: str, topics: tuple[Topic, ...]) -> list[str]:
    body = " ".join(
        f"{_insertion(volume_id, topic, 'txid_current()')} ON CONFLICT DO NOTHING;"
        for topic in topics
    )
    return [
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN {body} RETURN NULL; END $$",
        f"CREATE TRIGGER {name} {when} FOR EACH ROW EXECUTE FUNCTION {name}()",
    ]
