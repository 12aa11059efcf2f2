"""What has been entered for reports."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope_gateway.db.base import Base, now, owner


class ReportDetails(Base):
    """The details of one choice of volumes. One of them keeps these, and so does its archive."""

    __tablename__ = "report_details"
    __table_args__ = (UniqueConstraint("volume_id", "others"),)

    volume_id: Mapped[int] = owner("volumes")
    others: Mapped[str]  # a digest of the other volumes' collections
    details: Mapped[dict[str, Any]]
    stated_at: Mapped[datetime] = mapped_column(default=now)
