"""Reads the patches of regions, a page at a time.

No service has seen a region that a person added, so the gateway cuts its patch.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from benthoscope.api.review import Square
from benthoscope.errors import UnreadableImageError
from benthoscope.geometry.shapes import Disc
from benthoscope.images.contrast import boost_patch
from benthoscope.images.decoding import decode, encode_jpeg
from benthoscope.images.patches import cut_patch, patch_side
from benthoscope.images.stored import brightness_tag
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.images import image_ref, is_decoded, pyramid_of

_READERS = 8
# A point does not say how large its animal is, so its patch shows more than a small circle's.
_POINT_SHARE_OF_IMAGE, _POINT_SIDES_PX = 0.25, (96.0, 320.0)


def square_of(region: t.Region) -> Square:
    """Return the part of the image that a region's patch shows.

    A found region's patch stays where it was found. An added one's follows its circle.
    """
    if region.patch_side is None and region.is_point:
        share = min(region.image.width, region.image.height) * _POINT_SHARE_OF_IMAGE
        side = min(max(share, _POINT_SIDES_PX[0]), _POINT_SIDES_PX[1])
        return Square(x=region.x, y=region.y, side=side)
    if region.patch_side is None:
        return Square(x=region.x, y=region.y, side=patch_side(region.r))
    found = Disc(*region.points)
    return Square(x=found.x, y=found.y, side=region.patch_side)


def patches(store: ObjectStore, regions: Iterable[t.Region], boost: bool) -> dict[int, bytes]:
    """Return JPEGs by region id, without those that are yet to be cut from an unreadable image."""
    ordered = sorted(regions, key=lambda region: region.image_id)  # so that each is decoded once
    stored = [region for region in ordered if _has_stored_patch(region)]
    # An object store is a network away, and a page needs a hundred answers from it.
    with ThreadPoolExecutor(_READERS) as threads:
        found = threads.map(partial(_stored_patch, store), stored)
        jpegs = {region.id: jpeg for region, jpeg in zip(stored, found, strict=True)}
    for region in (region for region in ordered if region.id not in jpegs):
        with suppress(UnreadableImageError):
            jpegs[region.id] = _patch(store, region)
    if boost:
        return {key: encode_jpeg(boost_patch(decode(jpeg)), 85) for key, jpeg in jpegs.items()}
    return jpegs


def cut_while_decoded(store: ObjectStore, regions: Iterable[t.Region]) -> None:
    """Cut the patches of added regions whose image is in memory, which saves decoding it later."""
    for region in regions:
        if not region.patch_key and is_decoded(region.image):
            _patch(store, region)


def _has_stored_patch(region: t.Region) -> bool:
    """A patch is out of date once a later frame has shown that its camera has more bits."""
    if not region.patch_key or not region.image.sensor:
        return bool(region.patch_key)
    tag = brightness_tag(image_ref(region.image))
    return not tag or f"{tag}." in region.patch_key


def _stored_patch(store: ObjectStore, region: t.Region) -> bytes:
    assert region.patch_key
    return store.get(region.patch_key, region.patch_offset or 0, region.patch_length)


def _patch(store: ObjectStore, region: t.Region) -> bytes:
    image, square = image_ref(region.image), square_of(region)
    name = f"{image.id}-{square.x:.1f}-{square.y:.1f}-{square.side:.1f}{brightness_tag(image)}"
    key = f"{region.image.volume.key}/patches/{name}.jpg"
    if not store.exists(key):
        picture = pyramid_of(store, image)
        store.put(key, encode_jpeg(cut_patch(picture, square.x, square.y, square.side)))
    return store.get(key)
