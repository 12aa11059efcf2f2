"""Serves pieces of videos, within bounds on the memory and the cores that playing may take."""

import threading
from collections.abc import Callable
from typing import TypeVar

import anyio
from cachetools import LRUCache

from benthoscope.api.videos import PieceFormat
from benthoscope.errors import ConflictError, TooManyRequestsError, UnreadableImageError
from benthoscope.video.files import VideoFile, size_of
from benthoscope.video.pieces import Piece, PieceReader
from benthoscope_gateway.db import tables as t

Result = TypeVar("Result")

_CACHE_BYTES = 128 << 20
_AT_ONCE, _MOST_WAITING = 2, 64
_OPEN_READERS = 2
# An open file keeps its drive from being ejected, and on Windows its volume from being deleted.
_IDLE_S = 20

_lock = threading.Lock()
_cache: LRUCache[tuple[object, ...], Piece] = LRUCache(_CACHE_BYTES, lambda piece: len(piece.data))
_idle: dict[PieceReader, tuple[str, threading.Timer]] = {}  # with its video's origin, oldest first
_turns = anyio.CapacityLimiter(_AT_ONCE)


async def piece_of(video: t.Video, file: VideoFile, second: int, kind: PieceFormat) -> Piece | None:
    """Return None after the video's end."""
    key = video.origin, file, size_of(file), second, kind

    def cached() -> Piece | None:
        with _lock:
            return _cache.get(key)

    def transcode() -> Piece | None:
        piece = cached() or _transcoded(video, file, second, kind)
        if piece:
            with _lock:
                _cache[key] = piece
        return piece

    return cached() or await in_turn(transcode)


async def in_turn(work: Callable[[], Result]) -> Result:
    """Run the player's work in a thread. A request that waits for its turn holds none."""
    if _turns.statistics().tasks_waiting >= _MOST_WAITING:
        raise TooManyRequestsError("Too many videos are being played at once")
    return await anyio.to_thread.run_sync(work, limiter=_turns)


def _transcoded(video: t.Video, file: VideoFile, second: int, kind: PieceFormat) -> Piece | None:
    reader = _take_reader(video, file, second)
    try:
        piece = reader.piece(second, kind)
    except UnreadableImageError as error:
        raise ConflictError(f"The video {video.filename} cannot be played here: {error}") from error
    timer = threading.Timer(_IDLE_S, _close, [reader])
    timer.daemon = True
    with _lock:
        _idle[reader] = video.origin, timer
        surplus = list(_idle)[:-_OPEN_READERS]
    timer.start()
    for each in surplus:
        _close(each)
    return piece


def _take_reader(video: t.Video, file: VideoFile, second: int) -> PieceReader:
    """Return the open reader that is closest before that second, or else a new one."""
    with _lock:
        fitting = [
            reader
            for reader, (origin, _) in _idle.items()
            if (origin, reader.file) == (video.origin, file) and reader.next_second <= second
        ]
        if not fitting:
            return PieceReader(file, video.is_unbroken)
        reader = max(fitting, key=lambda each: each.next_second)
        _idle.pop(reader)[1].cancel()
        return reader


def _close(reader: PieceReader) -> None:
    """Close a reader, unless a request has taken it meanwhile."""
    with _lock:
        idle = _idle.pop(reader, None)
    if idle:
        idle[1].cancel()
        reader.close()
