"""What is known of a region besides its verdicts: tags, a note and automatic outlines."""

from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope.api.review import OutlineState
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db.base import Base, Dated, owner, reference
from benthoscope_gateway.db.geometry import GeometryJson


class TagChoice(Base):
    """An agent has put a tag on a region, or taken it off. It outranks the tags in verdicts."""

    __tablename__ = "tag_choices"
    __table_args__ = (UniqueConstraint("region_id", "label_id"),)

    region_id: Mapped[int] = owner("regions")
    label_id: Mapped[int] = reference("labels")
    agent_id: Mapped[int] = reference("agents")
    is_on: Mapped[bool]


class RegionTag(Base):
    """A tag that a region has. It follows from the choices, the verdicts and the merges."""

    __tablename__ = "region_tags"

    region_id: Mapped[int] = owner("regions", index=True)
    label_id: Mapped[int] = reference("labels")
    agent_id: Mapped[int] = reference("agents")  # who gave it


class Note(Base):
    __tablename__ = "notes"
    __table_args__ = (UniqueConstraint("region_id"),)

    region_id: Mapped[int] = owner("regions")
    agent_id: Mapped[int] = reference("agents")  # who wrote it last
    text: Mapped[str]


class AutomaticOutline(Dated, Base):
    """What the segmenter made of a region's shape. It applies while the region has that shape."""

    __tablename__ = "automatic_outlines"

    region_id: Mapped[int] = owner("regions", index=True)
    earlier_geometry: Mapped[Geometry] = mapped_column(GeometryJson)
    earlier_circle: Mapped[list[Any]]  # x, y, r
    geometry: Mapped[Geometry | None] = mapped_column(GeometryJson)  # null if it saw nothing
    doubt: Mapped[float | None]  # null if it came from a detector, a file or a program
    state: Mapped[OutlineState] = mapped_column(default=OutlineState.AUTOMATIC)
    decided_by_id: Mapped[int | None] = reference("agents")
