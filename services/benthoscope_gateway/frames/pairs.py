"""The list of overlapping pairs, which a person looks through to check the overlap."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import Page
from benthoscope.api.frames import OverlapPair
from benthoscope.ecology.path import Motion, outline
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import DerivedFrame, FrameIndex, frame_index
from benthoscope_gateway.http.paging import Paging


class _Pair(NamedTuple):
    later: DerivedFrame
    earlier: DerivedFrame
    motion: Motion | None  # None if a person has overruled the overlap

    def positions(self) -> tuple[int, int]:
        """Return what pairs are sorted and paged by. A cursor counts from 1."""
        return self.later.position + 1, self.earlier.position + 1


def overlap_page(
    session: Session, volume: t.Volume, paging: Paging, image_id: int | None
) -> Page[OverlapPair]:
    """Return the pairs that keep a frame from counting, and the overruled ones, along the path."""
    index, after = frame_index(session, volume), paging.after or (1, 0)
    if image_id is None:
        # The first frame may have no pair left, and one further pair shows that there are more.
        frames = index.along_path(after[0] - 1, paging.limit + 2, with_pairs=True)
    else:
        frames = list(index.of([image_id]).values())
    remaining = [pair for pair in _pairs_of(index, frames) if pair.positions() > after]
    pairs, cursor = paging.cut(sorted(remaining, key=_Pair.positions), _Pair.positions)
    image_ids = {frame.image_id for pair in pairs for frame in (pair.later, pair.earlier)}
    rows = session.scalars(select(t.Image).where(t.Image.id.in_(image_ids)))
    images = {row.id: Image.model_validate(row) for row in rows}
    items = [
        _show_pair(images[pair.later.image_id], images[pair.earlier.image_id], pair.motion)
        for pair in pairs
    ]
    return Page(items=items, next_cursor=cursor)


def _pairs_of(index: FrameIndex, frames: list[DerivedFrame]) -> list[_Pair]:
    """Return the pairs in which one of these frames is the later one."""
    partners: list[tuple[DerivedFrame, int, Motion | None]] = []
    for frame in frames:
        partners += [(frame, other_id, None) for other_id in frame.distinct_from_ids or ()]
        if frame.motion and frame.overlaps_id:
            partners.append((frame, frame.overlaps_id, Motion.of(frame.motion)))
    others = index.of(other_id for _, other_id, _ in partners)
    pairs = [_Pair(frame, others[other_id], motion) for frame, other_id, motion in partners]
    return [pair for pair in pairs if pair.earlier.position < pair.later.position]


def _show_pair(image: Image, earlier: Image, motion: Motion | None) -> OverlapPair:
    size, earlier_size = (image.width, image.height), (earlier.width, earlier.height)
    return OverlapPair(
        image=image,
        earlier=earlier,
        is_distinct=motion is None,
        outline=outline(motion, earlier_size, size) if motion else None,
        earlier_outline=outline(motion.inverse(), size, earlier_size) if motion else None,
    )
