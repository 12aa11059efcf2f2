"""Triages: their items, who takes part, and the answers."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.triage import ItemState, Manner, Policy, Subject
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference
from benthoscope_gateway.db.tables.accounts import Agent
from benthoscope_gateway.db.tables.catalogue import Image, Volume
from benthoscope_gateway.db.tables.review import Region


class Triage(Dated, Base):
    """A shared review. Whoever changes any of its rows holds the lock on this one."""

    __tablename__ = "triages"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    job_id: Mapped[int | None] = owner("jobs")
    subject: Mapped[Subject]
    policy: Mapped[Policy]
    label_ids: Mapped[list[Any]]
    item_count: Mapped[int]
    lease_s: Mapped[float]
    interval_s: Mapped[float] = mapped_column(default=0)  # of the next round
    # The results are fixed when it is closed, and are verdicts or labels when it is finished.
    closed_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    volume: Mapped[Volume] = relationship()

    @property
    def choice_count(self) -> int:
        return max(len(self.label_ids), 1) + 1


class TriageItem(Base):
    __tablename__ = "triage_items"
    __table_args__ = (Index(None, "triage_id", "known"), FRESH_IDS)

    triage_id: Mapped[int] = owner("triages")
    image_id: Mapped[int] = owner("images", index=True)
    region_id: Mapped[int | None] = owner("regions", index=True)
    known: Mapped[int | None]  # a ruling, or without its author a gold label
    ruled_by_id: Mapped[int | None] = reference("agents")
    # The result, once the triage is closed.
    state: Mapped[ItemState | None]
    choice: Mapped[int | None]
    confidence: Mapped[float | None]

    image: Mapped[Image] = relationship(lazy="selectin")
    region: Mapped[Region | None] = relationship(lazy="selectin")
    ruled_by: Mapped[Agent | None] = relationship()


class Participant(Base):
    """An agent who takes part, in one manner."""

    __tablename__ = "seats"

    triage_id: Mapped[int] = owner("triages", index=True)
    agent_id: Mapped[int] = reference("agents")
    manner: Mapped[Manner]
    seen_at: Mapped[datetime | None]  # none once she has left

    agent: Mapped[Agent] = relationship(lazy="joined", innerjoin=True)


def _participant_column() -> Mapped[int]:
    """In the database, participants are called seats."""
    return mapped_column("seat_id", ForeignKey("seats.id", ondelete="CASCADE"), index=True)


class TriageLease(Base):
    """An item that a participant has been handed. It is hers for as long as she is present."""

    __tablename__ = "triage_leases"
    __table_args__ = (UniqueConstraint("item_id", "seat_id"),)

    item_id: Mapped[int] = owner("triage_items")
    participant_id: Mapped[int] = _participant_column()


class TriageAnswer(Base):
    """A participant's answer on an item. Answers are never changed."""

    __tablename__ = "triage_answers"
    __table_args__ = (UniqueConstraint("item_id", "seat_id"), Index(None, "triage_id", "id"))

    triage_id: Mapped[int] = owner("triages")
    item_id: Mapped[int] = owner("triage_items")
    participant_id: Mapped[int] = _participant_column()
    choice: Mapped[int | None]
    seconds: Mapped[float]

    participant: Mapped[Participant] = relationship()
