"""Where the seabed of the stored frames lies in the pictures between them.

The times do not tell, since a camera halts, sways and turns back. So one picture of each second is
matched with the stored frames, and the seabed is followed from it through the others.
"""

import threading
from collections.abc import Mapping, Sequence

import numpy as np
from cachetools import LRUCache, cached

from benthoscope.api import videos as api
from benthoscope.arrays import Floats
from benthoscope.ecology.overlap import Features, features_of, register
from benthoscope.images.decoding import decode
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.video.pieces import Piece
from benthoscope.video.views import follow
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.overlap.motions import Link, pixel_links
from benthoscope_gateway.video.videos import frames_around
from benthoscope_gateway.volumes.images import image_ref
from benthoscope_gateway.volumes.thumbnails import thumbnail

# Matching is slow. Where the overlap has been measured, one match places all frames.
_MOST_MATCHES = 4
_CACHED_FRAMES = 32


def views_of(backends: Backends, volume: t.Volume, video: t.Video, piece: Piece) -> api.Views:
    start_s, end_s = piece.times[0], piece.times[-1]
    with backends.db.reading() as session:
        frames = frames_around(session, video, start_s, end_s)
        refs = {f.image_id: image_ref(session.get_one(t.Image, f.image_id)) for f in frames}
        links = pixel_links(session, volume, refs)
    if not frames:
        return api.Views(frames=[], pictures=[])
    frames.sort(key=lambda frame: abs(frame.seconds - (start_s + end_s) / 2))
    size = frames[0].image_width, frames[0].image_height
    # Of one size with the thumbnails, as features match best then.
    side_px = max(_features(backends.store, volume.key, refs[frames[0].image_id]).texture.shape)
    followed = follow(piece, side_px)
    middle, matches = features_of(followed.middle), 0
    placed: dict[int, Floats] = {}
    for frame in frames:
        if frame.image_id in placed or matches == _MOST_MATCHES:
            continue
        matches += 1
        if found := register(_features(backends.store, volume.key, refs[frame.image_id]), middle):
            placed[frame.image_id] = found.in_pixels((frame.image_width, frame.image_height), size)
            _place_linked(frame.image_id, links, placed)
    to_pixels = np.diag([*size, 1])
    return api.Views(
        frames=[
            api.FrameView(image_id=key, matrix=matrix.ravel().tolist())
            for key, matrix in placed.items()
            if key in refs
        ],
        pictures=[
            api.PictureView(
                seconds=seconds,
                matrix=(to_pixels @ motion @ np.linalg.inv(to_pixels)).ravel().tolist(),
            )
            for seconds, motion in followed.motions.items()
        ],
    )


@cached(
    LRUCache(_CACHED_FRAMES),
    key=lambda _, volume_key, image: (volume_key, image.id),
    lock=threading.Lock(),
)
def _features(store: ObjectStore, volume_key: str, image: ImageRef) -> Features:
    return features_of(decode(thumbnail(store, volume_key, image)))


def _place_linked(
    start_id: int, links: Mapping[int, Sequence[Link]], placed: dict[int, Floats]
) -> None:
    """Add the frames that overlaps lead to, each by the fewest of them."""
    reached = [start_id]
    for key in reached:
        earlier = [(link.earlier_id, link.matrix) for link in links.get(key, ())]
        later = [
            (later_id, np.linalg.pinv(link.matrix))
            for later_id, own in links.items()
            for link in own
            if link.earlier_id == key
        ]
        for other_id, onto in (*earlier, *later):
            if other_id not in placed:
                placed[other_id] = placed[key] @ onto
                reached.append(other_id)
