"""The embeddings of a file's sample points, for the commands that learn or classify locally."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.api.cover_learning import MAX_PLACES
from benthoscope.arrays import Bools, Floats, from_halves, to_halves
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.formats.marks import Mark
from benthoscope.models.embedders import Embedder
from benthoscope.parallel import overlapped
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace

_PROGRESS_LINES = 10


class Embedded(NamedTuple):
    indices: list[int]  # of some points on one image
    embeddings: Floats


def embed_points(space: Workspace, points: Sequence[Mark]) -> tuple[Floats, Bools]:
    """Return each point's embedding, and whether its image could be read. If not, it is all 0."""
    embeddings = np.zeros((len(points), Embedder.POINTS.spec.dimensions), np.float32)
    is_read = np.zeros(len(points), bool)
    for indices, own in embedded_by_image(space, points):
        embeddings[indices], is_read[indices] = own, True
    return embeddings, is_read


def embedded_by_image(space: Workspace, points: Sequence[Mark]) -> Iterator[Embedded]:
    """Yield the embeddings of the points on readable images. A resumed run has kept its own."""
    by_image = defaultdict(list)
    for index, point in enumerate(points):
        if point.filename in space.images:
            by_image[point.filename].append(index)
    batches = [
        indices[start : start + MAX_PLACES]
        for indices in by_image.values()
        for start in range(0, len(indices), MAX_PLACES)
    ]
    done, total = 0, sum(map(len, batches))
    found = overlapped(lambda batch: _embed(space, [points[index] for index in batch]), batches)
    for batch, embeddings in zip(batches, found, strict=True):
        if embeddings is not None:
            yield Embedded(batch, embeddings)
        before, done = done, done + len(batch)
        if done * _PROGRESS_LINES // total > before * _PROGRESS_LINES // total:
            say(f"Computing embeddings {done}/{total}")


def _embed(space: Workspace, points: Sequence[Mark]) -> Floats | None:
    filename, places = points[0].filename, [(point.x, point.y) for point in points]
    name = hashlib.sha256(ascii((filename, places)).encode()).hexdigest()[:32]
    assert space.scratch
    kept, dimensions = space.scratch / f"{name}.points", Embedder.POINTS.spec.dimensions
    # A run that was killed may have left a part of the file.
    if not kept.exists() or kept.stat().st_size != 2 * len(points) * dimensions:
        try:
            reply = space.client.embed_places(space.images[filename].id, places)
        except InvalidInputError as error:
            say(f"Skipped {filename}: {error}")
            return None
        if reply.embedder != Embedder.POINTS:
            raise ConflictError(
                "The server sees points in another way. Use the same release of both"
            )
        kept.write_bytes(to_halves(np.array(reply.vectors)))
    return from_halves([kept.read_bytes()]).reshape(len(points), dimensions)
