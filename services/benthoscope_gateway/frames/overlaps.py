"""Which frames overlap, after what people have ruled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import Page
from benthoscope.api.frames import OverlapPair
from benthoscope.ecology.track import Motion, Shared, Step, outline, shared_seabed
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.frames.path import ImageRow, Place, rules_of, track_of
from benthoscope_gateway.http.paging import Paging

Links = dict[int, list[tuple[int, Motion]]]


def distinct_frames(session: Session, volume_id: int) -> dict[int, set[int]]:
    """For each image, those that a person has said it does not overlap, in either order."""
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
    """By image id, the motions from earlier images. Overruled ones are left out."""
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
    track: Sequence[Place], links: Links, distinct: Mapping[int, Set[int]]
) -> list[Shared | None]:
    """For each frame of the track, the counted frame that it overlaps."""
    steps = (
        Step(
            image.id,
            image.height / image.width,
            not image.unusable,
            links.get(image.id, ()),
            distinct.get(image.id, ()),
        )
        for image, *_ in track
    )
    return [*shared_seabed(steps)]


def rule_on_overlap(session: Session, image: t.Image, other: t.Image, is_distinct: bool) -> None:
    if other.volume_id != image.volume_id or other.id == image.id:
        raise InvalidInputError("An image can only overlap another image of its own volume")
    pair, ruling = (image.id, other.id), t.OverlapRuling
    session.execute(delete(ruling).where(ruling.image_id.in_(pair), ruling.earlier_id.in_(pair)))
    if is_distinct:
        insert_missing(session, ruling, [{"image_id": image.id, "earlier_id": other.id}])


def overlap_page(
    session: Session, volume: t.Volume, paging: Paging, image_id: int | None
) -> Page[OverlapPair]:
    """The pairs that keep a frame from counting, and the overruled ones, along the track."""
    track, distinct = track_of(session, volume.id), distinct_frames(session, volume.id)
    overlaps = overlaps_along(track, overlap_links(session, volume), distinct)
    position = {place.image.id: index for index, place in enumerate(track)}
    # Each pair is keyed by the positions of its later and its earlier frame, counted from 1.
    motions: dict[tuple[int, int], Motion | None] = {}
    for index, (place, shared) in enumerate(zip(track, overlaps, strict=True)):
        if image_id not in (None, place.image.id):
            continue
        for other_id in distinct.get(place.image.id, ()):
            if position[other_id] < index:
                motions[index + 1, position[other_id] + 1] = None
        if shared and not place.image.unusable:
            motions[index + 1, position[shared.counted_id] + 1] = shared.motion
    after = paging.after or (0, 0)
    keys, cursor = paging.cut(sorted(key for key in motions if key > after), lambda key: key)
    items = [
        _pair(track[later - 1].image, track[earlier - 1].image, motions[later, earlier])
        for later, earlier in keys
    ]
    return Page(items=items, next_cursor=cursor)


def _pair(image: ImageRow, earlier: ImageRow, motion: Motion | None) -> OverlapPair:
    size, earlier_size = (image.width, image.height), (earlier.width, earlier.height)
    return OverlapPair(
        image=Image.model_validate(image._asdict()),
        earlier=Image.model_validate(earlier._asdict()),
        is_distinct=motion is None,
        outline=outline(motion, earlier_size, size) if motion else None,
        earlier_outline=outline(motion.undone(), size, earlier_size) if motion else None,
    )
