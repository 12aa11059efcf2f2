"""A volume's images as samples of the seabed."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api import frames as api
from benthoscope.api.catalogue import Neighbours
from benthoscope.api.frames import Frame
from benthoscope.ecology import scale
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import DerivedFrame, derived_frame, frame_index
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.frames.records import FrameRecord, derived_fields, images_of
from benthoscope_gateway.frames.scale.scales import views_of

_SHORTEST_PX = 1


def show_frames(session: Session, derived: Sequence[DerivedFrame]) -> list[Frame]:
    """Return the frames with the columns of their images, in the given order."""
    images = images_of(session, [frame.image_id for frame in derived])
    records = (FrameRecord(*images[frame.image_id], *derived_fields(frame)) for frame in derived)
    return [*map(Frame.model_validate, records)]


def frames_of(session: Session, volume: t.Volume) -> list[Frame]:
    """Return all of the volume's frames, along the path."""
    return show_frames(session, frame_index(session, volume).along_path())


def frame_of(session: Session, image: t.Image) -> Frame:
    (frame,) = show_frames(session, [derived_frame(session, image)])
    return frame


def neighbours_of(session: Session, image: t.Image) -> Neighbours:
    name, others = t.Image.filename, select(t.Image.id).filter_by(volume_id=image.volume_id)
    before, after = others.where(name < image.filename), others.where(name > image.filename)
    return Neighbours(
        position=derived_frame(session, image).position_by_name + 1,
        previous_id=session.scalar(before.order_by(name.desc()).limit(1)),
        next_id=session.scalar(after.order_by(name).limit(1)),
    )


def change_frames(session: Session, volume: t.Volume, change: api.FrameChange) -> None:
    chosen = t.Image.volume_id == volume.id, t.Image.id.in_(change.image_ids)
    if missing := {*change.image_ids} - {*session.scalars(select(t.Image.id).where(*chosen))}:
        raise NotFoundError(f"There is no image {min(missing)} in this volume")
    if change.fully_searched and change.review_withdrawn:
        raise InvalidInputError("A frame cannot be both fully searched and not reviewed")
    values = change.model_dump(exclude={"image_ids", "scale_confirmed"}, exclude_none=True)
    if change.fully_searched:
        values["review_withdrawn"] = False
    if change.review_withdrawn:
        values["fully_searched"] = False
    if values:
        session.execute(update(t.Image).where(*chosen).values(values))
    if change.scale_confirmed is not None:
        path = path_of(session, volume.id) if change.scale_confirmed else []
        views = views_of(session, volume, path)
        scales = {key: view.scale for key, view in views.items() if view.scale}
        rows = [
            {"id": key, "confirmed_scale": scales[key].metres_per_px if key in scales else None}
            for key in sorted({*change.image_ids})
        ]
        session.execute(update(t.Image), rows)


def checked_line(image: t.Image, line: Sequence[float]) -> list[float]:
    xs, ys = line[::2], line[1::2]
    if min(line) < 0 or max(xs) > image.width or max(ys) > image.height:
        raise InvalidInputError(f"Both ends must be in the image of {image.width} x {image.height}")
    if scale.length_px(line) < _SHORTEST_PX:
        raise InvalidInputError("The two ends must be at least a pixel apart")
    return list(line)


def checked_dots(image: t.Image, dots: Sequence[float]) -> list[float]:
    closest_px = scale.closest_dots_px(image.width, image.height)
    if scale.length_px(dots) < closest_px:
        raise InvalidInputError(
            f"The two laser dots must be at least {closest_px} pixels apart. "
            "Mark one dot and then the other"
        )
    return checked_line(image, dots)
