"""Reads the EXIF orientations that earlier releases did not keep."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select, update

from benthoscope.errors import NotFoundError, UnavailableError, UnreadableImageError
from benthoscope.geometry.orientation import UNREAD
from benthoscope.images import decoding, exif
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched

_IMAGES_A_BATCH = 100
_HEADER_BYTES = 512 << 10


def read_missing_orientations(
    backends: Backends, volume: t.Volume, check_in: Callable[[], None]
) -> None:
    """Store the orientations that are still unread. A file that is out of reach stays unread."""
    unread = select(t.Image.id, t.Image.key).filter_by(volume_id=volume.id, orientation=UNREAD)
    with backends.db.reading() as session:
        images = session.execute(unread).all()
    for some in batched(images, _IMAGES_A_BATCH):
        check_in()
        found = []
        try:
            for image in some:
                with suppress(NotFoundError, UnreadableImageError, OSError):
                    found.append({"id": image.id, "orientation": _read(backends, image.key)})
        except UnavailableError:
            # Most imports and exports need no orientation, and the others say what is missing.
            return
        if found:
            with backends.db.writing() as session:
                session.execute(update(t.Image), found)


def _read(backends: Backends, key: str) -> int:
    start = backends.store.get(key, 0, _HEADER_BYTES)
    with suppress(UnreadableImageError), decoding.opened(start) as header:
        if header.format == "JPEG":
            return exif.orientation_of(header)
    # Other formats may have their tags at their end.
    with tempfile.TemporaryDirectory(dir=backends.scratch) as folder:
        path = Path(folder) / "image"
        backends.store.copy_to(key, path)
        with decoding.opened(path) as header:
            return exif.orientation_of(header)
