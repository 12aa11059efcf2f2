"""What is remembered from one push, or one archive, to the next."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope_gateway.db.base import Base, Dated, owner


class LabelChoice(Base):
    """Which label of another server a user has chosen for one of ours, in a push."""

    __tablename__ = "label_choices"
    __table_args__ = (UniqueConstraint("volume_id", "target", "folded_name"),)

    volume_id: Mapped[int] = owner("volumes")
    target: Mapped[str]
    folded_name: Mapped[str]  # empty for annotations without a label
    remote_label_id: Mapped[int | None]  # none leaves the label out


class Snapshot(Dated, Base):
    """A state of a volume that went into an archive, here or on a server that we imported from.

    A merge compares both sides with the latest state that they share, to tell who changed what.
    """

    __tablename__ = "snapshots"
    __table_args__ = (UniqueConstraint("volume_id", "name"),)

    volume_id: Mapped[int] = owner("volumes")
    name: Mapped[str]
    # They hold this server's ids, so they stay here. None if we know only the state's name.
    fingerprints: Mapped[bytes | None] = mapped_column(deferred=True)
