"""The pictures of sample points, a page at a time."""

import base64
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.cover import PointPatch
from benthoscope.api.review import Square
from benthoscope.errors import UnreadableImageError
from benthoscope.images.contrast import boost_patch
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.patches import cut_patch
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.volumes.images import image_ref, pyramid_of

_SIDE_PX = 224


def patches_of(
    backends: Backends,
    session: Session,
    survey: t.CoverSurvey,
    point_ids: Sequence[int],
    boost: bool,
) -> list[PointPatch]:
    """Return the patches in the order of the ids, without those that the survey does not have."""
    named = select(t.SamplePoint, t.Image).join(t.Image).where(among(t.SamplePoint.id, point_ids))
    patches = {}
    for point, image in session.execute(named.order_by(t.Image.id)):
        if point.survey_id != survey.id:
            continue
        square, jpeg = Square(x=point.x, y=point.y, side=_SIDE_PX), None
        try:
            pixels = cut_patch(
                pyramid_of(backends.store, image_ref(image)), point.x, point.y, square.side
            )
            jpeg = base64.b64encode(encode_jpeg(boost_patch(pixels) if boost else pixels)).decode()
        except UnreadableImageError:
            pass
        patches[point.id] = PointPatch(point_id=point.id, square=square, jpeg=jpeg)
    return [patches[key] for key in point_ids if key in patches]
