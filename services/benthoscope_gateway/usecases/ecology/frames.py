"""A volume's images as samples of the seabed."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.frames import Frame
from benthoscope_gateway.db import tables as t


def frames_of(session: Session, volume: t.Volume) -> list[Frame]:
    """In the order of the track."""
    images = select(t.Image).filter_by(volume_id=volume.id).order_by(t.Image.filename)
    return [
        Frame(
            **dict(Image.model_validate(image)),
            unusable=image.unusable,
            fully_searched=image.fully_searched,
            metres_per_px=None,
            scale_source=None,
            laser_dots=None,
            are_dots_drawn=False,
            is_measured=image.is_measured,
            overlaps_id=None,
            is_counted=not image.unusable,
        )
        for image in session.scalars(images)
    ]
