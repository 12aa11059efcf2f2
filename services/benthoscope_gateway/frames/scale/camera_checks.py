"""What a person is shown of each camera's tilt, and what she says of it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api import perspective as api
from benthoscope.api.catalogue import Image
from benthoscope.api.frames import ScaleHold
from benthoscope.ecology import planes
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.path import camera_of, optics_of, path_of
from benthoscope_gateway.frames.scale.cameras import (
    Camera,
    cameras_along,
    can_be_oblique,
    folder_of,
)
from benthoscope_gateway.frames.scale.checks import spread
from benthoscope_gateway.frames.scale.scales import View, views_with

_SAMPLES = 6
_NO_HEIGHT = (
    "No frame has a scale yet. Give the camera's height, or confirm two laser dots and give their "
    "spacing. A footprint, a pixel size or the view's width is not used for an oblique camera."
)
_HEIGHT_WITHOUT_VIEW = (
    "A height gives a scale only with the field of view across the image, in water. Give that too."
)


def camera_checks(session: Session, volume: t.Volume) -> api.CameraChecks:
    path = path_of(session, volume.id)
    cameras = cameras_along(session, volume, path)
    views, view_deg = views_with(volume, path, cameras), optics_of(volume).field_of_view_deg
    cameras.sort(key=lambda c: (not c.doubts, not c.setup.tilt_from, -len(c.images)))
    return api.CameraChecks(
        cameras=[_check(session, each, views, view_deg) for each in cameras[: api.MAX_CAMERAS]]
    )


def _check(
    session: Session, camera: Camera, views: Mapping[int, View], view_deg: float | None
) -> api.CameraCheck:
    usable = [image for image in camera.images if not image.unusable]
    ids = [image.id for image in usable]
    doubts = Counter(camera.doubts[key] for key in ids if key in camera.doubts)
    tilted = [image for image in usable if image.id in camera.planes]
    scaled = [image for image in tilted if views[image.id].to_metres is not None]
    problems = [doubt.problem for doubt, _ in doubts.most_common()]
    if tilted and not any(views[image.id].scale for image in tilted):
        problems.append(_NO_HEIGHT)
    folders = dict.fromkeys(map(folder_of, camera.images))
    if not (view_deg or doubts) and any(camera.setup.scale_within(f).height_m for f in folders):
        problems.append(_HEIGHT_WITHOUT_VIEW)
    oblique = [key for key in ids if key in camera.looks_oblique]
    motions = [camera.motion[key] for key in oblique or ids if key in camera.motion]
    shown = [image.id for image in spread(scaled or tilted or usable or camera.images, _SAMPLES)]
    images = {
        each.id: each for each in session.scalars(select(t.Image).where(t.Image.id.in_(shown)))
    }
    return api.CameraCheck(
        name=camera.name,
        frames=len(usable),
        folders=[*filter(None, folders)][: api.MAX_FOLDERS],
        setup=camera.setup,
        oblique_frames=len(oblique),
        motion_tilt_deg=_usual(
            planes.degrees_between(planes.normal_by_gradient(motion.value, view_deg))
            for motion in motions
            if view_deg
        ),
        tilt_deg=_usual(camera.planes[image.id].tilt_deg for image in tilted),
        held_frames=doubts.total(),
        disagreeing_frames=sum(n for d, n in doubts.items() if d.hold == ScaleHold.TILT_DISAGREES),
        problems=problems,
        samples=[Image.model_validate(images[key]) for key in shown],
    )


def _usual(degrees: Iterable[float]) -> float | None:
    values = [*degrees]
    return round(median(values), 1) if values else None


def set_up_camera(
    session: Session, volume: t.Volume, name: str | None, setup: api.CameraSetup
) -> None:
    """Replace a camera's setup. The volume must be locked."""
    images = [entry.image for entry in path_of(session, volume.id)]
    names = sorted({camera_of(image) for image in images if can_be_oblique(image)})
    if not names or (name and name not in names):
        size = f" of the size {name}" if name else ""
        raise NotFoundError(f"The volume has no frames{size}. Mosaics and maps have no tilt")
    if not name and len(names) > 1:
        raise InvalidInputError(
            f"The volume has images of several sizes. Say which camera you mean, such as {names[0]}"
        )
    name, before = name or names[0], volume.camera_setups or {}
    own = [image for image in images if camera_of(image) == name]
    # A video that has been removed since must not stand in the way of other changes.
    known = {*map(folder_of, own), *before.get(name, {}).get("within", ())}
    if unknown := {*(setup.within or ())} - known:
        raise NotFoundError(f'No video or subfolder "{min(unknown)}" has frames of the size {name}')
    setups = before | {name: setup.model_dump(mode="json", exclude_defaults=True)}
    volume.camera_setups = {key: each for key, each in setups.items() if each} or None
    if setup.tilt_from == api.TiltSource.MOTION != before.get(name, {}).get("tilt_from"):
        _measure_for_perspective(session, [image.id for image in own])


def _measure_for_perspective(session: Session, image_ids: Sequence[int]) -> None:
    """Have frames measured again if no motion of theirs has perspective, as before 0.8.0."""
    motions = select(t.Overlap.id).where(among(t.Overlap.image_id, image_ids))
    if not session.scalar(motions.where(t.Overlap.homography.is_not(None)).limit(1)):
        frames = update(t.Image).where(among(t.Image.id, image_ids))
        session.execute(
            frames.values(measured_after=None), execution_options={"synchronize_session": False}
        )
