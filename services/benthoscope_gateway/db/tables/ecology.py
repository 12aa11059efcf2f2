"""What turns annotations into numbers: overlap, lengths and audits."""

from typing import Any

from sqlalchemy import Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference
from benthoscope_gateway.db.tables.catalogue import Image, Volume


class Overlap(Base):
    """Two images show the same seabed."""

    __tablename__ = "overlaps"
    __table_args__ = (UniqueConstraint("image_id", "earlier_id"),)

    image_id: Mapped[int] = owner("images")
    earlier_id: Mapped[int] = owner("images", index=True)
    motion: Mapped[list[Any]]  # from the earlier one, as `ecology.path.Motion` has it
    # The same with perspective, as `ecology.registration.Registration` has it. It is null where
    # the overlap is too narrow to tell, and where 0.7.0 or an earlier release measured it.
    homography: Mapped[list[Any] | None]


class OverlapRuling(Base):
    """A person has said that two images show different seabed. Measuring leaves it alone."""

    __tablename__ = "overlap_rulings"
    __table_args__ = (UniqueConstraint("image_id", "earlier_id"),)

    image_id: Mapped[int] = owner("images")
    earlier_id: Mapped[int] = owner("images", index=True)


class Length(Base):
    """An animal's body, as a person drew it."""

    __tablename__ = "lengths"
    __table_args__ = (UniqueConstraint("region_id"),)

    region_id: Mapped[int] = owner("regions")
    agent_id: Mapped[int] = reference("agents")
    line: Mapped[list[Any]]  # x, y, x, y


class Audit(Dated, Base):
    __tablename__ = "audits"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    seed: Mapped[int]
    size: Mapped[int]
    is_tiled: Mapped[bool]

    volume: Mapped[Volume] = relationship()


class AuditUnit(Base):
    """An image or a tile. An audit has a row for each, and their ids are in the drawn order."""

    __tablename__ = "audit_units"
    __table_args__ = (Index(None, "audit_id", "id"), FRESH_IDS)

    audit_id: Mapped[int] = owner("audits")
    image_id: Mapped[int] = owner("images", index=True)
    tile: Mapped[list[Any]]  # left, top, right, bottom
    # These three never change. They are as `ecology.animals.Animal.to_json` gives them.
    found: Mapped[list[Any]]
    likely: Mapped[list[Any]]
    # The animals that it shows, and that other frames count.
    elsewhere: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    # Of its frame, when they were frozen. Null where a release before 0.8.0 froze the whole image.
    owned_share: Mapped[float | None]
    weight: Mapped[float] = mapped_column(default=1, server_default="1")  # in the random order
    # The part that its frame owned when it was finished. Null for the whole image.
    searched_outline: Mapped[list[Any] | None]
    marks: Mapped[list[Any]] = mapped_column(default=list)  # see `ecology.marks.Mark`
    # Of the changes to single marks that have been applied, so that none is applied twice.
    change_keys: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    revision: Mapped[int] = mapped_column(default=0)
    done_by_id: Mapped[int | None] = reference("agents")
    # Its frame was not counted when the auditor went past it, so she did not choose to skip it.
    passed_over: Mapped[bool] = mapped_column(default=False, server_default=false())

    image: Mapped[Image] = relationship(lazy="selectin")
