"""Storing values that are computed from a whole volume, so that they are never out of date.

Triggers note every change in `volume_changes`. A snapshot that sees no such note reads the stored
values. One that sees a note computes the values afresh and answers with those. When it has ended,
the values are stored and the notes that it saw are deleted. Notes of later changes stay.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from benthoscope.errors import UnavailableError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, after_snapshot, insert_missing, is_snapshot
from benthoscope_gateway.db.id_lists import among

# Another release may compute other values, also while both run during an upgrade.
_RELEASE = version("benthoscope")

Write = Callable[[Session], None]


class DerivedValues:
    """The state of one topic of one volume, as a session sees it.

    Only a snapshot uses stored values. Any other session could see them change between two reads.
    """

    def __init__(self, session: Session, volume_id: int, topic: t.Topic) -> None:
        self._session = session
        self._key: dict[str, Any] = {"volume_id": volume_id, "topic": topic}
        columns = t.DerivedState.generation, t.DerivedState.release, t.DerivedState.value
        state = session.execute(select(*columns).filter_by(**self._key)).first()
        self._generation: int = state.generation if state else 0
        self._change_ids = session.scalars(select(t.VolumeChange.id).filter_by(**self._key)).all()
        is_complete = state is not None and state.release == _RELEASE
        self.are_current = is_snapshot(session) and is_complete and not self._change_ids
        self.value: dict[str, Any] | None = state.value if state else None

    def store_later(
        self, writes: Sequence[Write] = (), value: dict[str, Any] | None = None
    ) -> None:
        """When the snapshot has ended, run each write in a short transaction of its own."""
        if is_snapshot(self._session):
            after_snapshot(self._session, partial(self._store, writes, value))

    def _store(self, writes: Sequence[Write], value: dict[str, Any] | None, db: Database) -> None:
        # The reader has its answer. It gives up if the database is busy or the volume is gone.
        steps: list[Write] = [*writes, partial(self._complete, value)]
        with suppress(UnavailableError, IntegrityError):
            for write in steps:
                with db.writing(waits=False) as session:
                    if not self._take_next_generation(session):
                        return
                    write(session)

    def _take_next_generation(self, session: Session) -> bool:
        """Return False if another reader has stored anything since, which may be newer."""
        state = t.DerivedState
        insert_missing(session, state, [self._key | {"generation": 0}])
        unchanged = update(state).filter_by(**self._key, generation=self._generation)
        self._generation += 1
        taken = unchanged.values(generation=self._generation, release=None).returning(state.id)
        return session.scalar(taken) is not None

    def _complete(self, value: dict[str, Any] | None, session: Session) -> None:
        state = update(t.DerivedState).filter_by(**self._key)
        session.execute(state.values(release=_RELEASE, value=value))
        seen = delete(t.VolumeChange).where(among(t.VolumeChange.id, self._change_ids))
        session.execute(seen.execution_options(synchronize_session=False))
