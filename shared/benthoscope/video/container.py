"""Opens a video file, and says what its kind of container can be trusted with."""

import struct
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import av
from av.stream import Disposition

from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import is_mosaic
from benthoscope.video.files import VideoFile, open_bytes, size_of

# Playlists and the like would make the decoder open other files, or URLs.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mxf,asf,flv,dv",
    "protocol_whitelist": "none",
}
_USUAL_FRAME_RATE = 25
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_ASF_FILE_PROPERTIES = uuid.UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
# From the start of that object: the size of the file, and flags of which the first voids the size.
_ASF_SIZE_AND_FLAGS = struct.Struct("<40xQ40xI")
_ASF_HEADER_BYTES = 1 << 20


class Container:
    """An open video file, with its first video stream."""

    def __init__(self, file: av.container.InputContainer, path: VideoFile) -> None:
        streams = [s for s in file.streams.video if Disposition.attached_pic not in s.disposition]
        if not streams:
            raise UnreadableImageError("the file holds no video")
        self.file, self.stream, self._path = file, streams[0], path
        self.size = size_of(path)
        if self.stream.codec_context is None or not self.stream.time_base:
            raise UnreadableImageError("the video's codec is not one that can be decoded")
        if is_mosaic(self.stream.width, self.stream.height):
            raise UnreadableImageError("the video's frames are too large")
        self.format = file.format.name.partition(",")[0]
        self.tick_s = float(self.stream.time_base)
        # Players count from the start of the earliest stream, which may be the sound.
        self.start_s = (file.start_time or 0) / av.time_base

    def seconds(self, stamp: int) -> float:
        """Convert a time stamp of the video stream to seconds from the start."""
        return stamp * self.tick_s - self.start_s

    def stamp(self, seconds: float) -> int:
        return round((seconds + self.start_s) / self.tick_s)

    @cached_property
    def frame_s(self) -> float:
        """How long a frame usually lasts."""
        rates = (self.stream.average_rate, self.stream.guessed_rate)
        # An AVI's average counts empty places too, and a guess may count the fields of a frame.
        return 1 / float(min((rate for rate in rates if rate), default=_USUAL_FRAME_RATE))

    @property
    def is_broadcast(self) -> bool:
        """Whether it is an MPEG stream, which has no index and whose time stamps may jump."""
        return self.format in ("mpegts", "mpeg")

    @property
    def has_presentation_times(self) -> bool:
        """Whether it says when each frame is shown. AVI and ASF only say when it is decoded."""
        return self.format not in ("avi", "asf")

    @property
    def has_one_length(self) -> bool:
        """Whether it states one length for all streams, of which the sound may be the longest."""
        return self.format in ("matroska", "asf", "flv")

    @property
    def can_seek(self) -> bool:
        if self.format == "avi":
            # Without its index, the time after a seek is only a guess.
            return len(self.stream.index_entries) >= self.stream.frames / 2 > 0
        return self.format in ("mov", "matroska", "mxf", "dv")

    @property
    def stated_length_s(self) -> float | None:
        """When the header says that the video ends, or None if it does not say."""
        stream = self.stream
        if self.format == "avi":
            # FFmpeg shortens the duration of a file that is cut off, but not its count of frames.
            return stream.frames * self.tick_s or None
        if self.format in ("mov", "mxf") and stream.duration:
            return self.seconds((stream.start_time or 0) + stream.duration)
        if self.has_one_length and self.file.duration:
            return self.file.duration / av.time_base - self.start_s
        return None

    @property
    def is_cut_off(self) -> bool:
        """Whether its size shows that it is cut off, for the kinds that then state no length."""
        if self.format == "mpegts":
            return all(self.size % each for each in _TRANSPORT_PACKET_BYTES)
        if self.format == "asf":
            with open_bytes(self._path) as file:
                header = file.read(_ASF_HEADER_BYTES)
            at = header.find(_ASF_FILE_PROPERTIES)
            if 0 <= at <= len(header) - _ASF_SIZE_AND_FLAGS.size:
                stated_size, flags = _ASF_SIZE_AND_FLAGS.unpack_from(header, at)
                return not flags & 1 and not self.file.duration and stated_size > self.size
        return False


@contextmanager
def opened(path: VideoFile) -> Iterator[Container]:
    """Open a video. Errors of FFmpeg in the block become `UnreadableImageError`."""
    problem = "the file is damaged, cut off or no video"
    try:
        if not size_of(path):
            raise UnreadableImageError("the file is empty")
        with (
            open_bytes(path) as file,
            av.open(file, "r", options=dict(_OPTIONS), metadata_errors="replace") as container,
        ):
            problem = "the video cannot be read to its end"
            yield Container(container, path)
    except av.FFmpegError as error:
        raise UnreadableImageError(f"{problem}: {error.strerror}") from error
    except OSError as error:
        raise UnreadableImageError(f"the file cannot be read: {error.strerror}") from error
