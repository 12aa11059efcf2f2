"""What models have said, exactly as they said it."""

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.geometry.shapes import Geometry
from benthoscope.models.cues import Cue
from benthoscope_gateway.db.base import Base, owner, reference
from benthoscope_gateway.db.geometry import GeometryJson
from benthoscope_gateway.db.tables.review import Region


class Detection(Base):
    """One thing that one model found. It is written once, and never changed.

    Its region is what people review. That may be resized, corrected or found again by another
    model. A `Score` puts the region into a round's queue.
    """

    __tablename__ = "detections"
    __table_args__ = (
        UniqueConstraint("region_id", "job_id", "round"),
        Index(None, "job_id", "id"),
        Index(None, "model_id", "id"),
    )

    region_id: Mapped[int] = owner("regions")
    job_id: Mapped[int] = owner("jobs")
    round: Mapped[int]
    # The detector, or the classifier whose saliency map it came from. Null for novelty detection.
    model_id: Mapped[int | None] = reference("models")
    # Null if a release before 0.5.0 found it, and did not keep its shape.
    geometry: Mapped[Geometry | None] = mapped_column(GeometryJson)
    label_id: Mapped[int | None] = reference("labels")
    score: Mapped[float]
    # Null unless the default method of Stage I proposed it, in release 0.6.0 or later.
    cue: Mapped[Cue | None]

    region: Mapped[Region] = relationship()
