"""Regions, and what models and people say of them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, false, func
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.review import Decision, Origin, OutlineSource, RejectKind, Status
from benthoscope.geometry.circles import Circle
from benthoscope.geometry.shapes import SHAPES_BY_NAME, Disc, Geometry, Shape
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference
from benthoscope_gateway.db.geometry import GeometryJson
from benthoscope_gateway.db.tables.accounts import Agent
from benthoscope_gateway.db.tables.catalogue import Image


class Region(Dated, Base):
    __tablename__ = "regions"
    __table_args__ = (
        Index(None, "image_id", "status"),
        Index(None, "status", "image_id"),
        Index(None, "on_annotation", "image_id"),
        FRESH_IDS,
    )

    image_id: Mapped[int] = owner("images")
    # As found or drawn: the shape, its circle as x, y, r, and its outline. They are written with
    # `columns_for`, and read as `original` and `detected_outline`.
    shape: Mapped[str] = mapped_column(default="circle")
    points: Mapped[list[Any]]
    outline: Mapped[list[Any] | None]
    # These follow from the original, the verdicts and any automatic outline. `corrected` is null
    # while the original holds.
    corrected: Mapped[Geometry | None] = mapped_column(GeometryJson)
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
    status: Mapped[Status] = mapped_column(default=Status.UNREVIEWED)
    refined: Mapped[bool] = mapped_column(default=False)  # a verdict gave its size
    outline_source: Mapped[OutlineSource | None]  # null unless its shape is a polygon
    # The segmenter has been given the shape that its verdicts add up to, whatever came of it.
    outline_tried: Mapped[bool] = mapped_column(default=False, server_default=false())
    # It is no annotation, and lies on an animal that has one, so nobody is asked about it.
    on_annotation: Mapped[bool] = mapped_column(default=False, server_default=false())
    # It is an annotation by a detector's accept in bulk, and nobody here has answered it since.
    is_bulk: Mapped[bool] = mapped_column(default=False, server_default=false())
    # A byte range of an object; none for a region that a person added.
    patch_key: Mapped[str | None]
    patch_offset: Mapped[int | None]
    patch_length: Mapped[int | None]
    patch_side: Mapped[float | None]
    # The name that one animal's sightings share. No other volume has it.
    track: Mapped[str | None] = mapped_column(index=True)
    # Linking put it into its track. Otherwise a person or a file did, which linking never undoes.
    is_linked: Mapped[bool] = mapped_column(default=False, server_default=false())
    arranged_at: Mapped[datetime | None]  # when a person last split or joined its track
    # It is a weak finding that fits its track loosely, so it inherits no accept.
    is_doubtful: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Every verdict that counts on it came through its track.
    is_inherited: Mapped[bool] = mapped_column(default=False, server_default=false())
    # From 0 to 1: how well it shows its animal, by its score, size and place in the frame.
    clarity: Mapped[float] = mapped_column(default=0.0, server_default="0")
    # The logarithm of its track's sightings over one more than the frames that have missed it.
    persistence: Mapped[float] = mapped_column(default=0.0, server_default="0")

    image: Mapped[Image] = relationship(lazy="joined", innerjoin=True)
    labels: Mapped[list["RegionLabel"]] = relationship(
        lazy="selectin", order_by="RegionLabel.id", cascade="all, delete-orphan"
    )

    @property
    def label_ids(self) -> list[int]:
        return [label.label_id for label in self.labels]

    @property
    def original(self) -> Geometry:
        """The geometry as it was found or drawn, before any correction."""
        return self.original_in(self.shape, self.points, self.outline)

    @staticmethod
    def original_in(shape: str, points: list[float], outline: list[float] | None) -> Geometry:
        if shape == Shape.POINT:
            return Geometry(Shape.POINT, tuple(points[:2]))
        if not outline or shape == Shape.CIRCLE:
            return Geometry(Shape.CIRCLE, tuple(points))
        return Geometry(SHAPES_BY_NAME[shape], tuple(outline))

    @property
    def geometry(self) -> Geometry:
        """The geometry as it is now. `x`, `y` and `r` are its circle."""
        return self.corrected or self.original

    @property
    def detected_outline(self) -> list[float] | None:
        """The outline that a detector saw inside a circle. It lapses when that is corrected."""
        return self.detected_outline_in(self.shape, self.outline, self.corrected)

    @staticmethod
    def detected_outline_in(
        shape: str, outline: list[float] | None, corrected: Geometry | None
    ) -> list[float] | None:
        return outline if outline and shape == Shape.CIRCLE and not corrected else None

    @classmethod
    def present_shape(cls) -> ColumnElement[str]:
        """Return SQL for the kind of shape that it has now."""
        return func.coalesce(cls.corrected["shape"].as_string(), cls.shape)

    @hybrid_property
    def is_point(self) -> bool:
        return self.geometry.shape == Shape.POINT

    @is_point.inplace.expression
    @classmethod
    def _is_point_in_sql(cls) -> ColumnElement[bool]:
        return cls.present_shape() == str(Shape.POINT)

    @hybrid_property
    def is_unfitted(self) -> bool:
        """Whether it is a model's circle that nobody has confirmed, corrected or outlined."""
        is_untouched = not (self.refined or self.outline_tried or self.corrected)
        return is_untouched and self.patch_key is not None and self.shape == Shape.CIRCLE

    @is_unfitted.inplace.expression
    @classmethod
    def _is_unfitted_in_sql(cls) -> ColumnElement[bool]:
        is_untouched = ~cls.refined & ~cls.outline_tried & cls.corrected.is_(None)
        return is_untouched & cls.patch_key.is_not(None) & (cls.shape == str(Shape.CIRCLE))

    @staticmethod
    def columns_for(
        geometry: Geometry, circle: Circle | None = None, detected_outline: Sequence[float] = ()
    ) -> dict[str, Any]:
        """Return the columns of a region that is found or drawn with this geometry.

        `circle` is the geometry's own, unless a model or a file has stated one.
        """
        x, y, r = (circle.x, circle.y, circle.r) if circle else geometry.circle
        outline = list(geometry.points if geometry.has_outline else detected_outline) or None
        shape = str(geometry.shape)
        return {"shape": shape, "points": [x, y, r], "outline": outline, "x": x, "y": y, "r": r}


class RegionLabel(Base):
    """A label that a region's verdicts agree on."""

    __tablename__ = "region_labels"

    region_id: Mapped[int] = owner("regions", index=True)
    label_id: Mapped[int] = reference("labels")


class ImageLabel(Base):
    """An agent's label on a whole image."""

    __tablename__ = "image_labels"
    __table_args__ = (UniqueConstraint("image_id", "agent_id", "label_id"),)

    image_id: Mapped[int] = owner("images")
    agent_id: Mapped[int] = reference("agents")
    label_id: Mapped[int] = reference("labels")


class RemoteLink(Base):
    """A region is, or once was, an annotation on another server."""

    __tablename__ = "remote_links"
    __table_args__ = (UniqueConstraint("region_id", "target"),)

    region_id: Mapped[int] = owner("regions")
    target: Mapped[str]
    annotation: Mapped[str]
    remote_label_ids: Mapped[list[Any]]
    # Of a video annotation: fingerprints of the key frames that we have sent, or are sending.
    sent_key_frames: Mapped[list[Any] | None]


class Score(Base):
    """A job found a region: as a proposal in round 0, or as a candidate in a later round."""

    __tablename__ = "scores"
    __table_args__ = (
        UniqueConstraint("region_id", "job_id", "round"),
        Index(None, "job_id", "round", "value", "region_id"),
    )

    region_id: Mapped[int] = owner("regions")
    job_id: Mapped[int] = owner("jobs")
    round: Mapped[int]
    value: Mapped[float]
    label_id: Mapped[int | None] = reference("labels")
    model_id: Mapped[int | None] = reference("models")

    region: Mapped[Region] = relationship()


class Verdict(Dated, Base):
    """What an agent says of a region. Verdicts are only appended, and an agent's latest counts.

    Those with the origin TRACK follow from others, and come and go with them.
    """

    __tablename__ = "verdicts"
    __table_args__ = (
        UniqueConstraint("agent_id", "key", "volume_id"),
        Index(None, "region_id", "id"),
        Index(None, "volume_id", "agent_id", "id"),
    )

    volume_id: Mapped[int] = owner("volumes")
    region_id: Mapped[int] = owner("regions")
    agent_id: Mapped[int] = reference("agents")
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    key: Mapped[str]  # its author's name for it, which makes sending it again harmless
    origin: Mapped[Origin] = mapped_column(default=Origin.REVIEW, server_default="review")
    source: Mapped[str | None]  # the `source` of its Import, or the `name` of its BulkCheck
    decision: Mapped[Decision]
    reject_kind: Mapped[RejectKind | None]
    label_ids: Mapped[list[Any]]
    # A correction: its circle as x, y and r, and its geometry unless that is the circle itself.
    # They are written with `columns_for`.
    circle: Mapped[dict[str, Any] | None]
    other_geometry: Mapped[Geometry | None] = mapped_column(GeometryJson)
    outline_source: Mapped[OutlineSource | None]  # if it says where its polygon came from
    level: Mapped[str | None]  # at which its author saw labels, or was limited to
    # Of the triage result that it is a part of. Only an expert's ruling has 1.
    confidence: Mapped[float | None]
    # An admin gave it against others' verdicts, which give way to it.
    overrules: Mapped[bool] = mapped_column(default=False, server_default=false())

    agent: Mapped[Agent] = relationship()

    @property
    def geometry(self) -> Geometry | None:
        """The geometry that it gives its region, if it corrects or confirms one."""
        if self.circle is None:
            return None
        return self.other_geometry or Geometry.of_circle(Disc(**self.circle))

    @staticmethod
    def columns_for(geometry: Geometry, circle: Disc) -> dict[str, Any]:
        """Return the columns of a verdict that gives its region this geometry."""
        other_geometry = None if geometry.shape == Shape.CIRCLE else geometry
        x, y, r = circle
        return {"circle": {"x": x, "y": y, "r": r}, "other_geometry": other_geometry}


class View(Dated, Base):
    """The first time that a region was handed to an agent in a round, with its circle then."""

    __tablename__ = "views"
    __table_args__ = (UniqueConstraint("region_id", "agent_id", "job_id", "round"),)

    region_id: Mapped[int] = owner("regions")
    agent_id: Mapped[int] = reference("agents")
    job_id: Mapped[int] = owner("jobs", index=True)
    round: Mapped[int]
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
    # It was handed to her again in that round, for a second look.
    is_repeated: Mapped[bool] = mapped_column(default=False, server_default=false())
