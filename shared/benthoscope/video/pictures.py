"""Turns a decoded frame into the picture that a player shows."""

from fractions import Fraction

import av
import av.filter
import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.video.container import Container
from benthoscope.video.decoder import Decoded, Decoder

# Beyond this, the pixel aspect in a header is a mistake.
_MOST_STRETCH = 4


def whole_frame(
    container: Container, decoder: Decoder, decoded: Decoded
) -> tuple[av.VideoFrame, Fraction | None]:
    """Return the frame that the decoder has just given, deinterlaced, and its pixel aspect."""
    frame, stream = decoded.frame, container.stream
    if frame.interlaced_frame:
        previous, following = decoder.previous, decoder.peek()
        frame = deinterlaced(
            previous.frame if previous else None, frame, following.frame if following else None
        )
    # Only the codec knows the pixel aspect of an MPEG stream, and may change it on the way.
    source = stream.codec_context if container.is_broadcast else stream
    return frame, source.sample_aspect_ratio


def deinterlaced(
    previous: av.VideoFrame | None, frame: av.VideoFrame, following: av.VideoFrame | None
) -> av.VideoFrame:
    """Return the moment of a frame's first field. Its neighbours tell which parts stand still."""
    before, after = (
        [other] if other and _layout(other) == _layout(frame) else []
        for other in (previous, following)
    )
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink"))
    graph.configure()
    # The filter would take a frame that is its own neighbour for one in which nothing moves. It
    # works on the first frame that it gets without any neighbours.
    frames = [*before, frame, *after] if before and after else [frame, frame]
    for each in (*frames, None):
        graph.vpush(each)
    results = [graph.vpull() for _ in frames]
    return results[-2]


def as_shown(frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Pixels:
    """Return a frame as RGB with square pixels, turned and mirrored as its file says."""
    width = square_width(frame, pixel_aspect)
    interpolation = None if width == frame.width else "BICUBIC"
    pixels = frame.to_ndarray(width=width, format="rgb24", interpolation=interpolation)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    # The matrix moves the point (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    across, down = a, d
    if abs(b) > abs(a):
        pixels, across, down = pixels.swapaxes(0, 1), c, b
    if across < 0:
        pixels = pixels[:, ::-1]
    if down < 0:
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def square_width(frame: av.VideoFrame, pixel_aspect: Fraction | None) -> int:
    """Return the width that makes a frame's pixels square."""
    if pixel_aspect and 1 / _MOST_STRETCH <= pixel_aspect <= _MOST_STRETCH:
        return max(round(frame.width * pixel_aspect), 1)
    return frame.width


def is_turned(frame: av.VideoFrame) -> bool:
    """Return whether its file may ask for a turn or a mirror."""
    return frame.side_data.get("DISPLAYMATRIX") is not None


def _layout(frame: av.VideoFrame) -> tuple[int, int, str]:
    return frame.width, frame.height, frame.format.name
