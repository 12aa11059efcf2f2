"""Survey images in the object store."""

import hashlib

from benthoscope.arrays import Pixels
from benthoscope.errors import NotFoundError, UnreadableImageError
from benthoscope.images.decoding import decode
from benthoscope.storage import ObjectStore


def read_image(store: ObjectStore, key: str, sha256: str) -> bytes:
    try:
        data = store.get(key)
    except NotFoundError as error:
        raise UnreadableImageError("the file is gone") from error
    except PermissionError as error:
        raise UnreadableImageError("the file may not be read") from error
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UnreadableImageError("the file has changed since it was added")
    return data


def load_image(store: ObjectStore, key: str, sha256: str) -> Pixels:
    return decode(read_image(store, key, sha256))
