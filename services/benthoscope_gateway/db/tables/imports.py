"""Annotations that came from another tool, and which images their authors searched."""

from sqlalchemy import UniqueConstraint, false, true
from sqlalchemy.orm import Mapped, mapped_column

from benthoscope.api.exchange import Searched
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner


class Import(Dated, Base):
    """A file of annotations, or a pull from another server."""

    __tablename__ = "imports"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    name: Mapped[str]
    source: Mapped[str]  # stands for the file's name or the server, so that a repeat is known
    searched: Mapped[Searched | None]  # null until the file or a person has said
    is_finished: Mapped[bool] = mapped_column(default=True, server_default=true())
    # It is unfinished, and an admin has chosen to go on with the part that it has stored.
    was_given_up: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Of an unfinished import. It is no foreign key, since archives do not carry such tasks.
    task_name: Mapped[str | None]


class ImportImage(Base):
    """An image that the volume, or the chosen subfolder, had at the time of an import."""

    __tablename__ = "import_images"
    __table_args__ = (UniqueConstraint("import_id", "image_id"),)

    import_id: Mapped[int] = owner("imports")
    image_id: Mapped[int] = owner("images", index=True)
    is_listed: Mapped[bool]
