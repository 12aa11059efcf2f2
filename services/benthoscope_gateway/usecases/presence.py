"""Which gateways are alive. Their clocks must agree to within a few seconds."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database, insert_missing


def show_alive(db: Database, executor: str, for_s: float) -> None:
    with db.writing() as session:
        until = now() + timedelta(seconds=for_s)
        insert_missing(session, t.Gateway, [{"executor": executor, "alive_until": until}])
        session.execute(update(t.Gateway).filter_by(executor=executor).values(alive_until=until))


def leave(db: Database, executor: str) -> None:
    with db.writing() as session:
        session.execute(delete(t.Gateway).filter_by(executor=executor))


def living(session: Session) -> set[str]:
    return set(session.scalars(select(t.Gateway.executor).where(t.Gateway.alive_until > now())))


def forget_the_dead(session: Session) -> None:
    session.execute(delete(t.Gateway).where(t.Gateway.alive_until < now() - timedelta(days=1)))
