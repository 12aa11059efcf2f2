"""What is known about the places that classifiers look at: their features, and predictions."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, select
from sqlalchemy.orm import Session

from benthoscope.v1.common_pb2 import Circle, Classification, Crop
from benthoscope_gateway.annotations.regions import extent_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks, insert_rows
from benthoscope_gateway.db.locks import locking

Known = type[t.Description] | type[t.Prediction]


class Key(NamedTuple):
    """A corrected circle is another place."""

    image_id: int
    region_id: int | None
    x: float
    y: float
    r: float


_KEY = [getattr(t.Description, name) for name in Key._fields]


def key_of(crop: Crop) -> Key:
    circle = crop.circle
    return Key(crop.image_id, crop.region_id or None, circle.x, circle.y, circle.r)


def crop_of(region: t.Region) -> Crop:
    circle = Circle(x=region.x, y=region.y, r=region.r)
    return Crop(image_id=region.image_id, region_id=region.id, circle=circle, box=extent_of(region))


def is_current(table: Known) -> ColumnElement[bool]:
    """To join a region with what holds for its present circle."""
    return and_(
        table.region_id == t.Region.id, *(getattr(table, k) == getattr(t.Region, k) for k in "xyr")
    )


def embedded(session: Session, embedder: str, crops: Iterable[Crop]) -> set[Key]:
    keys = select(*_KEY).filter_by(embedder=embedder)
    queries = (
        keys.where(t.Description.image_id.in_(ids)) for ids in in_chunks(p.image_id for p in crops)
    )
    return {Key(*row) for query in queries for row in session.execute(query)}


def add_embeddings(session: Session, embedder: str, crops: Collection[Crop]) -> None:
    """To those that have been described."""
    by_key = {key_of(crop): crop for crop in crops}
    rows = select(t.Description.features, *_KEY).filter_by(embedder=embedder)
    for image_ids in in_chunks(crop.image_id for crop in crops):
        for features, *key in session.execute(rows.where(t.Description.image_id.in_(image_ids))):
            if crop := by_key.get(Key(*key)):
                crop.embedding = features


def store_held_out(
    session: Session, classifications: Sequence[Classification], model_id: int
) -> None:
    """Keep what a classifier said of its examples while they were held out."""
    insert_rows(
        session, t.HeldOutPrediction, [_prediction(each, model_id) for each in classifications]
    )


def store_classifications(
    session: Session, classifications: Sequence[Classification], embedder: str, model_id: int | None
) -> None:
    """They replace what there was. A classifier's own examples keep their held-out predictions."""
    for image_ids in in_chunks(classification.crop.image_id for classification in classifications):
        images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
        session.scalars(locking(images, t.Image)).all()
    descriptions = [
        key_of(each.crop)._asdict() | {"describer": embedder, "features": each.crop.embedding}
        for each in classifications
        if each.crop.embedding
    ]
    held_out = _held_out(session, classifications, model_id)
    predictions = [
        _prediction(each, model_id) | held_out.get(key_of(each.crop)[:2], {})
        for each in classifications
        if each.probabilities
    ]
    _replace(session, t.Description, descriptions, t.Description.embedder == embedder)
    _replace(session, t.Prediction, predictions)


def _prediction(classification: Classification, model_id: int | None) -> dict[str, Any]:
    said = {
        "model_id": model_id,
        "chances": classification.probabilities,
        "strangeness": classification.outlier_score,
    }
    return key_of(classification.crop)._asdict() | said


def _held_out(
    session: Session, classifications: Sequence[Classification], model_id: int | None
) -> dict[tuple[int, int | None], dict[str, Any]]:
    """Return them by image and region. They hold for a corrected circle too."""
    stored = select(t.HeldOutPrediction).filter_by(model_id=model_id)
    return {
        (each.image_id, each.region_id): {
            "chances": each.probabilities,
            "strangeness": each.outlier_score,
        }
        for ids in in_chunks(
            classification.crop.image_id
            for classification in classifications
            if classification.probabilities
        )
        for each in session.scalars(stored.where(t.HeldOutPrediction.image_id.in_(ids)))
    }


def _replace(
    session: Session, table: Known, rows: list[dict[str, Any]], *alike: ColumnElement[bool]
) -> None:
    old = delete(table).where(*alike)
    for ids in in_chunks(row["region_id"] for row in rows if row["region_id"]):
        session.execute(old.where(table.region_id.in_(ids)))
    for ids in in_chunks(row["image_id"] for row in rows if not row["region_id"]):
        session.execute(old.where(table.image_id.in_(ids), table.region_id.is_(None)))
    insert_rows(session, table, rows)
