"""What the counts' notes and the report's methods say of tilted cameras."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median

from benthoscope.api.perspective import CameraSetup, Perspective, TiltSource
from benthoscope.ecology.planes import COMMON_VIEW_DEG
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import optics_of
from benthoscope_gateway.frames.records import FrameRecord

_SOURCES = {
    TiltSource.GIVEN: "as given",
    TiltSource.LASERS: "measured from parallel lasers",
    TiltSource.MOTION: "measured from the seabed's motion between frames",
}


def describe_tilts(frames: Iterable[Perspective], field_of_view_deg: float | None) -> Iterator[str]:
    by_source = defaultdict(list)
    for frame in frames:
        by_source[frame.tilt_from].append(frame)
    for source, own in by_source.items():
        tilt_deg, share = median(f.tilt_deg for f in own), median(f.near_share for f in own)
        yield (
            f"In {counted(len(own), 'frame')}, areas and sizes were corrected for perspective on a "
            f"flat seabed, with a field of view of {field_of_view_deg or 0:g}° and a median tilt "
            f"of {tilt_deg:.1f}° from the vertical ({_SOURCES[source]})."
        )
        if share < 1:
            yield f"In those frames, animals were counted in the nearest {share:.0%} of the image."


def describe_slight_tilts(
    frames: Iterable[FrameRecord], field_of_view_deg: float | None
) -> list[str]:
    """Return a sentence without its full stop, if any counted frame has a slight tilt."""
    count = sum(bool(f.is_counted and f.to_metres and not f.perspective) for f in frames)
    rest = "" if field_of_view_deg else f", taking the field of view as {COMMON_VIEW_DEG}°"
    sentence = (
        f"In {counted(count, 'frame')}, areas and sizes allow for a slight tilt that the seabed's "
        f"motion shows{rest}"
    )
    return [sentence] if count else []


def notes_on_cameras(volume: t.Volume, frames: Iterable[FrameRecord]) -> list[str]:
    notes = describe_slight_tilts(frames, optics_of(volume).field_of_view_deg)
    for name, stored in (volume.camera_setups or {}).items():
        setup, camera = CameraSetup.model_validate(stored), f"the camera of the {name} px images"
        if setup.tilt_from == TiltSource.FLAT:
            notes.append(f"It was assumed that {camera} looks straight down")
        elif setup.tilt_from:
            notes.append(f"Animals count only in the near strip, as {camera} is tilted")
            if setup.overrules_motion:
                notes.append(f"The tilt that the motion shows for {camera} was overruled by hand")
    return notes
