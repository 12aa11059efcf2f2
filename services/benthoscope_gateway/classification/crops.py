"""The crops that a classifier is shown, and its stored predictions for them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.v1.common_pb2 import Circle, Classification, Crop
from benthoscope_gateway.annotations.regions import extent_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks, insert_rows
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.embeddings import store as embeddings

# In one image, which only a mosaic reaches. More would not fit in a message.
MAX_CROPS = 20_000


def crop_of(region: t.Region) -> Crop:
    circle = Circle(x=region.x, y=region.y, r=region.r)
    return Crop(image_id=region.image_id, region_id=region.id, circle=circle, box=extent_of(region))


def store_held_out(
    session: Session, classifications: Sequence[Classification], model_id: int
) -> None:
    """Keep what a classifier said of its examples while they were held out."""
    rows = [_prediction_row(each, model_id) for each in classifications]
    insert_rows(session, t.HeldOutPrediction, rows)


def store_classifications(
    session: Session, classifications: Sequence[Classification], embedder: str, model_id: int | None
) -> None:
    """Store new embeddings and predictions in place of the earlier ones.

    A classifier has learnt its own examples by heart, so those get their held-out predictions.
    """
    for image_ids in in_chunks(each.crop.image_id for each in classifications):
        images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
        session.scalars(locking(images, t.Image)).all()
    embeddings.save_crops(session, embedder, (each.crop for each in classifications))
    rows = [_prediction_row(each, model_id) for each in classifications if each.probabilities]
    held_out = _held_out(session, {row["image_id"] for row in rows}, model_id)
    for row in rows:
        if own := held_out.get((row["image_id"], row["region_id"])):
            row.update(probabilities=own.probabilities, outlier_score=own.outlier_score)
    embeddings.replace_rows(session, t.Prediction, rows)


def _prediction_row(classification: Classification, model_id: int | None) -> dict[str, Any]:
    return embeddings.key_of(classification.crop)._asdict() | {
        "model_id": model_id,
        "probabilities": classification.probabilities,
        "outlier_score": classification.outlier_score,
    }


def _held_out(
    session: Session, image_ids: set[int], model_id: int | None
) -> dict[tuple[int, int | None], t.HeldOutPrediction]:
    """Return the held-out predictions by image and region. They hold for a corrected circle too."""
    stored = select(t.HeldOutPrediction).filter_by(model_id=model_id)
    return {
        (each.image_id, each.region_id): each
        for ids in in_chunks(image_ids)
        for each in session.scalars(stored.where(t.HeldOutPrediction.image_id.in_(ids)))
    }
