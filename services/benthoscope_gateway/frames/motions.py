"""The measured motions between a volume's frames, in pixels."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.overlaps import overlap_links


class Link(NamedTuple):
    """A frame shows some of the seabed of an earlier one."""

    earlier_id: int
    matrix: Floats  # carries the earlier frame's pixels to this frame's


def pixel_links(session: Session, volume: t.Volume) -> dict[int, list[Link]]:
    """Return each image's links, without the overruled ones and those that follow from others."""
    images = select(t.Image.id, t.Image.width, t.Image.height).filter_by(volume_id=volume.id)
    sizes = {key: (width, height) for key, width, height in session.execute(images)}
    return {
        image_id: [
            Link(earlier_id, motion.in_pixels(sizes[earlier_id], sizes[image_id]))
            for earlier_id, motion in links
        ]
        for image_id, links in overlap_links(session, volume).items()
    }
