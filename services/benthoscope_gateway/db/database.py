"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
from sqlalchemy import URL, Connection, create_engine, event, insert, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

from benthoscope.errors import ConflictError, InvalidInputError, UnavailableError
from benthoscope.settings import Settings
from benthoscope_gateway.db.base import Base

_MAX_IDS = 10_000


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
        self.engine = create_engine(url, pool_pre_ping=True, pool_size=10, max_overflow=50)
        if url.get_backend_name() == "sqlite":
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        self._writer = self.engine.execution_options(writes=True)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with _reachable(), Session(self.engine) as session:
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """All reads see one moment, as on SQLite they always do."""
        with self.reading() as session:
            if self.engine.dialect.name != "sqlite":
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Commits when the block ends without an exception."""
        with (
            _reachable(),
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def migrate(self) -> None:
        with self.writing() as session:
            try:
                alembic.command.upgrade(alembic_config(session.connection()), "head")
            except alembic.util.CommandError as error:
                raise ConflictError(f"The database is from a newer Benthoscope: {error}") from error


def alembic_config(connection: Connection) -> alembic.config.Config:
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
    )
    return config


def in_chunks(ids: Iterable[int]) -> list[list[int]]:
    """A statement takes only so many parameters."""
    distinct = sorted(set(ids))
    return [distinct[at : at + _MAX_IDS] for at in range(0, len(distinct), _MAX_IDS)]


def insert_rows(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> list[int]:
    """Many times faster than adding objects. Returns the new ids, in the order of the rows."""
    if not rows:
        return []
    # Ids rise row by row. Asking for them in order would cost SQLite a statement a row.
    return sorted(session.connection().scalars(insert(table).returning(table.id), rows))


def insert_missing(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> None:
    """Insert the rows that break no unique constraint, safely against other writers."""
    if rows:
        dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
        session.execute(dialect.insert(table).on_conflict_do_nothing(), rows)


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        reason = str(error.orig).partition("\n")[0]
        raise UnavailableError(f"The database is not available: {reason}") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 60000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns writer fails at once under contention; one that starts as a writer waits.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
