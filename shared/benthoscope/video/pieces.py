"""Transcodes one second of any video into a piece that browsers play.

Each piece stands alone, and has pictures at a constant rate from its second's start to its end.
Pieces therefore join without a gap, whatever the stamps of the video are.
"""

import io
import math
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from benthoscope.api.videos import PieceFormat
from benthoscope.video.container import Container, opened
from benthoscope.video.decoder import Decoded, Decoder, Shortcut, ShortcutError
from benthoscope.video.files import VideoFile
from benthoscope.video.leaping import RUN_UP_S, leap
from benthoscope.video.pictures import as_shown, is_turned, square_width, whole_frame
from benthoscope.video.timeline import Timeline

_LONGEST_SIDE = 1280
_LOWEST_RATE, _HIGHEST_RATE = 5, 30
_ROUNDING_S = 0.001
_BT709 = 1  # as FFmpeg numbers it among matrices, primaries and transfer functions
# For each format: the encoder, its options, and those of the muxer. None has B-frames.
_ENCODINGS = {
    PieceFormat.MP4: (
        "libx264",
        {"preset": "superfast", "tune": "zerolatency", "crf": "23", "profile": "high"}
        | {"maxrate": "8M", "bufsize": "8M"},
        {"movflags": "frag_keyframe+empty_moov+default_base_moof"},
    ),
    PieceFormat.WEBM: (
        "libvpx-vp9",
        {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "crf": "30", "b": "8M"},
        {},
    ),
}


@dataclass(frozen=True)
class Piece:
    data: bytes
    times: list[float]  # of the frame that each picture shows, as the volume's frames have them


class PieceReader:
    """Makes pieces of one video. Its decoder stays open, so the next piece needs no seek."""

    def __init__(self, file: VideoFile, is_unbroken: bool = False) -> None:
        """`is_unbroken` says that an earlier reading has found no break in the time stamps."""
        self.file, self._is_unbroken = file, is_unbroken
        self.next_second = 0
        self._shortcut = Shortcut.SEEK
        self._reach_s = math.inf  # Further ahead, opening the file anew is faster.
        self._opened = ExitStack()
        self._pictures: _Pictures | None = None

    def piece(self, second: int, kind: PieceFormat) -> Piece | None:
        """Return None after the video's end. Raises `UnreadableImageError`."""
        if not self.next_second <= second <= self.next_second + self._reach_s:
            self.close()
        while True:
            try:
                # A failure closes the file, and gets its message from `opened`.
                with self._opened:
                    if self._pictures is None:
                        self._pictures = self._open_for(second)
                    pictures, self._pictures = self._pictures, None
                    shown = pictures.of_second(second, follows=second == self.next_second)
                    piece = _encoded(shown, kind) if shown else None
                    self._opened = self._opened.pop_all()
            except ShortcutError:
                self._shortcut, self.next_second = Shortcut(self._shortcut - 1), 0
            else:
                self._pictures, self.next_second = pictures, second + 1
                return piece

    def close(self) -> None:
        self._opened.close()
        self._pictures, self.next_second = None, 0

    def _open_for(self, second: int) -> "_Pictures":
        container = self._opened.enter_context(opened(self.file))
        timeline, self._reach_s = Timeline(container, False), math.inf
        if container.can_seek:
            return _Pictures(container, timeline, self._shortcut)
        if container.is_broadcast and self._is_unbroken and self._shortcut == Shortcut.SEEK:
            leap(container, timeline, second)
            self._reach_s = 2 * RUN_UP_S
        else:
            self._shortcut = min(self._shortcut, Shortcut.SKIP)
        return _Pictures(container, timeline, min(self._shortcut, Shortcut.SKIP))


class _Pictures:
    """The small pictures of a video, at a constant rate."""

    def __init__(self, container: Container, timeline: Timeline, shortcut: Shortcut) -> None:
        self._container = container
        self._decoder = Decoder(container, timeline, shortcut)
        self._reformatter = VideoReformatter()
        own_rate = 1 / container.frame_s
        every = math.ceil(own_rate / (_HIGHEST_RATE + 0.5))
        self._rate = max(round(own_rate / every), _LOWEST_RATE)
        self._shown: Decoded | None = None
        self._ahead: Decoded | None = None  # decoded, but not yet due

    def of_second(self, second: int, follows: bool) -> list[Decoded]:
        frame_s, has_any = self._container.frame_s, False
        reach_s = min(frame_s, 1 / self._rate) / 2
        if not follows:
            self._shown = None
        pictures = []
        for slot in range(self._rate):
            latest_s = second + slot / self._rate + reach_s
            earliest_s = latest_s - frame_s - _ROUNDING_S
            if self._ahead and self._ahead.seconds < earliest_s:
                self._ahead = None
            is_current = self._shown and self._shown.seconds >= earliest_s + 2 * _ROUNDING_S
            if not (self._ahead or is_current):
                decoded = self._decoder.frame_from(earliest_s, latest_s)
                self._ahead = decoded and self._small(decoded)
            has_any |= bool(is_current or self._ahead)
            # Through a gap the picture before it stays, unless the piece has begun in the gap.
            if self._ahead and (self._ahead.seconds <= latest_s or not self._shown):
                self._shown, self._ahead = self._ahead, None
            if not (has_any and self._shown):
                return []
            pictures.append(self._shown)
        return pictures

    def _small(self, decoded: Decoded) -> Decoded:
        frame, pixel_aspect = whole_frame(self._container, self._decoder, decoded)
        if is_turned(frame):
            frame = av.VideoFrame.from_ndarray(as_shown(frame, pixel_aspect), format="rgb24")
            pixel_aspect = None
        width = square_width(frame, pixel_aspect)
        factor = min(_LONGEST_SIDE / max(width, frame.height), 1)
        width, height = (max(2 * round(factor * side / 2), 2) for side in (width, frame.height))
        small = self._reformatter.reformat(
            frame,
            width,
            height,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        # A frame of its own has none of the source's flags, such as its pixel aspect.
        plain = av.VideoFrame.from_ndarray(small.to_ndarray(), format="yuv420p")
        return Decoded(max(round(decoded.seconds, 3), 0), plain)


def _encoded(pictures: list[Decoded], kind: PieceFormat) -> Piece:
    codec, options, muxing = _ENCODINGS[kind]
    data, rate = io.BytesIO(), len(pictures)
    with av.open(data, "w", kind.value, dict(muxing)) as output:
        stream = output.add_stream(codec, rate=rate, options=dict(options))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = pictures[0].frame.width, pictures[0].frame.height
        stream.pix_fmt, context = "yuv420p", stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.color_range = ColorRange.MPEG
        for slot, picture in enumerate(pictures):
            picture.frame.pts, picture.frame.time_base = slot, Fraction(1, rate)
            output.mux(stream.encode(picture.frame))
        output.mux(stream.encode())
    return Piece(data.getvalue(), [picture.seconds for picture in pictures])
