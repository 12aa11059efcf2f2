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
from benthoscope_gateway.frames.frames import Frames
from benthoscope_gateway.frames.lasers import cameras_of, fingerprint, unconfirmed
from benthoscope_gateway.frames.path import DotRuling, ImageRow
from benthoscope_gateway.frames.scales import Scale, needs_found_dots

_SAMPLES = 6
# Cropped images each have a size of their own, and are not worth listing one by one.
_MOST_WITHOUT_DOTS = 3


def scale_checks(session: Session, volume: t.Volume) -> api.ScaleChecks:
    frames = Frames(session, volume)
    cameras = sorted(cameras_of(frames.track).items(), key=lambda camera: -len(camera[1]))
    with_dots = [camera for camera in cameras if any(image.found_dots for image in camera[1])]
    others = [camera for camera in cameras if not any(image.found_dots for image in camera[1])]
    usable = [place.image for place in frames.track if not place.image.unusable]
    holds = [frames.scales[image.id].hold for image in usable if image.id in frames.scales]
    held = _held(usable, frames.scales)
    return api.ScaleChecks(
        cameras=[_camera(*camera, frames) for camera in with_dots + others[:_MOST_WITHOUT_DOTS]],
        held=held[:MAX_BATCH],
        held_count=len(held),
        unmeasured=sum(image.seabed_share is None for image in usable),
        unclear_footprints=holds.count(ScaleHold.UNCLEAR_FOOTPRINT),
    )


def _camera(name: str, images: Sequence[ImageRow], frames: Frames) -> api.Camera:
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
    shown = _telling(waiting or confirmed) or examples or _spread(usable, _SAMPLES)
    return api.Camera(
        name=name,
        frames=len(usable),
        with_dots=len(waiting) + len(confirmed) + sum(bool(image.drawn_dots) for image in usable),
        waiting=sum(needs_found_dots(image) and not image.unusable for image in waiting),
        state=state,
        samples=[frames.frame(image.id) for image in shown],
        fingerprint=fingerprint(images),
    )


def _telling(images: Sequence[ImageRow]) -> list[ImageRow]:
    """Frames from all along the track, with the narrowest and the widest pair among them."""
    if len(images) <= _SAMPLES:
        return [*images]
    narrowest, *between, widest = sorted(images, key=lambda image: length_px(image.found_dots))
    ordinary = {image.id for image in between}
    spread = _spread([image for image in images if image.id in ordinary], _SAMPLES - 2)
    chosen = {image.id for image in (narrowest, widest, *spread)}
    return [image for image in images if image.id in chosen]


def _spread(images: Sequence[ImageRow], count: int) -> list[ImageRow]:
    return [images[index] for index in np.unique(np.linspace(0, len(images) - 1, count, dtype=int))]


def _held(images: Sequence[ImageRow], scales: Mapping[int, Scale]) -> list[api.HeldScale]:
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
