"""The embeddings of an image's cells. They are stored, so that repainting describes nothing."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats, from_halves
from benthoscope.cover.cells import grid_of
from benthoscope.errors import UnreadableImageError
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import Crop, ImageRef, ImageResult
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.cover.learning import places
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.embeddings.store import replace_rows

# All of an image's cells are one row of the store, with their vectors one after another.
_EMBEDDER = f"{Embedder.POINTS}/cells"


def has_cells() -> ColumnElement[bool]:
    """Return the condition that an image's cells are described."""
    return select(t.Embedding.id).filter_by(image_id=t.Image.id, embedder=_EMBEDDER).exists()


def crops_of(image: ImageRef) -> list[Crop]:
    centres = grid_of(image.width, image.height).centres
    return [places.crop_at(image.id, x, y) for x, y in centres.tolist()]


def save_cells(session: Session, results: Sequence[ImageResult]) -> None:
    """The caller holds the images' locks."""
    rows = [
        {
            "image_id": result.image_id,
            "region_id": None,
            "embedder": _EMBEDDER,
            "vector": b"".join(each.crop.embedding for each in result.classifications),
        }
        for result in results
        if not result.skipped_reason
    ]
    replace_rows(session, t.Embedding, rows, t.Embedding.embedder == _EMBEDDER)


def stored_cells(session: Session, image_ids: Collection[int]) -> dict[int, Floats]:
    """Return the embeddings of those of the images that are described, each with a row a cell."""
    rows = select(t.Image.id, t.Image.width, t.Image.height, t.Embedding.vector).join(t.Embedding)
    rows = rows.where(among(t.Image.id, image_ids), t.Embedding.embedder == _EMBEDDER)
    return {
        image_id: from_halves([vector]).reshape(len(grid_of(width, height)), -1)
        for image_id, width, height, vector in session.execute(rows)
    }


def cells_now(backends: Backends, image: ImageRef) -> Floats:
    """Return an image's embeddings, which are described first if need be."""
    with backends.db.reading() as session:
        if stored := stored_cells(session, [image.id]):
            return stored[image.id]
    results = [*places.described(backends, crops_of(image))]
    if reason := next((each.skipped_reason for each in results), None):
        raise UnreadableImageError(reason)
    with backends.db.writing() as session:
        lock(session, t.Image, image.id)
        save_cells(session, results)
        return stored_cells(session, [image.id])[image.id]
