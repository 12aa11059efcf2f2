"""Cover surveys, their sample points, and the answers on them. No point is ever a region."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.cover import PointDesign
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference, unique_name
from benthoscope_gateway.db.tables.accounts import Agent
from benthoscope_gateway.db.tables.catalogue import Volume


class CoverSurvey(Dated, Base):
    """Whoever writes its points, answers or leases holds the lock on this row."""

    __tablename__ = "cover_surveys"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    name: Mapped[str]
    collection: Mapped[str] = mapped_column(default=unique_name)  # the same in every archive
    design: Mapped[PointDesign]
    points_per_image: Mapped[int | None]
    margin: Mapped[float] = mapped_column(default=0.0)
    seed: Mapped[int] = mapped_column(default=0)
    skips_overlap: Mapped[bool] = mapped_column(default=False)
    # Of imported points: stands for the file's name or the server, so that a repeat is known.
    source: Mapped[str | None]
    learns_from_id: Mapped[int | None] = mapped_column(
        ForeignKey("cover_surveys.id", ondelete="SET NULL")
    )
    revision: Mapped[int] = mapped_column(default=0)  # rises whenever points or their labels change
    # The latest task that describes its points. It is no foreign key, since archives lack those.
    task_id: Mapped[int | None]
    predicted_from: Mapped[int] = mapped_column(default=0)  # the answers that the predictions knew
    is_deleted: Mapped[bool] = mapped_column(default=False)  # while its rows are being removed

    volume: Mapped[Volume] = relationship()

    @property
    def key(self) -> str:
        """The prefix of its objects, which are deleted with it."""
        return f"{self.volume.key}/cover/{self.collection}"


class NoPoints(StrEnum):
    """Why an image was given no points."""

    OVERLAP = "overlap"
    NO_ROOM = "no_room"


class SurveyImage(Base):
    """An image that has had its turn at getting a survey's points."""

    __tablename__ = "survey_images"
    __table_args__ = (UniqueConstraint("survey_id", "image_id"),)

    survey_id: Mapped[int] = owner("cover_surveys")
    image_id: Mapped[int] = owner("images", index=True)
    no_points: Mapped[NoPoints | None]
    # The CPCe file that its points came from, whose paths, notes and header an export writes back.
    cpce_text: Mapped[str | None] = mapped_column(deferred=True)


class SamplePoint(Base):
    __tablename__ = "sample_points"
    __table_args__ = (
        Index(None, "survey_id", "rank"),
        Index(None, "survey_id", "label_id", "rank"),
        Index(None, "image_id", "survey_id"),
        FRESH_IDS,
    )

    survey_id: Mapped[int] = owner("cover_surveys")
    image_id: Mapped[int] = owner("images")
    x: Mapped[float]
    y: Mapped[float]
    # An extra point, which a person has placed, has neither of these two.
    number: Mapped[int | None]  # within its image, from 1
    # A random number below 2**53. Only the order matters, so later images' points fall in between.
    rank: Mapped[int | None]
    remote_id: Mapped[str | None]  # a server's set and its id there, once pulled or pushed
    # These follow from its answers. A label may have been merged since, so read it through the
    # tree. `label_id` is people's, and during a dispute it is the earliest that still stands.
    label_id: Mapped[int | None] = reference("labels")
    is_disputed: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The latest answer of a model or a program. Our classifier's suggestions are no answers.
    machine_label_id: Mapped[int | None] = reference("labels")
    # What our classifier said when it last went over all points.
    predicted_label_id: Mapped[int | None] = mapped_column(
        ForeignKey("labels.id", ondelete="SET NULL")
    )
    confidence: Mapped[float | None]


class PointAnswer(Dated, Base):
    """What an agent says of a point. Answers are only appended, and an agent's latest counts.

    The answers on one point have rising times, and those give their order.
    """

    __tablename__ = "point_answers"
    __table_args__ = (UniqueConstraint("survey_id", "agent_id", "key"),)

    survey_id: Mapped[int] = owner("cover_surveys")
    point_id: Mapped[int] = owner("sample_points", index=True)
    agent_id: Mapped[int] = reference("agents")
    key: Mapped[str]  # its author's name for it, which makes sending it again harmless
    label_id: Mapped[int | None] = reference("labels")  # null takes its author's answer back
    level: Mapped[str | None]  # at which its author saw labels, or was limited to
    overrules: Mapped[bool] = mapped_column(default=False)  # an admin's ruling against others
    made_at: Mapped[datetime | None]  # of an imported one, as its file says
    score: Mapped[float | None]  # of another tool's classifier, from 0 to 1

    agent: Mapped[Agent] = relationship()


class PointLease(Base):
    """A point has been handed to an agent, so others get other points for a while."""

    __tablename__ = "point_leases"
    __table_args__ = (UniqueConstraint("point_id"),)

    survey_id: Mapped[int] = owner("cover_surveys", index=True)
    point_id: Mapped[int] = owner("sample_points")
    agent_id: Mapped[int] = owner("agents")
    expires_at: Mapped[datetime]


class PointEmbedding(Base):
    __tablename__ = "point_embeddings"
    __table_args__ = (UniqueConstraint("point_id"),)

    point_id: Mapped[int] = owner("sample_points")
    embedder: Mapped[str]  # a name from `benthoscope.models.embedders`
    vector: Mapped[bytes]


class PointPredictions(Base):
    """The classifier's probabilities for a survey's points on one image."""

    __tablename__ = "point_predictions"
    __table_args__ = (UniqueConstraint("survey_id", "image_id"),)

    survey_id: Mapped[int] = owner("cover_surveys")
    image_id: Mapped[int] = owner("images", index=True)
    label_ids: Mapped[bytes]
    point_ids: Mapped[bytes]
    probabilities: Mapped[bytes]


class SubstrateMap(Base):
    """The labels that a survey's classifier has given to the cells of one image."""

    __tablename__ = "substrate_maps"
    __table_args__ = (UniqueConstraint("survey_id", "image_id"),)

    survey_id: Mapped[int] = owner("cover_surveys")
    image_id: Mapped[int] = owner("images", index=True)
    classifier: Mapped[str]  # a fingerprint of what the classifier had learnt
    label_ids: Mapped[list[Any]]  # of the cells, row by row
    # Pairs of a sample point's id and the label that its cell gets without that point's answer.
    held_out: Mapped[list[Any]]
