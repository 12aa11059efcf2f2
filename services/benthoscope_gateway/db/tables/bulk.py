"""Checks of a random sample, after which a detector's surest candidates are accepted unseen."""

from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, UniqueConstraint, exists
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.bulk import CheckState
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference, unique_name
from benthoscope_gateway.db.tables.accounts import Agent
from benthoscope_gateway.db.tables.review import Region


class BulkCheck(Dated, Base):
    """It outlives its job, as its accepts do. Whoever adds members holds the lock on this row."""

    __tablename__ = "bulk_checks"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    round: Mapped[int]
    name: Mapped[str] = mapped_column(default=unique_name)  # the `source` of its verdicts
    detector_id: Mapped[int] = reference("agents")
    # These are fixed at the start. Without a label, it covers all candidates.
    label_id: Mapped[int | None] = reference("labels")
    min_score: Mapped[float]
    precision: Mapped[float]
    confidence: Mapped[float]
    stake: Mapped[float]
    seed: Mapped[int]
    state: Mapped[CheckState] = mapped_column(default=CheckState.OPEN)
    is_walk_over: Mapped[bool] = mapped_column(default=False)  # no more members are added
    # These are written when it stops being open. It accepts among its first `length` members.
    sampled: Mapped[int] = mapped_column(default=0)
    wrong: Mapped[int] = mapped_column(default=0)
    length: Mapped[int] = mapped_column(default=0)
    most_wrong: Mapped[int] = mapped_column(default=0)
    accepted: Mapped[int] = mapped_column(default=0)

    detector: Mapped[Agent] = relationship()


class BulkMember(Base):
    """A candidate that a check has tossed a coin for, with its circle at that time."""

    __tablename__ = "bulk_members"
    __table_args__ = (UniqueConstraint("check_id", "position"),)

    check_id: Mapped[int] = owner("bulk_checks")
    position: Mapped[int]
    # Deleting an image must not take its errors out of the sample, so the row stays.
    region_id: Mapped[int | None] = mapped_column(
        ForeignKey("regions.id", ondelete="SET NULL"), index=True
    )
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
    chance: Mapped[float]
    is_drawn: Mapped[bool]

    @classmethod
    def holds_region(cls) -> ColumnElement[Any]:
        """Return SQL for whether a region must keep its circle, as a check may yet accept it."""
        is_pending = BulkCheck.state.in_([CheckState.OPEN, CheckState.ACCEPTING])
        return (
            exists()
            .where(cls.region_id == Region.id, cls.check_id == BulkCheck.id, is_pending)
            .where(BulkCheck.job_id.is_not(None))
            .correlate(Region)
        )
