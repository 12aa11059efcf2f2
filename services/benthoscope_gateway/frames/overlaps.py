"""Which frames overlap, after what people have ruled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.ecology.path import Motion, SharedSeabed, Step, shared_seabed
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.frames.path import PathEntry, rules_of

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


def overlap_links(session: Session, volume: t.Volume) -> Links:
    """Return each image's motions from earlier images, without the overruled ones."""
    if not rules_of(volume).checks_overlap:
        return {}
    stored = (
        select(t.Overlap.image_id, t.Overlap.earlier_id, t.Overlap.motion)
        .join(t.Image, t.Image.id == t.Overlap.image_id)
        .where(t.Image.volume_id == volume.id)
        .order_by(t.Overlap.id)
    )
    distinct, links = distinct_frames(session, volume.id), defaultdict(list)
    for image_id, earlier_id, motion in session.connection().execute(stored):
        if earlier_id not in distinct.get(image_id, ()):
            links[image_id].append((earlier_id, Motion.of(motion)))
    return dict(links)


def overlaps_along(
    path: Sequence[PathEntry], links: Links, distinct: Mapping[int, Set[int]]
) -> list[SharedSeabed | None]:
    """Return, for each frame of the path, the counted frame that it overlaps."""
    steps = (
        Step(
            image.id,
            image.height / image.width,
            not image.unusable,
            links.get(image.id, ()),
            distinct.get(image.id, ()),
        )
        for image in (entry.image for entry in path)
    )
    return [*shared_seabed(steps)]


def rule_on_overlap(session: Session, image: t.Image, other: t.Image, is_distinct: bool) -> None:
    if other.volume_id != image.volume_id or other.id == image.id:
        raise InvalidInputError("An image can only overlap another image of its own volume")
    pair, ruling = (image.id, other.id), t.OverlapRuling
    session.execute(delete(ruling).where(ruling.image_id.in_(pair), ruling.earlier_id.in_(pair)))
    if is_distinct:
        insert_missing(session, ruling, [{"image_id": image.id, "earlier_id": other.id}])
