"""Reads the patches of regions, a page at a time.

No service has seen a region that a person added or corrected, so the gateway cuts its patch.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benthoscope.api.review import Square
from benthoscope.errors import UnavailableError, UnreadableImageError
from benthoscope.geometry.shapes import Disc
from benthoscope.images.contrast import boost_patch
from benthoscope.images.decoding import decode, encode_jpeg
from benthoscope.images.patches import PATCH_PX, cut_patch, patch_side
from benthoscope.images.stored import brightness_tag
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.images import image_ref, is_decoded, pyramid_of

_READERS = 8
_MOST_ZOOM = 1.5
_WIDEST_CIRCLE = 1.1  # in sides of its patch
# A point does not say how large its animal is, so its patch shows more than a small circle's.
_POINT_SHARE_OF_IMAGE, _POINT_SIDES_PX = 0.25, (96.0, 320.0)


def square_of(region: t.Region) -> Square:
    """Return the part of the image that a region's patch shows.

    The patch follows the region's shape. One that a service has cut stays until that is corrected.
    """
    if (found := _found_square(region)) and _still_shows(found, region):
        return found
    if region.is_point:
        share = min(region.image.width, region.image.height) * _POINT_SHARE_OF_IMAGE
        side = min(max(share, _POINT_SIDES_PX[0]), _POINT_SIDES_PX[1])
        return Square(x=region.x, y=region.y, side=side)
    return Square(x=region.x, y=region.y, side=patch_side(region.r))


def _found_square(region: t.Region) -> Square | None:
    if region.patch_side is None:
        return None
    found = Disc(*region.points)
    return Square(x=found.x, y=found.y, side=region.patch_side)


def _still_shows(found: Square, region: t.Region) -> bool:
    """Return whether the patch that a service has cut is still the one for the region's shape.

    An automatic outline keeps a patch that shows it well, or a page would decode 100 images.
    """
    if region.corrected is None:
        # A learnt size may have outgrown it, and she must see what she accepts.
        return 2 * region.r <= _WIDEST_CIRCLE * found.side
    if not (region.outline_tried and region.outline_source):
        return False
    return 2 * (_offset(region, found) + region.r) < found.side < _MOST_ZOOM * patch_side(region.r)


def _offset(region: t.Region, square: Square) -> float:
    """Return how far the region lies from the square's middle, across or down."""
    return max(abs(region.x - square.x), abs(region.y - square.y))


def patches(store: ObjectStore, regions: Iterable[t.Region], boost: bool) -> dict[int, bytes]:
    """Return JPEGs by region id, without those that are yet to be cut from an unreadable image."""
    ordered = sorted(regions, key=lambda region: region.image_id)  # so that each is decoded once
    stored = [region for region in ordered if _has_stored_patch(region)]
    # An object store is a network away, and a page needs a hundred answers from it.
    with ThreadPoolExecutor(_READERS) as threads:
        found = threads.map(partial(_stored_patch, store), stored)
        jpegs = {region.id: jpeg for region, jpeg in zip(stored, found, strict=True)}
    for region in (region for region in ordered if region.id not in jpegs):
        try:
            jpegs[region.id] = _patch(store, region)
        except (UnreadableImageError, UnavailableError) as error:
            # What a service has found can be reviewed while the images' drive is away.
            first = _found_square(region) if region.patch_key else None
            if first is None and isinstance(error, UnavailableError):
                raise
            if first and 2 * _offset(region, first) < first.side:
                jpegs[region.id] = _from_stored_patch(store, region, first)
    if boost:
        return {key: encode_jpeg(boost_patch(decode(jpeg)), 85) for key, jpeg in jpegs.items()}
    return jpegs


def cut_while_decoded(store: ObjectStore, regions: Iterable[t.Region]) -> None:
    """Cut the missing patches whose image is in memory, which saves decoding it later."""
    for region in regions:
        if not _has_stored_patch(region) and is_decoded(region.image):
            _patch(store, region)


def _has_stored_patch(region: t.Region) -> bool:
    """A patch is out of date once a later frame has shown that its camera has more bits."""
    if not region.patch_key or square_of(region) != _found_square(region):
        return False
    if not region.image.sensor:
        return True
    tag = brightness_tag(image_ref(region.image))
    return not tag or f"{tag}." in region.patch_key


def _stored_patch(store: ObjectStore, region: t.Region) -> bytes:
    assert region.patch_key
    return store.get(region.patch_key, region.patch_offset or 0, region.patch_length)


def _from_stored_patch(store: ObjectStore, region: t.Region, found: Square) -> bytes:
    """Cut a corrected region's patch from its first one, which is all that is left of its image."""
    pixels, square = decode(_stored_patch(store, region)), square_of(region)
    zoom, middle = pixels.shape[0] / found.side, pixels.shape[0] / 2
    x, y = (square.x - found.x) * zoom + middle, (square.y - found.y) * zoom + middle
    return encode_jpeg(cut_patch(pixels, x, y, square.side * zoom))


def _patch(store: ObjectStore, region: t.Region) -> bytes:
    return patch_of_square(store, region.image, square_of(region))


def patch_of_square(
    store: ObjectStore, image: t.Image, square: Square, size_px: int = PATCH_PX
) -> bytes:
    """Return a square of the image as a JPEG, which is cut once and then kept."""
    ref = image_ref(image)
    name = f"{image.id}-{square.x:.1f}-{square.y:.1f}-{square.side:.1f}{brightness_tag(ref)}"
    size = "" if size_px == PATCH_PX else f"-{size_px}px"
    key = f"{image.volume.key}/patches/{name}{size}.jpg"
    if not store.exists(key):
        patch = cut_patch(pyramid_of(store, ref), square.x, square.y, square.side, size_px)
        store.put(key, encode_jpeg(patch))
    return store.get(key)
