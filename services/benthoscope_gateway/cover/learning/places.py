"""Asking the services to describe sample points, or any other places on an image."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats, from_halves
from benthoscope.errors import UnreadableImageError
from benthoscope.models.detector_folder import GRAPH
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import Circle, Crop, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import ClassifyRequest, DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings.graphs import export_graph
from benthoscope_gateway.embeddings.points import is_embedded, save_points
from benthoscope_gateway.volumes.fan_out import batch_deadline, streaming
from benthoscope_gateway.volumes.images import image_ref


def ensure_graph(backends: Backends) -> None:
    """Have the embedder built from its pretrained weights, unless it is stored already."""
    if not backends.store.exists(f"{Embedder.POINTS.key}/{GRAPH}"):
        export_graph(backends, Embedder.POINTS)


def crop_at(image_id: int, x: float, y: float, point_id: int = 0) -> Crop:
    return Crop(image_id=image_id, circle=Circle(x=x, y=y), point_id=point_id)


def undescribed(session: Session, *conditions: ColumnElement[bool]) -> list[Crop]:
    """Return crops of the sample points that meet the conditions and have no embedding yet."""
    point = t.SamplePoint
    rows = select(point.image_id, point.x, point.y, point.id).where(*conditions, ~is_embedded())
    return [crop_at(*row) for row in session.execute(rows)]


def call_for(
    replica: DetectionServiceStub, images: list[ImageRef], crops: Iterable[Crop]
) -> Iterator[DetectResponse]:
    """Start describing crops, after `ensure_graph`. An image's result has them in their order."""
    embedder = Embedder.POINTS
    request = ClassifyRequest(
        images=images, crops=crops, embedder=embedder, embedder_key=embedder.key
    )
    return replica.Classify(request, timeout=batch_deadline(images))


def described(backends: Backends, crops: Sequence[Crop]) -> Iterator[ImageResult]:
    """Yield a result for each of the crops' images, which may be those of several volumes."""
    with backends.db.reading() as session:
        wanted = select(t.Image).where(among(t.Image.id, {crop.image_id for crop in crops}))
        images = [image_ref(image) for image in session.scalars(wanted)]
    return _results(backends, images, crops)


def describe_points(backends: Backends, point_ids: Iterable[int]) -> None:
    """Describe these points now, unless that has been done. Call it outside transactions."""
    with backends.db.reading() as session:
        crops = undescribed(session, among(t.SamplePoint.id, point_ids))
    for result in described(backends, crops):
        with backends.db.writing() as session:
            save_points(session, [result])


def embed_places(
    backends: Backends, image: ImageRef, places: Sequence[tuple[float, float]]
) -> Floats:
    """Return the embedding of each x and y, and store nothing. Call it outside transactions."""
    [result] = _results(backends, [image], [crop_at(image.id, x, y) for x, y in places])
    if result.skipped_reason:
        raise UnreadableImageError(result.skipped_reason)
    return from_halves([each.crop.embedding for each in result.classifications])


def _results(
    backends: Backends, images: list[ImageRef], crops: Sequence[Crop]
) -> Iterator[ImageResult]:
    if images:
        ensure_graph(backends)
        call = call_for(backends.detection.ready(subject=images[0].sha256)[0], images, crops)
        with streaming(backends.detection.name, call) as replies:
            yield from (reply.result for reply in replies)
