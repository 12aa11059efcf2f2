"""Saving and finding embeddings, by region or whole image and by embedder."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, false, select
from sqlalchemy.orm import Session

from benthoscope.models.embedders import name_at
from benthoscope.v1.common_pb2 import Crop
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among

TableOfCrops = type[t.Embedding] | type[t.Prediction]


class CropKey(NamedTuple):
    """What identifies a crop. A region whose circle has been corrected has a new key."""

    image_id: int
    region_id: int | None
    x: float
    y: float
    r: float


_KEY_COLUMNS = [getattr(t.Embedding, name) for name in CropKey._fields]


def key_of(crop: Crop) -> CropKey:
    circle = crop.circle
    return CropKey(crop.image_id, crop.region_id or None, circle.x, circle.y, circle.r)


def by_embedder(embedder: str) -> ColumnElement[bool]:
    """Return the condition that joins a region with its embedding by this embedder."""
    return and_(t.Embedding.region_id == t.Region.id, t.Embedding.embedder == embedder)


def of_patch(job: t.Job) -> ColumnElement[bool]:
    """Return the condition that joins a region with its patch's embedding by the job's embedder."""
    return by_embedder(name_at(job.embedder_key)) if job.embedder_key else false()


def of_crop(embedder: str) -> ColumnElement[bool]:
    """Return the condition that joins a region with the embedding of its present circle."""
    return and_(by_embedder(embedder), has_present_circle(t.Embedding))


def has_present_circle(table: TableOfCrops) -> ColumnElement[bool]:
    """Return the condition that joins a region with the rows computed for its present circle."""
    return and_(
        table.region_id == t.Region.id,
        table.x == t.Region.x,
        table.y == t.Region.y,
        table.r == t.Region.r,
    )


def patch_embedding(session: Session, region_id: int) -> t.Embedding | None:
    """Return the latest embedding of the region's patch, if a job has embedded it."""
    patches = select(t.Embedding).filter_by(region_id=region_id, r=None)
    return session.scalar(patches.order_by(t.Embedding.id.desc()).limit(1))


def save_patches(
    session: Session, embedder: str, vectors: Mapping[int, Mapping[int, bytes]]
) -> None:
    """Store patches' embeddings, by image and region id. The caller holds the images' locks."""
    rows = [
        {"image_id": image_id, "region_id": region_id, "embedder": embedder, "vector": vector}
        for image_id, of_image in vectors.items()
        for region_id, vector in of_image.items()
    ]
    replace_rows(session, t.Embedding, rows, t.Embedding.embedder == embedder)


def save_crops(session: Session, embedder: str, crops: Iterable[Crop]) -> None:
    """Store the embeddings of the crops that have one. The caller holds the images' locks."""
    rows = [
        key_of(crop)._asdict() | {"embedder": embedder, "vector": crop.embedding}
        for crop in crops
        if crop.embedding
    ]
    replace_rows(session, t.Embedding, rows, t.Embedding.embedder == embedder)


def not_embedded(session: Session, embedder: str, crops: Collection[Crop]) -> list[Crop]:
    """Return the crops that have no stored embedding by this embedder."""
    keys = select(*_KEY_COLUMNS).filter_by(embedder=embedder)
    stored = {CropKey(*row) for row in session.execute(keys.where(_on_images_of(crops)))}
    return [crop for crop in crops if key_of(crop) not in stored]


def fill_in(session: Session, embedder: str, crops: Collection[Crop]) -> None:
    """Set `embedding` on each of the crops that has one in the store."""
    by_key = {key_of(crop): crop for crop in crops}
    rows = select(t.Embedding.vector, *_KEY_COLUMNS).filter_by(embedder=embedder)
    for vector, *key in session.execute(rows.where(_on_images_of(crops))):
        if crop := by_key.get(CropKey(*key)):
            crop.embedding = vector


def _on_images_of(crops: Iterable[Crop]) -> ColumnElement[bool]:
    return among(t.Embedding.image_id, {crop.image_id for crop in crops})


def replace_rows(
    session: Session,
    table: TableOfCrops,
    rows: list[dict[str, Any]],
    *conditions: ColumnElement[bool],
) -> None:
    """Insert the rows in place of those of the same regions or images that meet the conditions."""
    old = delete(table).where(*conditions).execution_options(synchronize_session=False)
    if ids := {row["region_id"] for row in rows if row["region_id"]}:
        session.execute(old.where(among(table.region_id, ids)))
    if ids := {row["image_id"] for row in rows if not row["region_id"]}:
        # With `+ 0` SQLite looks them up by their images, and not among all rows without a region.
        session.execute(old.where(among(table.image_id, ids), (table.region_id + 0).is_(None)))
    insert_rows(session, table, rows)
