"""Where images are read in place: a folder of the server, or a prefix of a bucket."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath

from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.errors import (
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
    UnreadableImageError,
)
from benthoscope.images import folders
from benthoscope.images.file_kinds import Listing, is_wanted, looks_like_video, sort_files
from benthoscope.models.embedders import Embedder
from benthoscope.settings import BUCKET_URL, Settings
from benthoscope.storage.base import check_key, file_stamp, folder_id
from benthoscope.video.files import StoredVideo, VideoFile
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller

_SCHEME = "s3://"
# Where every project's objects lie in our own bucket.
_OUR_PREFIXES = ("volumes", "models", "tasks", *(each.spec.folder for each in Embedder))
_LISTED_IN_A_FOLDER = 10_000


class LargeImageError(Exception):
    """A file is larger than its caller would take for now."""


def path_of(location: str) -> PurePath:
    """Parse a folder or a bucket's URL. Links are followed, so that none leads out of a root."""
    if not location.startswith(_SCHEME):
        return Path(os.path.realpath(location))
    if not re.match(BUCKET_URL, location):
        raise InvalidInputError(f"{location} does not name a bucket")
    return PurePosixPath(_SCHEME, check_key(location.removeprefix(_SCHEME).rstrip("/")))


def location_of(path: PurePath) -> str:
    return str(path) if path.is_absolute() else _SCHEME + "/".join(path.parts[1:])


def is_allowed(location: str, roots: Sequence[str]) -> bool:
    path = path_of(location)
    return any(path.is_relative_to(path_of(root)) for root in roots)


def roots_of(settings: Settings, granted: Sequence[str] | None = None) -> list[str]:
    """Return all roots that the server may read, or the granted ones that lie within them."""
    roots = [*map(str, settings.allowed_roots), *settings.allowed_buckets]
    return roots if granted is None else [root for root in granted if is_allowed(root, roots)]


def granted_to(session: Session, caller: Caller) -> list[str] | None:
    """Return the places that the caller's project may read, or None for an operator."""
    return None if caller.is_operator else session.get_one(t.Project, caller.project_id).sources


def checked_grants(settings: Settings, locations: Sequence[str]) -> list[str]:
    for location in locations:
        if not is_allowed(location, roots_of(settings)):
            raise InvalidInputError(
                f"{location} is under none of the server's ALLOWED_ROOTS and ALLOWED_BUCKETS"
            )
    return list(dict.fromkeys(location_of(path_of(location)) for location in locations))


class FolderSource:
    """A folder of images on the server."""

    def __init__(self, backends: Backends, path: Path, granted: Sequence[str] | None) -> None:
        self._backends, self.path, self.granted = backends, path, granted
        self.location = str(path)
        # A part of the key of every image that is read from here.
        self.key_part = folder_id(path)
        self._allows_folder = cache(self._allows)

    def check(self) -> None:
        self.listing()

    def listing(self) -> Listing:
        return folders.survey_files(self.path)

    def list_folder(self) -> tuple[Sequence[PurePath], list[str]]:
        return folders.list_folder(self.path)

    def stamp(self, name: str) -> str:
        with folders.reading_file():
            return file_stamp((self.path / name).stat())

    @contextmanager
    def file(self, name: str, most_bytes: int | None = None) -> Iterator[Path]:
        if not self.path.is_dir():
            raise UnavailableError(f"The folder {self.path} is gone. Is its drive connected?")
        # Following every part of a path is slow, and what is no link lies where its folder does.
        is_link = os.path.islink(self.path / name)  # noqa: PTH114, since Path raises for a long name
        if not (self._allows(name) if is_link else self._allows_folder(name.rpartition("/")[0])):
            raise UnreadableImageError("it links to a place that the server may not read")
        path = folders.readable_file(self.path, name)
        with folders.reading_file():
            _require_at_most(path.stat().st_size, most_bytes)
        yield path

    def video_file(self, name: str) -> AbstractContextManager[VideoFile]:
        return self.file(name)

    def adopt(self, volume: t.Volume, name: str) -> str:
        return self._backends.store.adopt(volume.collection, self.path, name)

    def _allows(self, name: str) -> bool:
        return is_allowed(str(self.path / name), roots_of(self._backends.settings, self.granted))


class BucketSource:
    """A prefix of a bucket, on the same S3 endpoint as the object store."""

    def __init__(self, backends: Backends, path: PurePath, granted: Sequence[str] | None) -> None:
        from benthoscope.storage.s3 import IN_BUCKET, S3Store  # which is slow to import

        if not isinstance(backends.store, S3Store):
            raise InvalidInputError(
                "A bucket is read through the server's S3_ENDPOINT; it has none"
            )
        self._store = backends.store
        self._scratch = backends.scratch
        self.path = path
        self.granted = granted
        self.location = location_of(path)
        self._prefix = "/".join([IN_BUCKET, *path.parts[1:]])
        self.key_part = f"{self._prefix}/"
        bucket, *folder = path.parts[1:]
        if bucket == backends.store.bucket and (not folder or folder[0] in _OUR_PREFIXES):
            raise ForbiddenError(f"{self.location} holds Benthoscope's own objects")

    def check(self) -> None:
        listed = self._store.names_under(self._prefix, recursive=True)
        if not any(map(is_wanted, listed)):
            self.listing()

    def listing(self) -> Listing:
        listed = self._store.names_under(self._prefix, recursive=True)
        # Some tools mark a folder with an empty object.
        files = (name for name in listed if name and not name.endswith("/"))
        names = list(islice(files, folders.MAX_FILES + 1))
        if len(names) > folders.MAX_FILES:
            raise TooLargeError(f"{self.location} holds more than {folders.MAX_FILES:,} files")
        listing = sort_files(names)
        folders.require_images(self.location, listing)
        return listing

    def list_folder(self) -> tuple[Sequence[PurePath], list[str]]:
        listed = self._store.names_under(self._prefix, recursive=False)
        names = [name for name in islice(listed, _LISTED_IN_A_FOLDER) if not name.startswith(".")]
        subfolders = [name for name in names if name.endswith("/") and folders.is_plain(name[:-1])]
        files = [name for name in names if not name.endswith("/")]
        return [self.path / name for name in subfolders], files

    def stamp(self, name: str) -> str:
        with self._reading(name) as key:
            return self._store.stamp(key)

    @contextmanager
    def file(self, name: str, most_bytes: int | None = None) -> Iterator[Path]:
        """Give a temporary copy of an object, since mosaics and videos are read from a file."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            copy = Path(folder, "object")
            with self._reading(name) as key, copy.open("wb") as file:
                size, _ = self._store.size_and_tag(key)
                folders.require_size(size)
                _require_at_most(size, most_bytes)
                if size > shutil.disk_usage(folder).total:
                    raise UnreadableImageError("the server's disk is too small for a copy of it")
                file.writelines(self._store.chunks(key))
            yield copy

    @contextmanager
    def video_file(self, name: str) -> Iterator[VideoFile]:
        """Give an object without a copy, for a reader that needs only parts of it."""
        with self._reading(name) as key:
            yield StoredVideo.at(self._store, key)

    def adopt(self, _: t.Volume, name: str) -> str:
        return self.key_part + name

    @contextmanager
    def _reading(self, name: str) -> Iterator[str]:
        folders.require_plain(name)
        try:
            yield self.key_part + name
        except NotFoundError as error:
            raise UnreadableImageError("the file is gone") from error


Source = FolderSource | BucketSource


def _require_at_most(size: int, most_bytes: int | None) -> None:
    if most_bytes and size > most_bytes:
        raise LargeImageError


def open_source(backends: Backends, location: str, granted: Sequence[str] | None) -> Source:
    if not is_allowed(location, roots_of(backends.settings, granted)):
        raise ForbiddenError(
            f"{location} is not under a folder that the server may read (see --allow)"
            if granted is None
            else f"{location} is not among this project's sources. An operator can add it"
        )
    path = path_of(location)
    if isinstance(path, Path):
        return FolderSource(backends, path, granted)
    return BucketSource(backends, path, granted)


def survey_source(backends: Backends, caller: Caller, location: str) -> Source:
    """Open a source for the caller, and check that it is allowed and holds images."""
    with backends.db.reading() as session:
        source = open_source(backends, location, granted_to(session, caller))
    source.check()
    return source


def show_folder(backends: Backends, caller: Caller, location: str | None) -> api.Folder:
    """List a folder for someone who chooses a survey. With no location, list the roots."""
    with backends.db.reading() as session:
        granted = granted_to(session, caller)
    roots = roots_of(backends.settings, granted)
    if location is None:
        return api.Folder(
            path=None, parent=None, subfolders=_choosable(roots, roots), image_count=0
        )
    source = open_source(backends, location, granted)
    subfolders, files = source.list_folder()
    is_top = len(source.path.parts) == (1 if source.path.is_absolute() else 2)
    parents = _choosable([] if is_top else [location_of(source.path.parent)], roots)
    return api.Folder(
        path=source.location,
        parent=next(iter(parents), None),
        subfolders=_choosable([*map(location_of, subfolders)], roots),
        image_count=sum(map(is_wanted, files)),
        video_count=sum(map(looks_like_video, files)),
    )


def _choosable(locations: Sequence[str], roots: Sequence[str]) -> list[str]:
    """Return the allowed locations. One whose name is not plain text could not be sent back."""
    return [
        each for each in locations if folders.printable(each) == each and is_allowed(each, roots)
    ]
