"""Which frames overlap, after what people have ruled."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.ecology.path import Motion
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.path import rules_of
from benthoscope_gateway.frames.unlinked import mark_unlinked

Links = dict[int, list[tuple[int, Motion]]]


def distinct_frames(session: Session, volume_id: int) -> dict[int, set[int]]:
    """Return, for each image, those that a person has said it does not overlap."""
    rulings = (
        select(t.OverlapRuling.image_id, t.OverlapRuling.earlier_id)
        .join(t.Image, t.Image.id == t.OverlapRuling.image_id)
        .where(t.Image.volume_id == volume_id)
    )
    distinct = defaultdict(set)
    for image_id, earlier_id in session.execute(rulings):
        distinct[image_id].add(earlier_id)
        distinct[earlier_id].add(image_id)
    return dict(distinct)


def overlap_links(
    session: Session, volume: t.Volume, image_ids: Iterable[int] | None = None
) -> Links:
    """Return all or some images' motions from earlier images, without the overruled ones."""
    if not rules_of(volume).checks_overlap:
        return {}
    stored = (
        select(t.Overlap.image_id, t.Overlap.earlier_id, t.Overlap.motion)
        .join(t.Image, t.Image.id == t.Overlap.image_id)
        .where(t.Image.volume_id == volume.id)
        .order_by(t.Overlap.id)
    )
    if image_ids is not None:
        stored = stored.where(among(t.Overlap.image_id, image_ids))
    distinct, links = distinct_frames(session, volume.id), defaultdict(list)
    for image_id, earlier_id, motion in session.connection().execute(stored):
        if earlier_id not in distinct.get(image_id, ()):
            links[image_id].append((earlier_id, Motion.of(motion)))
    return dict(links)


def rule_on_overlap(session: Session, image: t.Image, other: t.Image, is_distinct: bool) -> None:
    if other.volume_id != image.volume_id or other.id == image.id:
        raise InvalidInputError("An image can only overlap another image of its own volume")
    pair, ruling = (image.id, other.id), t.OverlapRuling
    session.execute(delete(ruling).where(ruling.image_id.in_(pair), ruling.earlier_id.in_(pair)))
    if is_distinct:
        insert_missing(session, ruling, [{"image_id": image.id, "earlier_id": other.id}])
    mark_unlinked(session, pair, cuts=is_distinct)
