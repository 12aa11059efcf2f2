"""What embedders and classifiers have computed for regions and whole images."""

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped

from benthoscope_gateway.db.base import Base, owner, reference


class Embedding(Base):
    """One embedder's vector for a region, or for the whole image if there is no region."""

    __tablename__ = "embeddings"
    __table_args__ = (
        UniqueConstraint("region_id", "embedder"),
        Index(None, "image_id", "embedder"),
    )

    image_id: Mapped[int] = owner("images")
    region_id: Mapped[int | None] = owner("regions")
    embedder: Mapped[str]  # a name from `benthoscope.models.embedders`
    # The circle of a crop, whose embedding is out of date once the region has another circle.
    # It is null for a patch, whose embedding stays valid because the patch is never cut again.
    x: Mapped[float | None]
    y: Mapped[float | None]
    r: Mapped[float | None]
    vector: Mapped[bytes]  # little-endian float16


class PredictionColumns:
    """A classifier's output for a region with this circle, or for the whole image."""

    image_id: Mapped[int] = owner("images", index=True)
    region_id: Mapped[int | None] = owner("regions", index=True)
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
    model_id: Mapped[int] = reference("models")
    probabilities: Mapped[bytes]  # little-endian float16, one for each of the classifier's labels
    outlier_score: Mapped[float]  # above 1, it looks like none of the classifier's examples


class Prediction(PredictionColumns, Base):
    """The latest classifier's prediction. For one of its own examples, it is the held-out one."""

    __tablename__ = "predictions"


class HeldOutPrediction(PredictionColumns, Base):
    """What a classifier said of one of its own examples, while that was kept from its training."""

    __tablename__ = "held_out_predictions"
