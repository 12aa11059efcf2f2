"""The pictures of sample points, a page at a time."""

import base64
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.cover import PointPatch
from benthoscope.errors import UnreadableImageError
from benthoscope.images.contrast import boost_patch
from benthoscope.images.decoding import decode, encode_jpeg
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.cover.learning.patches import point_patch, square_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among


def patches_of(
    backends: Backends,
    session: Session,
    survey_id: int,
    point_ids: Sequence[int],
    boost: bool = False,
) -> list[PointPatch]:
    """Return the patches in the order of the ids, without those that the survey does not have."""
    named = select(t.SamplePoint, t.Image).join(t.Image).where(among(t.SamplePoint.id, point_ids))
    patches = {
        point.id: PointPatch(
            point_id=point.id,
            square=square_of(image, point.x, point.y),
            jpeg=_in_base64(backends, image, point, boost),
        )
        for point, image in session.execute(named.order_by(t.Image.id)).all()
        if point.survey_id == survey_id
    }
    return [patches[key] for key in point_ids if key in patches]


def _in_base64(backends: Backends, image: t.Image, point: t.SamplePoint, boost: bool) -> str | None:
    try:
        jpeg = point_patch(backends, image, point.x, point.y)
    except UnreadableImageError:
        return None
    return base64.b64encode(encode_jpeg(boost_patch(decode(jpeg)), 85) if boost else jpeg).decode()
