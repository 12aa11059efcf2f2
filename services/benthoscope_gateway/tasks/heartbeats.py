"""Which gateways are alive. Their clocks must agree to within a few seconds."""

import math
import time
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database, insert_missing


class Presence:
    def __init__(self, db: Database, executor: str, workflow_version: str, lease_s: float) -> None:
        self._db, self._executor, self._version = db, executor, workflow_version
        self._lease_s, self.beat_every_s = lease_s, lease_s / 4
        self._last_beat = self._unbroken_since = -math.inf

    def beat(self) -> None:
        own = {"executor": self._executor}
        state = {
            "workflow_version": self._version,
            "alive_until": now() + timedelta(seconds=self._lease_s),
        }
        with self._db.writing() as session:
            insert_missing(session, t.Gateway, [own | state])
            session.execute(update(t.Gateway).filter_by(**own).values(state))
        if self._has_missed_beats():
            self._unbroken_since = time.monotonic()
        self._last_beat = time.monotonic()

    def leave(self) -> None:
        with self._db.writing() as session:
            session.execute(delete(t.Gateway).filter_by(executor=self._executor))

    def living(self, session: Session) -> dict[str, str]:
        """Their workflow versions by their names.

        What kept us from the database may have kept the others too, so they then get time.
        """
        gateways = select(t.Gateway)
        is_settled = time.monotonic() > self._unbroken_since + self._lease_s / 2
        if is_settled and not self._has_missed_beats():
            gateways = gateways.where(t.Gateway.alive_until > now())
        others = {each.executor: each.workflow_version for each in session.scalars(gateways)}
        return others | {self._executor: self._version}

    def _has_missed_beats(self) -> bool:
        return time.monotonic() > self._last_beat + 2 * self.beat_every_s


def forget_the_dead(session: Session) -> None:
    session.execute(delete(t.Gateway).where(t.Gateway.alive_until < now() - timedelta(days=1)))
