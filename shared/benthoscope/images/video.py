"""Frames from a video, at an interval."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

import av

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import is_mosaic

QUALITY = 95
# Playlists and the like would make the decoder open other files, or URLs.
_CONTAINERS = "mov,mp4,matroska,webm,avi,mpeg,mpegts,mxf"
_SEEK_BEYOND_S = 4
_MAX_FRAMES = 1_000_000
_STAMP = re.compile(r"(?<!\d)(\d{4})-?(\d\d)-?(\d\d)[T_ -](\d\d)[-_.]?(\d\d)[-_.]?(\d\d)Z")


@dataclass(frozen=True)
class Frame:
    name: str
    pixels: Pixels
    seconds: float  # from the start of the video
    taken_at: datetime | None  # without a zone, unless the video gives one


def frame_name(video: str, seconds: float) -> str:
    whole, milliseconds = divmod(round(1000 * seconds), 1000)
    clock = f"{whole // 3600:02}h{whole // 60 % 60:02}m{whole % 60:02}.{milliseconds:03}s"
    return f"{video}/{PurePosixPath(video).stem}-{clock}.jpg"


def frames(path: Path, name: str, interval_s: float, has: Callable[[str], bool]) -> Iterator[Frame]:
    """Yield the first frame at or after each multiple of the interval.

    Frames are skipped if `has` says that the caller has one of that name already.
    """
    try:
        with (
            path.open("rb") as file,
            av.open(
                file, "r", options={"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
            ) as container,
        ):
            yield from _frames(container, name, interval_s, has)
    except (av.FFmpegError, OSError) as error:
        reason = error.strerror or type(error).__name__
        raise UnreadableImageError(f"the video cannot be read to its end: {reason}") from error


def _frames(
    container: av.container.InputContainer, name: str, interval_s: float, has: Callable[[str], bool]
) -> Iterator[Frame]:
    if not container.streams.video:
        raise UnreadableImageError("the file holds no video")
    stream = container.streams.video[0]
    if is_mosaic(stream.width, stream.height) or not stream.time_base:
        raise UnreadableImageError("the video's frames are too large, or have no times")
    stream.thread_type = "AUTO"
    start, began = (container.start_time or 0) / av.time_base, _start_time(container, name)
    half_frame = 0.5 / float(stream.average_rate or 1000)
    decoded, at = container.decode(stream), -1.0
    for index in range(_MAX_FRAMES):
        wanted = index * interval_s
        # An interval that is shorter than a frame gives each frame once.
        if at >= wanted - half_frame or has(frame_name(name, wanted)):
            continue
        if wanted - at > _SEEK_BEYOND_S:
            # Some containers land a little after the time that is asked for.
            container.seek(int((start + wanted - 2) / stream.time_base), stream=stream)
            decoded = container.decode(stream)
        for frame in decoded:
            if frame.pts is not None:
                at = frame.time - start
                if at >= wanted - half_frame:
                    break
        else:
            break
        taken_at = began + timedelta(seconds=at) if began else None
        yield Frame(frame_name(name, wanted), frame.to_ndarray(format="rgb24"), at, taken_at)
    if at < 0 and not has(frame_name(name, 0)):
        raise UnreadableImageError("the video has no frames that can be read")


def _start_time(container: av.container.InputContainer, name: str) -> datetime | None:
    """Return when the video began. Its name comes first, since converting resets its metadata."""
    with suppress(ValueError, KeyError, OverflowError):
        if stamped := time_in_name(name):
            return stamped
        created = datetime.fromisoformat(container.metadata["creation_time"])
        if 1971 < created.year < 3000:
            # Many cameras write their local time here, and FFmpeg adds a Z to whatever it finds.
            return created if created.utcoffset() else created.replace(tzinfo=None)
    return None


def time_in_name(name: str) -> datetime | None:
    """Return the start time in UTC that the name of a video, or of one of its frames, gives."""
    if stamp := _STAMP.search(PurePosixPath(name).name):
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}Z".format(*stamp.groups()))
    return None
