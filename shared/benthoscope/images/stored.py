"""Survey images in the object store."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from benthoscope.arrays import Pixels
from benthoscope.errors import NotFoundError, UnreadableImageError
from benthoscope.images.decoding import decode
from benthoscope.images.mosaic import Mosaic
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        raise UnreadableImageError("the file is gone") from error
    except PermissionError as error:
        raise UnreadableImageError("the file may not be read") from error


def image_chunks(store: ObjectStore, key: str, sha256: str) -> Iterator[bytes]:
    """The last chunk is held back until all are known to be right."""
    digest, held = hashlib.sha256(), b""
    with _reading():
        for chunk in store.chunks(key):
            if held:
                yield held
            digest.update(held := chunk)
    if digest.hexdigest() != sha256:
        raise UnreadableImageError("the file has changed since it was added")
    yield held


def open_image(store: ObjectStore, image: ImageRef) -> Pixels | Mosaic:
    if image.tiles_key:
        return Mosaic(store, image.tiles_key, image.height, image.width)
    return decode(b"".join(image_chunks(store, image.key, image.sha256)))
