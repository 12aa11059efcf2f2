"""The measured motions between a volume's frames, in pixels."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from benthoscope.arrays import Floats
from benthoscope.ecology.registration import Registration
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.overlap.overlaps import distinct_frames
from benthoscope_gateway.frames.path import rules_of


class Link(NamedTuple):
    """A frame shows some of the seabed of an earlier one."""

    earlier_id: int
    matrix: Floats  # carries the earlier frame's pixels to this frame's
    # Whether perspective would have shown. If not, the matrix only shifts, turns and zooms.
    tells_perspective: bool = False


def pixel_links(
    session: Session, volume: t.Volume, image_ids: Collection[int] | None = None
) -> dict[int, list[Link]]:
    """Return the links of these images, or of all, but for overruled and implied ones."""
    if not rules_of(volume).checks_overlap:
        return {}
    overlap, earlier = t.Overlap, aliased(t.Image)
    stored = (
        select(overlap.image_id, overlap.earlier_id, overlap.motion, overlap.homography)
        .add_columns(earlier.width, earlier.height, t.Image.width, t.Image.height)
        .join(t.Image, t.Image.id == overlap.image_id)
        .join(earlier, earlier.id == overlap.earlier_id)
        .where(t.Image.volume_id == volume.id)
        .order_by(overlap.id)
    )
    if image_ids is not None:
        stored = stored.where(among(overlap.image_id, [*image_ids]))
    distinct, links = distinct_frames(session, volume.id), defaultdict(list)
    for image_id, earlier_id, motion, homography, *sides in session.connection().execute(stored):
        if earlier_id not in distinct.get(image_id, ()):
            found = Registration.of(motion, homography)
            matrix = found.in_pixels((sides[0], sides[1]), (sides[2], sides[3]))
            links[image_id].append(Link(earlier_id, matrix, homography is not None))
    return dict(links)
