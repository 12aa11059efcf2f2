"""Small pictures of whole images. Each is made when it is first asked for, and then stored."""

import threading
from contextlib import suppress

import cv2

from benthoscope.errors import NotFoundError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.pyramid import Tiles, level_count
from benthoscope.images.stored import brightness_tag, open_image
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef

_LONGEST_SIDE_PX = 400
_QUALITY = 80
# A gallery asks for many at once, and a decoded image may take hundreds of megabytes.
_decoding = threading.Semaphore(2)


def thumbnail(store: ObjectStore, volume_key: str, image: ImageRef) -> bytes:
    # Among the patches that the gateway cuts, which are deleted with their image.
    key = f"{volume_key}/patches/{image.id}-thumbnail{brightness_tag(image)}.jpg"
    with suppress(NotFoundError):
        return store.get(key)
    with _decoding:
        # The viewer's cache is passed by, since one gallery would push everything out of it.
        picture = open_image(store, image)
        if isinstance(picture, Tiles):
            pixels = picture.tile(level_count(image.height, image.width) - 1, 0, 0, boosted=False)
        else:
            pixels = picture[:, :]
        zoom = min(_LONGEST_SIDE_PX / max(pixels.shape[:2]), 1)
        height, width = (max(round(side * zoom), 1) for side in pixels.shape[:2])
        jpeg = encode_jpeg(
            cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), _QUALITY
        )
    store.put(key, jpeg)
    return jpeg
