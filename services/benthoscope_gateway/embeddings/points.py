"""Saving and finding the embeddings of sample points."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import ImageResult
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.id_lists import among

_IS_CURRENT = t.PointEmbedding.embedder == Embedder.POINTS


def is_embedded() -> ColumnElement[bool]:
    """Return the condition that a sample point has an embedding."""
    return exists().where(t.PointEmbedding.point_id == t.SamplePoint.id, _IS_CURRENT)


def vectors_of(session: Session, point_ids: Iterable[int]) -> dict[int, bytes]:
    """Return the embeddings of those points that have one, by point id."""
    rows = select(t.PointEmbedding.point_id, t.PointEmbedding.vector)
    rows = rows.where(among(t.PointEmbedding.point_id, point_ids), _IS_CURRENT)
    return {point_id: vector for point_id, vector in session.execute(rows)}  # noqa: C416


def save_points(session: Session, results: Iterable[ImageResult]) -> None:
    """Store the embeddings in a service's results, for those points that still exist."""
    crops = (each.crop for result in results for each in result.classifications)
    vectors = {crop.point_id: crop.embedding for crop in crops}
    earlier = delete(t.PointEmbedding).where(among(t.PointEmbedding.point_id, vectors))
    session.execute(earlier.where(~_IS_CURRENT).execution_options(synchronize_session=False))
    existing = session.scalars(select(t.SamplePoint.id).where(among(t.SamplePoint.id, vectors)))
    rows = [{"point_id": i, "embedder": Embedder.POINTS, "vector": vectors[i]} for i in existing]
    insert_missing(session, t.PointEmbedding, rows)
