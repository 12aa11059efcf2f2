"""Each frame's plane of the seabed, or why that is in question."""

import cmath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import median
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.frames import Optics, ScaleHold
from benthoscope.api.perspective import MOST_TILT_DEG, CameraSetup, TiltSource
from benthoscope.ecology import planes
from benthoscope.ecology.planes import Normal, Plane
from benthoscope.ecology.tilts import FEWEST_SAMPLES, Gradient
from benthoscope.images.decoding import is_mosaic
from benthoscope.labels.lineages import folded
from benthoscope.metadata.fill_values import number_in
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.overlap.motions import Link, pixel_links
from benthoscope_gateway.frames.path import PathEntry, PathImage, camera_of, optics_of
from benthoscope_gateway.frames.scale import tilts
from benthoscope_gateway.frames.scale.tilts import SIGNIFICANT, Run

# A camera is oblique if a flat scale would make its frames' area wrong by more than this share.
_MOST_FLAT_ERROR = 0.08
# A slight tilt needs the field of view if another lens would change a measure by more than this.
_MOST_LENS_ERROR = 0.02
# Where this share of the frames overlap, the parts that they own make a tilt's error much larger.
_MANY_OVERLAP = 0.25
# For two standard errors of a measured tilt.
_MOST_ERROR_DEG = 2
# A tilt may differ so far from the motion's, besides that one's own error.
_MOST_DISAGREEMENT_DEG = 5
_MOST_SPACING_MISMATCH = 0.03


class Doubt(NamedTuple):
    """Why a frame has no scale, as a sentence that says what to do."""

    problem: str
    hold: ScaleHold = ScaleHold.OBLIQUE


_UNKNOWN = Doubt(
    "The frames' motion shows that the camera looks at the seabed at an angle, so one scale would "
    "be wrong for most of a frame. Say where its tilt comes from."
)
_CANNOT_TELL = Doubt(
    "The frames' motion scatters too widely to tell whether the camera is tilted, as it does among "
    "boulders. Give the tilt, or say that the camera looks straight down."
)
_NO_FIELD_OF_VIEW = Doubt(
    "Give the field of view across the image, in water. Neither lasers nor motion can replace it."
)
_SLIGHT_WITHOUT_VIEW = Doubt(
    "The frames' motion shows a slight tilt, and how much that shortens the seabed depends on the "
    "lens. Give the field of view across the image, in water. Nothing else is needed."
)
_NO_MOTION = Doubt(
    f"The motion shows the tilt only once {FEWEST_SAMPLES} steps between overlapping frames have "
    "been measured. Measure the volume, take frames more often, or give the tilt."
)
_NO_LASERS = Doubt(
    "The lasers show the tilt only if their confirmed dots fit the layout in most frames, and in "
    f"at least {FEWEST_SAMPLES}. Confirm the dots, and check the lasers' places."
)
_UNCERTAIN = Doubt(
    f"The measured tilt is uncertain by more than {_MOST_ERROR_DEG}°. The seabed may be rough, or "
    "the tilt may keep changing. Give the tilt, or exclude those frames."
)
_TOO_STEEP = Doubt(f"The tilt is more than {MOST_TILT_DEG}° from straight down.")
_DISAGREES = Doubt(
    "The tilt disagrees with the frames' motion. Check the field of view, and that the tilt is "
    "counted from straight down.",
    ScaleHold.TILT_DISAGREES,
)


@dataclass
class Camera:
    """The frames of one size. One that has neither a plane nor a doubt has a flat scale."""

    name: str
    setup: CameraSetup
    images: list[PathImage]
    # These are by image id.
    planes: dict[int, Plane] = field(default_factory=dict)
    doubts: dict[int, Doubt] = field(default_factory=dict)
    motion: dict[int, Gradient] = field(default_factory=dict)
    looks_oblique: set[int] = field(default_factory=set)

    def slight_tilts(self) -> Iterator[tuple[int, complex]]:
        """Yield the gradients that are real but too small to call oblique, by image id."""
        if self.setup.tilt_from is None:
            for image_id, motion in self.motion.items():
                if image_id not in self.looks_oblique and motion.nearest_to(0, SIGNIFICANT):
                    yield image_id, motion.value


def can_be_oblique(image: PathImage) -> bool:
    """A mosaic or a map shows the seabed from above, whatever camera it was made with."""
    return not image.ground_steps and not is_mosaic(image.width, image.height)


def folder_of(image: PathImage) -> str:
    """Return its subfolder or video. A video's frames are named as if it were a folder."""
    return image.filename.rpartition("/")[0]


def cameras_along(session: Session, volume: t.Volume, path: Sequence[PathEntry]) -> list[Camera]:
    entries = defaultdict(list)
    for entry in path:
        if can_be_oblique(entry.image):
            entries[camera_of(entry.image)].append(entry)
    links, setups, cameras = pixel_links(session, volume), volume.camera_setups or {}, []
    for name, own in entries.items():
        setup = CameraSetup.model_validate(setups.get(name, {}))
        cameras.append(Camera(name, setup, [entry.image for entry in own]))
        if setup.tilt_from or len(own) > FEWEST_SAMPLES:
            _work_out(session, volume, cameras[-1], tilts.runs_of(own), links)
    return cameras


def _work_out(
    session: Session,
    volume: t.Volume,
    camera: Camera,
    runs: Sequence[Run],
    links: Mapping[int, Sequence[Link]],
) -> None:
    setup, view_deg = camera.setup, optics_of(volume).field_of_view_deg
    size, rough_view_deg = (runs[0][0].width, runs[0][0].height), view_deg or planes.COMMON_VIEW_DEG
    motions = tilts.by_motion(runs, links, rough_view_deg)
    usable = [image.id for image in camera.images if not image.unusable]
    many_overlap = sum(key in links for key in usable) >= _MANY_OVERLAP * len(usable)
    unclear: list[int] = []
    for run, motion in zip(runs, motions, strict=True):
        if motion:
            camera.motion.update((image.id, motion) for image in run)
            if _least_flat_error(motion, size, rough_view_deg) > _MOST_FLAT_ERROR:
                camera.looks_oblique.update(image.id for image in run)
            elif many_overlap and _may_hide_a_tilt(motion, size, rough_view_deg):
                unclear += (image.id for image in run)
    if setup.tilt_from is None:
        if not view_deg:
            camera.doubts = dict.fromkeys(_depending_on_the_lens(camera), _SLIGHT_WITHOUT_VIEW)
        camera.doubts |= dict.fromkeys(camera.looks_oblique, _UNKNOWN)
        camera.doubts |= dict.fromkeys(unclear, _CANNOT_TELL)
    if setup.tilt_from in (None, TiltSource.FLAT):
        return
    if not view_deg:
        camera.doubts = dict.fromkeys((image.id for image in camera.images), _NO_FIELD_OF_VIEW)
        return
    plane_for = cache(partial(Plane, size, view_deg, near_share=setup.near_share))
    normals = _normals(session, volume, setup, runs, motions, view_deg)
    for run, motion, own in zip(runs, motions, normals, strict=True):
        disagrees = motion and not setup.overrules_motion and _disagree(own, motion, view_deg)
        for image, normal in zip(run, own, strict=True):
            if isinstance(normal, Doubt):
                camera.doubts[image.id] = normal
            elif round(planes.degrees_between(normal), 6) > MOST_TILT_DEG:
                camera.doubts[image.id] = _TOO_STEEP
            elif disagrees:
                camera.doubts[image.id] = _DISAGREES
            else:
                camera.planes[image.id] = plane_for(normal)


def _depending_on_the_lens(camera: Camera) -> Iterator[int]:
    """Yield the ids of the slightly tilted frames that need the true field of view."""
    gradients, error_of = dict(camera.slight_tilts()), cache(planes.common_view_error)
    for image in camera.images:
        # Metadata fixes the frame's area, so the error is shared between its length and its width.
        is_shared = (image.metres_per_px or image.area_m2) and not image.drawn_dots
        if error_of(gradients.get(image.id, 0)) / (2 if is_shared else 1) > _MOST_LENS_ERROR:
            yield image.id


def _least_flat_error(motion: Gradient, size_wh: tuple[int, int], view_deg: float) -> float:
    least = planes.normal_by_gradient(motion.nearest_to(0, SIGNIFICANT), view_deg)
    return planes.flat_error(size_wh, view_deg, least)


def _may_hide_a_tilt(motion: Gradient, size_wh: tuple[int, int], view_deg: float) -> bool:
    """Return whether the motion is too uncertain to allow for, and may be an oblique camera's."""
    steepest = cmath.rect(abs(motion.value) + SIGNIFICANT * motion.error, cmath.phase(motion.value))
    error = planes.flat_error(size_wh, view_deg, planes.normal_by_gradient(steepest, view_deg))
    return error > _MOST_FLAT_ERROR and _error_deg(motion, view_deg) > _MOST_ERROR_DEG


def _disagree(normals: Sequence[Normal | Doubt], motion: Gradient, view_deg: float) -> bool:
    known = [normal for normal in normals if not isinstance(normal, Doubt)]
    if not known:
        return False
    x, y, z = (median(part) for part in zip(*known, strict=True))
    if z <= 0:
        return False
    gradient = complex(x, y) / z / planes.focal_length(view_deg)
    one, other = (
        planes.normal_by_gradient(each, view_deg)
        for each in (gradient, motion.nearest_to(gradient, SIGNIFICANT))
    )
    return planes.degrees_between(one, other) > _MOST_DISAGREEMENT_DEG


def _normals(
    session: Session,
    volume: t.Volume,
    setup: CameraSetup,
    runs: Sequence[Run],
    motions: Sequence[Gradient | None],
    view_deg: float,
) -> Iterator[Sequence[Normal | Doubt]]:
    """Yield the normals of each run's frames."""
    if setup.tilt_from == TiltSource.GIVEN:
        yield from _given(session, volume, setup, runs)
        return
    gradients, missing = motions, _NO_MOTION
    if setup.tilt_from == TiltSource.LASERS:
        gradients, spacing_m = tilts.by_lasers(session, runs, setup.lasers or ())
        missing = _NO_LASERS
        if doubt := _spacing_doubt(spacing_m, optics_of(volume)):
            gradients, missing = [None] * len(runs), doubt
    for run, gradient in zip(runs, gradients, strict=True):
        yield [_measured(gradient, view_deg) if gradient else missing] * len(run)


def _given(
    session: Session, volume: t.Volume, setup: CameraSetup, runs: Sequence[Run]
) -> Iterator[Sequence[Normal | Doubt]]:
    fixed_deg, column = setup.tilt_deg or 0, setup.tilt_column
    if not column:
        yield from ([planes.normal_by_tilt(fixed_deg)] * len(run) for run in runs)
        return
    stored = select(t.Image.id, t.Image.attributes).filter_by(volume_id=volume.id)
    wanted, fold, normals = folded(column), cache(folded), {}
    for image_id, attributes in session.connection().execute(stored):
        text = next((text for name, text in (attributes or {}).items() if fold(name) == wanted), "")
        if (degrees := number_in(text)) is not None and abs(degrees) <= 360:
            # Frames whose tilts round alike share a plane.
            normals[image_id] = planes.normal_by_tilt(round(fixed_deg + degrees, 1))
    missing = Doubt(f'Frames have no angle in the column "{column}". Import it, or exclude them.')
    yield from ([normals.get(image.id, missing) for image in run] for run in runs)


def _spacing_doubt(by_layout_m: float | None, optics: Optics) -> Doubt | None:
    given_m = optics.laser_spacing_m
    if not by_layout_m or not given_m or abs(given_m / by_layout_m - 1) <= _MOST_SPACING_MISMATCH:
        return None
    return Doubt(
        f"By the lasers' places, the two joined dots are {100 * by_layout_m:.3g} cm apart, but the "
        f"laser spacing is {100 * given_m:.3g} cm. Correct one of them."
    )


def _measured(gradient: Gradient, view_deg: float) -> Normal | Doubt:
    if _error_deg(gradient, view_deg) > _MOST_ERROR_DEG:
        return _UNCERTAIN
    return planes.normal_by_gradient(gradient.value, view_deg)


def _error_deg(gradient: Gradient, view_deg: float) -> float:
    """Return two standard errors of the tilt."""
    less = gradient.value - cmath.rect(2 * gradient.error, cmath.phase(gradient.value))
    one, other = (planes.normal_by_gradient(each, view_deg) for each in (gradient.value, less))
    return planes.degrees_between(one, other)
