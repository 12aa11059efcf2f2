"""Frames that should overlap the one before or an earlier pass, but match nothing there."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.overlap.overlaps import distinct_frames
from benthoscope_gateway.frames.path import PathImage, rules_of
from benthoscope_gateway.frames.records import FrameRecord

# Where a video shows no motion, its frames are taken a little over two seconds apart at most.
_CLOSE_S = 3


def unmatched_ids(
    session: Session, volume: t.Volume, frames: Iterable[FrameRecord] | Iterable[PathImage]
) -> set[int]:
    """Take the frames along the path. Of those returned, nobody knows how much seabed is new."""
    usable = (frame for frame in frames if not frame.unusable)
    close = {later.id for earlier, later in pairwise(usable) if _are_close(earlier, later)}
    if not close or not rules_of(volume).checks_overlap:
        return set()
    overlapping = select(t.Overlap.image_id).join(t.Image, t.Image.id == t.Overlap.image_id)
    linked = {*session.scalars(overlapping.where(t.Image.volume_id == volume.id))}
    return close - linked - distinct_frames(session, volume.id).keys()


def notes_on_unmatched(
    session: Session, volume: t.Volume, frames: Sequence[FrameRecord]
) -> list[str]:
    """Take the frames along the path, and return a note for each way of being unmatched."""
    unmatched = unmatched_ids(session, volume, frames)
    in_videos = [frame.filename for frame in frames if frame.is_measured and frame.id in unmatched]
    return _on_videos(in_videos) + _on_crossings([f.filename for f in frames if f.unmatched_id])


def _on_crossings(names: list[str]) -> list[str]:
    if not names:
        return []
    return [
        f"Positions put {counted(len(names), 'frame')} on seabed that the path has covered before "
        f"({listed(names, 3)}), but no pictures match there. They have no area, and densities "
        "leave them out like frames without a scale. Their animals are among those found, perhaps "
        "twice. Exclude them, or say under Images, Overlap that they show different seabed"
    ]


def _on_videos(names: list[str]) -> list[str]:
    if not names:
        return []
    return [
        f"No overlap was found for {counted(len(names), 'frame')} of video within {_CLOSE_S} "
        f"seconds of the one before ({listed(names, 3)}). They may show the same seabed again, so "
        "they have no area, and densities leave them out like frames without a scale. Their "
        "animals are among those found, perhaps twice. Exclude them if they are too dark or "
        "blurred to match. If the video's frames do not overlap, switch the check for overlap off"
    ]


def _are_close(earlier: FrameRecord | PathImage, later: FrameRecord | PathImage) -> bool:
    if earlier.video_time_s is None or later.video_time_s is None:
        return False
    # A video's frames are named as if it were a folder.
    is_one_video = earlier.filename.rpartition("/")[0] == later.filename.rpartition("/")[0]
    return is_one_video and abs(later.video_time_s - earlier.video_time_s) <= _CLOSE_S
