"""The file of a video, on a disk or in the object store."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from benthoscope.images.folders import reading_file
from benthoscope.storage import ObjectStore

START_BYTES = 4 << 20
_BYTES_A_REQUEST = 1 << 20


@dataclass(frozen=True)
class StoredVideo:
    """An object that is read by byte ranges, so that a seek does not fetch all of it."""

    store: ObjectStore
    key: str
    size: int

    @classmethod
    def at(cls, store: ObjectStore, key: str) -> "StoredVideo":
        return cls(store, key, size=int(store.stamp(key).partition(" ")[0]))


VideoFile = Path | StoredVideo


def size_of(file: VideoFile) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.size


def open_bytes(file: VideoFile) -> IO[bytes]:
    if isinstance(file, Path):
        return file.open("rb")
    return io.BufferedReader(_Ranges(file), _BYTES_A_REQUEST)


def video_origin(file: VideoFile, start_bytes: int = START_BYTES) -> str:
    """Identify a video by a hash of its start, which is the same in a copy that is unfinished."""
    with reading_file(), open_bytes(file) as opened:
        return hashlib.sha256(opened.read(start_bytes)).hexdigest()


class _Ranges(io.RawIOBase):
    def __init__(self, video: StoredVideo) -> None:
        self._video, self._position = video, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._video.size}
        self._position = max(start[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        video = self._video
        length = min(len(buffer), video.size - self._position)
        data = video.store.get(video.key, self._position, length) if length > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
