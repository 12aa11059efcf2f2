"""Which gateways are alive. Their clocks must agree to within a few seconds."""

import math
import time
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database, insert_missing


class Heartbeat:
    """Renews this gateway's lease. Once a lease has run out, its gateway's tasks are taken over."""

    def __init__(self, db: Database, executor: str, lease_s: float) -> None:
        self._db = db
        self._executor = executor
        self._lease_s = lease_s
        self.interval_s = lease_s / 4
        self._last_beat = -math.inf
        self._unbroken_since = -math.inf

    def beat(self) -> None:
        alive_until = now() + timedelta(seconds=self._lease_s)
        own_row = update(t.Gateway).filter_by(executor=self._executor)
        with self._db.writing() as session:
            row = {"executor": self._executor, "alive_until": alive_until}
            insert_missing(session, t.Gateway, [row])
            session.execute(own_row.values(alive_until=alive_until))
        if self._has_missed_beats():
            self._unbroken_since = time.monotonic()
        self._last_beat = time.monotonic()

    def give_up_lease(self) -> None:
        with self._db.writing() as session:
            session.execute(delete(t.Gateway).filter_by(executor=self._executor))

    def living_gateways(self, session: Session) -> set[str]:
        """Return the names of the gateways that count as alive.

        If this gateway has just been cut off from the database, the others may have been too.
        They all count as alive until they have had time to renew their leases.
        """
        names = select(t.Gateway.executor)
        has_been_connected = time.monotonic() > self._unbroken_since + self._lease_s / 2
        if has_been_connected and not self._has_missed_beats():
            names = names.where(t.Gateway.alive_until > now())
        return {self._executor, *session.scalars(names)}

    def _has_missed_beats(self) -> bool:
        return time.monotonic() > self._last_beat + 2 * self.interval_s


def delete_dead_gateways(session: Session) -> None:
    session.execute(delete(t.Gateway).where(t.Gateway.alive_until < now() - timedelta(days=1)))
