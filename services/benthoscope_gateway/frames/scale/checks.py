"""What a person is shown, so that she can judge the guesses about a volume's scale."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api import frames as api
from benthoscope.api.fields import MAX_BATCH
from benthoscope.api.frames import LaserState, ScaleHold
from benthoscope.ecology.scale import length_px
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import FrameIndex, frame_index
from benthoscope_gateway.frames.frames import show_frames
from benthoscope_gateway.frames.path import DotRuling, PathImage, camera_of, path_of
from benthoscope_gateway.frames.scale.lasers import cameras_of, fingerprint, unconfirmed
from benthoscope_gateway.frames.scale.scales import Scale, View, needs_found_dots, views_of

_SAMPLES = 6
# Cropped images each have a size of their own, and are not worth listing one by one.
_MOST_WITHOUT_DOTS = 3


def scale_checks(session: Session, volume: t.Volume) -> api.ScaleChecks:
    path = path_of(session, volume.id)
    views, index = views_of(session, volume, path), frame_index(session, volume)
    scales = {key: view.scale for key, view in views.items() if view.scale}
    cameras = sorted(cameras_of(path).values(), key=len, reverse=True)
    with_dots = [images for images in cameras if any(image.found_dots for image in images)]
    others = [images for images in cameras if not any(image.found_dots for image in images)]
    listed = with_dots + others[:_MOST_WITHOUT_DOTS]
    usable = [entry.image for entry in path if not entry.image.unusable]
    holds = [scales[image.id].hold for image in usable if image.id in scales]
    held = _held(usable, scales)
    return api.ScaleChecks(
        cameras=[_camera(session, index, images, views) for images in listed],
        held=held[:MAX_BATCH],
        held_count=len(held),
        unmeasured=sum(image.seabed_share is None for image in usable),
        unclear_footprints=holds.count(ScaleHold.UNCLEAR_FOOTPRINT),
    )


def _camera(
    session: Session, index: FrameIndex, images: Sequence[PathImage], views: Mapping[int, View]
) -> api.Camera:
    usable = [image for image in images if not image.unusable] or images
    found = [image for image in usable if image.found_dots and image.drawn_dots is None]
    confirmed = [image for image in found if image.dot_ruling == DotRuling.CONFIRMED]
    examples = [image for image in usable if image.dot_ruling == DotRuling.EXAMPLE]
    if waiting := unconfirmed(found):
        state = LaserState.WAITING
    elif confirmed or examples:
        state = LaserState.CONFIRMED
    elif any(image.dot_ruling == DotRuling.REJECTED for image in images):
        state = LaserState.NONE
    else:
        state = LaserState.NOT_FOUND
    shown = _representative(waiting or confirmed) or examples or spread(usable, _SAMPLES)
    derived = index.of(image.id for image in shown)
    return api.Camera(
        name=camera_of(images[0]),
        frames=len(usable),
        with_dots=len(waiting) + len(confirmed) + sum(bool(image.drawn_dots) for image in usable),
        waiting=sum(
            needs_found_dots(image, bool(views[image.id].perspective))
            for image in waiting
            if not image.unusable
        ),
        state=state,
        samples=show_frames(session, [derived[image.id] for image in shown]),
        fingerprint=fingerprint(images),
    )


def _representative(images: Sequence[PathImage]) -> list[PathImage]:
    """Choose frames from all along the path, with the narrowest and the widest pair among them."""
    if len(images) <= _SAMPLES:
        return [*images]
    narrowest, *between, widest = sorted(
        images, key=lambda image: length_px(image.found_dots or ())
    )
    ordinary = {image.id for image in between}
    others = spread([image for image in images if image.id in ordinary], _SAMPLES - 2)
    chosen = {image.id for image in (narrowest, widest, *others)}
    return [image for image in images if image.id in chosen]


def spread(images: Sequence[PathImage], count: int) -> list[PathImage]:
    return [images[index] for index in np.unique(np.linspace(0, len(images) - 1, count, dtype=int))]


def _held(images: Sequence[PathImage], scales: Mapping[int, Scale]) -> list[api.HeldScale]:
    held = [
        api.HeldScale(
            image_id=image.id,
            filename=image.filename,
            hold=scale.hold,
            source=scale.source,
            metres_per_px=scale.metres_per_px,
            usual_metres_per_px=scale.usual_metres_per_px,
        )
        for image in images
        if (scale := scales.get(image.id))
        and scale.hold
        and scale.hold != ScaleHold.UNCLEAR_FOOTPRINT
    ]
    return sorted(held, key=_distance_from_usual, reverse=True)


def _distance_from_usual(held: api.HeldScale) -> float:
    return abs(math.log(held.metres_per_px / (held.usual_metres_per_px or held.metres_per_px)))
