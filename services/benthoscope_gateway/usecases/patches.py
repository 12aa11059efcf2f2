"""The patches of regions, a page at a time."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from benthoscope.errors import UnreadableImageError
from benthoscope.images.contrast import boost_patch
from benthoscope.images.decoding import decode, encode_jpeg
from benthoscope.images.patches import cut_patch
from benthoscope.images.stored import load_image
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t


def patches(store: ObjectStore, regions: Sequence[t.Region], boost: bool) -> dict[int, bytes]:
    """JPEGs by region id. One is missing if it had yet to be cut, and its image is unreadable."""
    jpegs = {}
    uncut = defaultdict(list)
    for region in regions:
        if region.patch_key:
            offset, length = region.patch_offset or 0, region.patch_length
            jpegs[region.id] = store.get(region.patch_key, offset, length)
        elif store.exists(_added_key(region)):
            jpegs[region.id] = store.get(_added_key(region))
        else:
            uncut[region.image].append(region)
    # No service has seen a region that a person added, so its patch is cut on first use.
    for image, added in uncut.items():
        with suppress(UnreadableImageError):
            pixels = load_image(store, image.key, image.sha256)
            for region in added:
                x, y = region.points[:2]
                jpegs[region.id] = encode_jpeg(cut_patch(pixels, x, y, region.patch_side))
                store.put(_added_key(region), jpegs[region.id])
    if boost:
        return {key: encode_jpeg(boost_patch(decode(jpeg)), 85) for key, jpeg in jpegs.items()}
    return jpegs


def _added_key(region: t.Region) -> str:
    return f"{region.image.volume.key}/patches/{region.id}.jpg"
