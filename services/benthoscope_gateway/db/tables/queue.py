"""What spares the review queue from reading all verdicts for each page.

These tables follow from the others, so archives leave them out. A migration that changes verdicts
or the status of regions must delete the checkpoints.
"""

from typing import Any

from sqlalchemy import Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope_gateway.db.base import Base, owner


class RegionChange(Base):
    """The regions that one transaction changed. Within a volume, ids rise in order of commit."""

    __tablename__ = "region_changes"
    __table_args__ = (
        Index(None, "volume_id", "id"),
        Index(None, "volume_id", "changes_tracks", "id"),
    )

    volume_id: Mapped[int] = owner("volumes")
    region_ids: Mapped[list[Any]]
    changes_tracks: Mapped[bool] = mapped_column(default=False, server_default=false())


class UnlinkedImage(Base):
    """An image whose sightings wait to be linked into tracks. It may have several rows."""

    __tablename__ = "unlinked_images"

    volume_id: Mapped[int] = owner("volumes", index=True)
    image_id: Mapped[int] = owner("images", index=True)
    cuts: Mapped[bool]  # The tracks that linking has led through it are undone first.


class QueueCheckpoint(Base):
    """The state of one agent's queue in one round, up to a change. See `review/state.py`."""

    __tablename__ = "queue_checkpoints"
    __table_args__ = (UniqueConstraint("job_id", "round", "agent_id"),)

    job_id: Mapped[int] = owner("jobs")
    round: Mapped[int]
    agent_id: Mapped[int] = owner("agents")
    summary_version: Mapped[str]
    pool_version: Mapped[str]
    last_change_id: Mapped[int]
    arrays: Mapped[bytes] = mapped_column(deferred=True)
