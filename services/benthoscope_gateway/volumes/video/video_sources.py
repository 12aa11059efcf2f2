"""Keeps the file of each video within reach, so that it can be played and give further frames.

A file in a folder or a bucket is adopted as an image is. Any other is copied into the store.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cachetools import TTLCache, cached
from sqlalchemy import ColumnElement, select, update

from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)
from benthoscope.storage import ObjectStore
from benthoscope.video.files import StoredVideo, VideoFile, size_of, video_origin
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.adding.sources import open_source

_OUT_OF_REACH = NotFoundError, InvalidInputError, ForbiddenError, OSError


def frames_of(video: t.Video) -> ColumnElement[bool]:
    """Return the condition for the images that were taken from a video."""
    return (
        (t.Image.volume_id == video.volume_id)
        & (t.Image.origin == (video.origin or None))
        & t.Image.filename.startswith(f"{video.filename}/", autoescape=True)
        & t.Image.video_time_s.is_not(None)
    )


def source_of(backends: Backends, volume: t.Volume, video: t.Video) -> VideoFile | None:
    """Return a video's file, or None if it is gone or has other content by now."""
    for file in _candidates(backends, volume, video):
        with suppress(*_OUT_OF_REACH):
            if _origin_of(file, size_of(file)) == video.origin:
                return file
    return None


def require_source(backends: Backends, volume: t.Volume, video: t.Video) -> VideoFile:
    if (file := source_of(backends, volume, video)) is None:
        raise ConflictError(
            f"The file of the video {video.filename} is not to be found. Connect its drive, "
            "relink the volume, or upload the file again"
        )
    return file


def keep_copy(backends: Backends, volume: t.Volume, path: Path) -> None:
    """Store a file that frames were taken from, unless as much of it is stored already."""
    origin, size = video_origin(path), size_of(path)
    with backends.db.reading() as session:
        if not session.scalar(select(t.Video.id).filter_by(volume_id=volume.id, origin=origin)):
            return
    stored = _stored(backends.store, volume.video_key(origin))
    if stored is None or stored.size < size:
        with path.open("rb") as file:
            backends.store.put_file(volume.video_key(origin), file)


def link_file(
    backends: Backends, volume: t.Volume, file: VideoFile, adopt: Callable[[], str]
) -> None:
    """Have the videos with this content read from this file, whose key `adopt` gives."""
    size = size_of(file)
    same = select(t.Video).filter_by(volume_id=volume.id, origin=video_origin(file))
    with backends.db.reading() as session:
        videos = session.scalars(same.where(t.Video.size_bytes <= size)).all()
    ids = [video.id for video in videos if not _has_copy(backends.store, volume, video, size)]
    if ids:
        key = adopt()
        with backends.db.writing() as session:
            session.execute(update(t.Video).where(t.Video.id.in_(ids)).values(file_key=key))


def names_without_file(backends: Backends, volume: t.Volume) -> set[str]:
    """Return the names of the videos whose files are gone."""
    with backends.db.reading() as session:
        videos = session.scalars(select(t.Video).filter_by(volume_id=volume.id)).all()
    return {each.filename for each in videos if not any(_candidates(backends, volume, each))}


def _has_copy(store: ObjectStore, volume: t.Volume, video: t.Video, size: int) -> bool:
    """Return whether adopting has copied the file into the store, as it does with a bucket."""
    is_copy = video.file_key and video.file_key.startswith(f"{volume.key}/")
    copy = _stored(store, video.file_key) if video.file_key and is_copy else None
    return copy is not None and copy.size >= size


def _candidates(backends: Backends, volume: t.Volume, video: t.Video) -> Iterator[VideoFile]:
    keys = filter(None, (video.file_key, video.origin and volume.video_key(video.origin)))
    stored = filter(None, (_stored(backends.store, key) for key in keys))
    yield from sorted(stored, key=size_of, reverse=True)
    # Releases before 0.8.0 noted no key, but the file mostly lies where they read it.
    if volume.folder and not video.file_key:
        with suppress(*_OUT_OF_REACH, UnavailableError):
            source = open_source(backends, volume.folder, None)
            with source.video_file(video.given_name) as file:
                yield file


def _stored(store: ObjectStore, key: str) -> StoredVideo | None:
    try:
        return StoredVideo.at(store, key)
    except _OUT_OF_REACH:
        return None
    except UnavailableError:
        if store.is_in_a_folder(key):
            return None
        raise


@cached(TTLCache(256, 10), lock=threading.Lock())
def _origin_of(file: VideoFile, _size: int) -> str:
    return video_origin(file)
