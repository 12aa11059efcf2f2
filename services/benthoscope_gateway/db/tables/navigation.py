"""Navigation logs."""

from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped

from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner


class NavigationLog(Dated, Base):
    """A file of times and positions. It is kept, so that its values can be worked out again."""

    __tablename__ = "navigation_logs"
    __table_args__ = (UniqueConstraint("volume_id", "sha256"), FRESH_IDS)

    volume_id: Mapped[int] = owner("volumes")
    name: Mapped[str]
    sha256: Mapped[str]
    options: Mapped[dict[str, Any]]  # as `api.navigation.LogOptions` has them
    is_applied: Mapped[bool]
