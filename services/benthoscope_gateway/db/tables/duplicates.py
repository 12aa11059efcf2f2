"""What has been decided about annotations that may mark one animal."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped

from benthoscope_gateway.db.base import Base, Dated, owner, reference


class Merge(Dated, Base):
    """Another region stands for this one's animal. Its verdicts, length and links stay its own."""

    __tablename__ = "merges"
    __table_args__ = (UniqueConstraint("region_id"),)

    region_id: Mapped[int] = owner("regions")
    into_id: Mapped[int] = owner("regions", index=True)
    agent_id: Mapped[int | None] = reference("agents")  # none if the circles were identical
    # The merge holds while the merged region has this circle.
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]


class KeptApart(Dated, Base):
    """Two annotations mark two animals, however near they lie. The lower id comes first."""

    __tablename__ = "kept_apart"
    __table_args__ = (UniqueConstraint("region_id", "other_id"),)

    region_id: Mapped[int] = owner("regions")
    other_id: Mapped[int] = owner("regions", index=True)
    agent_id: Mapped[int] = reference("agents")
