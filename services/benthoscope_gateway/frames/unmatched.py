"""Frames of a video that should overlap the one before, but whose motion is not known."""

from collections.abc import Sequence
from itertools import pairwise

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.frames import Frame
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t

# Where a video shows no motion, its frames are taken a little over two seconds apart at most.
_CLOSE_S = 3


def notes_on_unmatched(session: Session, volume: t.Volume, frames: Sequence[Frame]) -> list[str]:
    """Take the frames along the path, and return a note if any of them is unmatched."""
    usable = (frame for frame in frames if not frame.unusable)
    close = [later for earlier, later in pairwise(usable) if _are_close(earlier, later)]
    if not close:
        return []
    overlapping = select(t.Overlap.image_id).join(t.Image, t.Image.id == t.Overlap.image_id)
    linked = {*session.scalars(overlapping.where(t.Image.volume_id == volume.id))}
    names = [frame.filename for frame in close if frame.is_measured and frame.id not in linked]
    if not names:
        return []
    return [
        f"No overlap was found for {counted(len(names), 'frame')} of video within {_CLOSE_S} "
        f"seconds of the one before ({listed(names, 3)}). Where the picture is too dark or blurred "
        "to match, the totals and the area count that seabed twice. Exclude such frames"
    ]


def _are_close(earlier: Frame, later: Frame) -> bool:
    if earlier.video_time_s is None or later.video_time_s is None:
        return False
    # A video's frames are named as if it were a folder.
    is_one_video = earlier.filename.rpartition("/")[0] == later.filename.rpartition("/")[0]
    return is_one_video and abs(later.video_time_s - earlier.video_time_s) <= _CLOSE_S
