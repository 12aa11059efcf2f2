"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Select,
    bindparam,
    create_engine,
    event,
    func,
    insert,
    make_url,
    select,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from benthoscope import json_text
from benthoscope.errors import InvalidInputError, UnavailableError
from benthoscope.settings import Settings
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.locks import WriterQueue, lock_name
from benthoscope_gateway.db.schema import bring_up_to_date
from benthoscope_gateway.db.sqlite_rows import insert_into_sqlite
from benthoscope_gateway.db.triggers import install_triggers

_MAX_IDS = 10_000
_SHORTEST_WAIT_S = 1
_AFTER_SNAPSHOT = "after snapshot"
_LONGEST_WAIT_S = 60
_NOTICE_A_LOST_SERVER = {
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


def database_url(settings: Settings, sqlite_name: str = "benthoscope") -> URL:
    if settings.database_url is None:
        return URL.create(
            "sqlite", database=str(settings.data_dir.absolute() / f"{sqlite_name}.sqlite")
        )
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError:
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InvalidInputError("BENTHOSCOPE_DATABASE_URL must be a postgresql:// URL")
    return url.set(drivername="postgresql+psycopg")


class Database:
    def __init__(self, url: URL) -> None:
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            url,
            pool_pre_ping=True,
            pool_size=10,
            # PostgreSQL has only so many connections for all gateways together.
            max_overflow=80 if self._is_sqlite else 20,
            connect_args={} if self._is_sqlite else _NOTICE_A_LOST_SERVER,
            hide_parameters=True,
            json_serializer=json_text.compact,
            json_deserializer=json_text.parsed,
        )
        if self._is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        event.listen(self.engine, "begin", _begin_sqlite if self._is_sqlite else _begin_postgresql)
        self._writer = self.engine.execution_options(writes=True)
        self._writer_queue = WriterQueue(_LONGEST_WAIT_S)
        self._held_names: set[str] = set()
        self._names_changed = threading.Condition()

    def answers(self) -> bool:
        with suppress(UnavailableError), self.reading() as session:
            return bool(session.scalar(select(1)))
        return False

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with _reachable(), Session(self.engine) as session:
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """Open a session whose reads all see one moment, as on SQLite they always do."""
        afterwards: list[Callable[[Database], None]] = []
        with self.reading() as session:
            session.info[_AFTER_SNAPSHOT] = afterwards
            if not self._is_sqlite:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session
        for work in afterwards:
            work(self)

    @contextmanager
    def writing(self, waits: bool = True) -> Iterator[Session]:
        """Open a transaction, which commits when the block ends without an exception.

        Unless it `waits`, it soon gives up on a busy SQLite, with UnavailableError.
        """
        timeout_s = None if waits else _SHORTEST_WAIT_S
        with (
            self._writer_queue.turn(timeout_s) if self._is_sqlite else nullcontext(),
            _reachable(),
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def exclusively(self, *names: str) -> Iterator[None]:
        """Hold a lock on these names against all gateways, over any number of transactions."""
        with self._names_changed:
            self._names_changed.wait_for(lambda: self._held_names.isdisjoint(names))
            self._held_names.update(names)
        try:
            with self.reading() as session:
                for name in sorted(names):
                    lock_name(session, name)
                yield
        finally:
            with self._names_changed:
                self._held_names.difference_update(names)
                self._names_changed.notify_all()

    def migrate(self, with_triggers: bool = True) -> None:
        """Bring the schema up to date. The records in an archive are to have no triggers."""
        # SQLite changes a table by replacing it, which must not delete the rows that refer to it.
        migrator = self.engine.execution_options(writes=True, migrates=True)
        with _reachable(), Session(migrator) as session, session.begin():
            lock_name(session, "schema")
            connection = session.connection()
            try:
                bring_up_to_date(connection)
                if with_triggers:
                    install_triggers(connection)
            finally:
                connection.detach()


def is_snapshot(session: Session) -> bool:
    return _AFTER_SNAPSHOT in session.info


def after_snapshot(session: Session, work: Callable[[Database], None]) -> None:
    """Run the work when this snapshot has ended without an exception."""
    session.info[_AFTER_SNAPSHOT].append(work)


def in_chunks(ids: Iterable[int]) -> list[list[int]]:
    """Split the distinct ids into sorted lists, to bound the rows that are held at once.

    A query alone needs no chunks, since `among` takes any number of ids.
    """
    distinct = sorted(set(ids))
    return [distinct[at : at + _MAX_IDS] for at in range(0, len(distinct), _MAX_IDS)]


def count_of(session: Session, query: Select[Any]) -> int:
    """Return how many rows the query gives."""
    return session.scalars(select(func.count()).select_from(query.subquery())).one()


def insert_rows(
    session: Session, table: type[Base], rows: list[dict[str, Any]], **shared: Any
) -> list[int]:
    """Insert rows, many times faster than objects are added, and return their ids in order.

    All rows have the same keys. `shared` has the values that are the same in all of them.
    """
    if not rows:
        return []
    connection = session.connection()
    if connection.dialect.name == "sqlite":
        definition = Base.metadata.tables[table.__tablename__]
        return [*insert_into_sqlite(connection, definition, rows, shared)]
    # Ids rise row by row.
    return sorted(connection.scalars(insert(table).values(shared).returning(table.id), rows))


def update_rows(session: Session, table: type[Base], rows: Mapping[int, dict[str, Any]]) -> None:
    """Set the same columns in rows that are given by id. Loaded objects do not change."""
    if rows:
        values = [{"row_id": row_id, **row} for row_id, row in rows.items()]
        session.connection().execute(update(table).filter_by(id=bindparam("row_id")), values)


def insert_missing(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> None:
    """Insert the rows that break no unique constraint, safely against other writers."""
    if rows:
        dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
        session.execute(dialect.insert(table).on_conflict_do_nothing(), rows)


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except PoolTimeoutError as error:
        raise UnavailableError("The database is too busy") from error
    except DBAPIError as error:
        if not (isinstance(error, OperationalError) or error.connection_invalidated):
            raise
        reason = str(error.orig).partition("\n")[0]
        raise UnavailableError(f"The database is not available: {reason}") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    timeout = f"busy_timeout = {_LONGEST_WAIT_S * 1000}"
    for pragma in (timeout, "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_postgresql(connection: Connection) -> None:
    # A gateway that vanishes in the middle of a write must not hold its locks for ever.
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '30s'")


def _begin_sqlite(connection: Connection) -> None:
    if connection.get_execution_options().get("migrates"):
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    # A reader that turns writer fails at once under contention; one that starts as a writer waits.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
