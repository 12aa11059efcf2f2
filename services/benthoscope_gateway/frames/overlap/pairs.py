"""The list of overlapping pairs, which a person looks through to check the overlap."""

from typing import NamedTuple

import numpy as np
import shapely
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import Page
from benthoscope.api.frames import OverlapPair
from benthoscope.arrays import Floats
from benthoscope.ecology.parts import carry_shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import DerivedFrame, FrameIndex, frame_index
from benthoscope_gateway.http.paging import Paging


class _Pair(NamedTuple):
    later: DerivedFrame
    earlier: DerivedFrame
    motion: Floats | None  # None if a person has overruled the overlap, or only positions show it

    @property
    def is_unmatched(self) -> bool:
        return self.later.unmatched_id == self.earlier.image_id

    def positions(self) -> tuple[int, int]:
        """Return what pairs are sorted and paged by. A cursor counts from 1."""
        return self.later.position + 1, self.earlier.position + 1


def overlap_page(
    session: Session, volume: t.Volume, paging: Paging, image_id: int | None
) -> Page[OverlapPair]:
    """Return each frame's pair with the one that it overlaps most, and the other pairs."""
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
    items = [_show_pair(pair, images) for pair in pairs]
    return Page(items=items, next_cursor=cursor)


def _pairs_of(index: FrameIndex, frames: list[DerivedFrame]) -> list[_Pair]:
    """Return the pairs in which one of these frames is the later one."""
    partners: list[tuple[DerivedFrame, int, Floats | None]] = []
    for frame in frames:
        partners += [(frame, other_id, None) for other_id in frame.distinct_from_ids or ()]
        if frame.unmatched_id:
            partners.append((frame, frame.unmatched_id, None))
        if frame.motion and frame.overlaps_id:
            partners.append((frame, frame.overlaps_id, np.reshape(frame.motion, (3, 3))))
    others = index.of(other_id for _, other_id, _ in partners)
    pairs = [_Pair(frame, others[other_id], motion) for frame, other_id, motion in partners]
    return [pair for pair in pairs if pair.earlier.position < pair.later.position]


def _show_pair(pair: _Pair, images: dict[int, Image]) -> OverlapPair:
    image, earlier, motion = images[pair.later.image_id], images[pair.earlier.image_id], pair.motion
    return OverlapPair(
        image=image,
        earlier=earlier,
        is_distinct=motion is None and not pair.is_unmatched,
        is_unmatched=pair.is_unmatched,
        outline=None if motion is None else _corners(earlier, motion),
        earlier_outline=None if motion is None else _corners(image, np.linalg.inv(motion)),
        owned_share=pair.later.owned_share,
        owned_outline=pair.later.shown_outline,
    )


def _corners(image: Image, matrix: Floats) -> list[list[float]]:
    """Return an image's corners in the pixels of the frame that the matrix leads to."""
    width, height = image.width, image.height
    whole = shapely.Polygon([(width, height), (0, height), (0, 0), (width, 0)])
    corners = shapely.get_coordinates(carry_shape(matrix, whole))[:-1]
    return [[round(x, 1), round(y, 1)] for x, y in corners.tolist()]
