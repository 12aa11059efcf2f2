"""Sizes in centimetres. Only a polygon has one: a circle or a box holds seabed too."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Size
from benthoscope.ecology.sizes import measure
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.derived import DerivedFrame, frame_index
from benthoscope_gateway.frames.lengths import in_metres

_CM_IN_A_METRE = 100
_DIGITS = 4
# An outline that was traced along the image's edge ends in the middle of the outermost pixels.
_EDGE_PX = 1.0


def sizes_of(session: Session, shapes: Mapping[int, tuple[int, Geometry]]) -> dict[int, Size]:
    """Take each region's image id and shape, and return the sizes of those that have one.

    Use a snapshot, since any other session computes the scales of the whole volume.
    """
    polygons = {key: pair for key, pair in shapes.items() if pair[1].shape == Shape.POLYGON}
    if not polygons:
        return {}
    i = t.Image
    columns = select(i.id, i.volume_id, i.width, i.height, i.ground_steps)
    rows = session.execute(columns.where(among(i.id, {key for key, _ in polygons.values()})))
    images = {row.id: row for row in rows}
    frames = _frames(session, ((row.volume_id, row.id) for row in images.values()))
    sizes = {}
    for region_id, (image_id, polygon) in polygons.items():
        image, frame, box = images[image_id], frames[image_id], polygon.box
        if not frame.metres_per_px:
            continue
        vertices, cm = polygon.vertices, frame.metres_per_px * _CM_IN_A_METRE
        if frame.to_metres:
            if (on_seabed := in_metres(frame, vertices)) is None:
                continue
            vertices, cm = on_seabed, _CM_IN_A_METRE
        length, width, area = measure(vertices, image.ground_steps)
        margin = min(box.left, box.top, image.width - box.right, image.height - box.bottom)
        sizes[region_id] = Size(
            length_cm=_rounded(length * cm),
            width_cm=_rounded(width * cm),
            area_cm2=_rounded(area * cm**2),
            is_cut_off=margin <= _EDGE_PX,
        )
    return sizes


def _frames(session: Session, images: Iterable[tuple[int, int]]) -> dict[int, DerivedFrame]:
    """Take pairs of a volume's and an image's id, and return the frames by image id."""
    by_volume = defaultdict(list)
    for volume_id, image_id in images:
        by_volume[volume_id].append(image_id)
    frames: dict[int, DerivedFrame] = {}
    for volume_id, ids in by_volume.items():
        frames |= frame_index(session, session.get_one(t.Volume, volume_id)).of(ids)
    return frames


def _rounded(number: float) -> float:
    """Keep the same number of digits for a foraminifer as for a reef."""
    return float(f"{number:.{_DIGITS}g}")
