"""Test sets, and what models have found on them."""

from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.test_sets import TruthSource
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference, unique_name
from benthoscope_gateway.db.tables.catalogue import Volume


class TestSet(Dated, Base):
    """Fully annotated images of one volume, from which no later model learns."""

    __tablename__ = "test_sets"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    key: Mapped[str] = mapped_column(default=unique_name)  # the same on every server
    name: Mapped[str]
    source: Mapped[TruthSource]
    # The `models.kept_out.file_mark` of each image that may have overlapped its own at the start.
    # They outlast the deletion of such an image.
    neighbour_files: Mapped[list[Any]] = mapped_column(deferred=True)
    # Predictions name their labels. This has the folded name of each label that was deleted since,
    # with the name that its animals got, "" if they got none, or null if they left the test set.
    heirs: Mapped[dict[str, Any]] = mapped_column(default=dict)

    volume: Mapped[Volume] = relationship()


class TestImage(Base):
    """An image of a test set, with its frozen truth. Only deleting a label ever rewrites it."""

    __tablename__ = "test_images"
    __table_args__ = (UniqueConstraint("test_set_id", "image_id"),)

    test_set_id: Mapped[int] = owner("test_sets")
    image_id: Mapped[int] = owner("images", index=True)
    area: Mapped[list[Any]]  # the searched part, as an `ecology.parts.Outline`
    is_whole: Mapped[bool]  # All of its seabed outside the zones was searched.
    block: Mapped[int]  # It shares this number with the images that it may overlap.
    animals: Mapped[list[Any]]  # as `leaderboard.truth.TrueAnimal.to_json` gives them
    ignored: Mapped[list[Any]]  # geometries


class Entry(Dated, Base):
    """A model's or an outside program's place on a test set's leaderboard."""

    __tablename__ = "leaderboard_entries"
    __table_args__ = (FRESH_IDS,)

    test_set_id: Mapped[int] = owner("test_sets", index=True)
    model_id: Mapped[int | None] = reference("models")  # null for an outside program
    key: Mapped[str] = mapped_column(default=unique_name)  # the same on every server
    name: Mapped[str]
    kind: Mapped[str]  # "detector", "classifier" or "image_classifier"
    threshold: Mapped[float | None]  # the score from which recall and precision are given
    # These two are what the sender of outside predictions says.
    has_learnt: Mapped[bool | None]
    seconds_an_image: Mapped[float | None]
    is_finished: Mapped[bool] = mapped_column(default=False)
    notes: Mapped[list[Any]] = mapped_column(default=list)


class EntryImage(Base):
    """What an entry has found on one image."""

    __tablename__ = "leaderboard_entry_images"
    __table_args__ = (UniqueConstraint("entry_id", "image_id"),)

    entry_id: Mapped[int] = owner("leaderboard_entries")
    image_id: Mapped[int] = owner("images", index=True)
    findings: Mapped[list[Any]]  # They name their labels, so they hold no ids.
    seconds: Mapped[float | None]
