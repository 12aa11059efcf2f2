"""Seeks in an MPEG stream, which has no index, without reading all that comes before."""

import av

from benthoscope.video.container import Container
from benthoscope.video.decoder import ShortcutError
from benthoscope.video.timeline import Timeline

# A keyframe is expected within this time before any frame.
RUN_UP_S = 12


def leap(container: Container, timeline: Timeline, seconds: float) -> None:
    """Have an unread timeline begin shortly before a time. Raises `ShortcutError`.

    FFmpeg bisects the file by its time stamps, so they must be known to have no break.
    """
    start_s = seconds - RUN_UP_S
    if start_s <= RUN_UP_S:
        return
    scout = Timeline(container, False)
    try:
        scout.seek(start_s)
        while (packet := scout.next_packet()) and (packet.pts is None or not packet.is_keyframe):
            pass
        if packet is None:
            has_landed = scout.end_s <= seconds  # after the end, where there is nothing to decode
        else:
            has_landed = start_s - RUN_UP_S <= container.seconds(packet.pts or 0) < seconds - 1
        if not has_landed:
            raise ShortcutError
        timeline.seek(start_s)
    except av.FFmpegError as error:
        raise ShortcutError from error
