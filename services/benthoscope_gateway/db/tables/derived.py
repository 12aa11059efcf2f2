"""Values that follow from a volume's other records, and are stored only to be read quickly.

`db.derived` says how they are kept up to date.
"""

from enum import StrEnum
from typing import Any

from sqlalchemy import Index, UniqueConstraint, true
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope.api.frames import ScaleHold, ScaleSource
from benthoscope_gateway.db.base import FRESH_IDS, Base, owner
from benthoscope_gateway.db.tables.cover import PointPredictions, SubstrateMap
from benthoscope_gateway.db.tables.queue import QueueCheckpoint, RegionChange, UnlinkedImage


class Topic(StrEnum):
    """A set of values that is computed for a whole volume at once."""

    FRAMES = "frames"
    REVIEWS = "reviews"


class VolumeChange(Base):
    """A topic's stored values are out of date. Only the triggers of `db.triggers` add such rows."""

    __tablename__ = "volume_changes"
    __table_args__ = (UniqueConstraint("volume_id", "topic", "transaction_number"), FRESH_IDS)

    volume_id: Mapped[int] = owner("volumes")
    topic: Mapped[Topic]
    # On PostgreSQL each transaction has its own row, so that writers never wait for each other.
    transaction_number: Mapped[int]


class DerivedState(Base):
    """How far a topic's values have been stored for a volume."""

    __tablename__ = "derived_states"
    __table_args__ = (UniqueConstraint("volume_id", "topic"),)

    volume_id: Mapped[int] = owner("volumes")
    topic: Mapped[Topic]
    generation: Mapped[int]  # rises with each write of the topic's values
    release: Mapped[str | None]  # that computed them; null while they are incomplete
    value: Mapped[dict[str, Any] | None]  # for a topic that has no table of its own


class StoredFrame(Base):
    """The columns are the fields of `frames.derived.DerivedFrame`."""

    __tablename__ = "frames"
    __table_args__ = (
        UniqueConstraint("volume_id", "image_id"),
        Index(None, "volume_id", "position"),
        Index(None, "volume_id", "has_pairs", "position"),
        Index(None, "volume_id", "station_id"),
    )

    volume_id: Mapped[int] = owner("volumes")
    # It is no foreign key, so that storing frames takes no locks on images.
    image_id: Mapped[int]
    position: Mapped[int]
    position_by_name: Mapped[int]
    transect: Mapped[str | None]
    is_measured: Mapped[bool]
    metres_per_px: Mapped[float | None]
    scale_source: Mapped[ScaleSource | None]
    scale_hold: Mapped[ScaleHold | None]
    perspective: Mapped[dict[str, Any] | None]
    to_metres: Mapped[list[Any] | None]
    area_m2: Mapped[float | None]
    whole_area_m2: Mapped[float | None]
    is_usable: Mapped[bool] = mapped_column(server_default=true())
    is_counted: Mapped[bool]
    owned_share: Mapped[float] = mapped_column(server_default="1")
    owned_outline: Mapped[list[Any] | None]
    station_id: Mapped[int | None]
    to_station: Mapped[list[Any] | None]
    nearby: Mapped[list[Any] | None]
    fingerprint: Mapped[str | None]
    overlaps_id: Mapped[int | None]
    motion: Mapped[list[Any] | None]
    distinct_from_ids: Mapped[list[Any] | None]
    unmatched_id: Mapped[int | None]
    has_pairs: Mapped[bool]


# These are computed again wherever they are missing, so they go into no archive.
DERIVED = (
    VolumeChange,
    DerivedState,
    StoredFrame,
    RegionChange,
    QueueCheckpoint,
    UnlinkedImage,
    PointPredictions,
    SubstrateMap,
)
