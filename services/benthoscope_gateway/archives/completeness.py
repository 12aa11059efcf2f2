"""Which of the files that a project's records name cannot be read."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.exchange import FileKind, MissingFile
from benthoscope.errors import (
    InvalidInputError,
    NotFoundError,
    UnavailableError,
    UnreadableImageError,
)
from benthoscope.images.decoding import is_mosaic
from benthoscope.images.pyramid import TILE_PX, level_count
from benthoscope.images.stored import image_chunks
from benthoscope.labels.taxonomy import listed
from benthoscope.models import classifier_folder, detector_folder
from benthoscope.storage import ObjectStore
from benthoscope.wording import counted
from benthoscope_gateway.archives.layout import ROWS_AT_ONCE
from benthoscope_gateway.db import tables as t

_GONE = "the file is gone"
_NAMES_SHOWN = 10
_PARTS = {
    FileKind.IMAGE: "",
    FileKind.TILES: "the tiles of ",
    FileKind.PATCHES: "the patches of ",
    FileKind.NOVELTY_MAP: "the novelty maps of ",
}


class Inventory:
    """Sorts what some volumes and models need into what can be read and what is missing."""

    def __init__(self, store: ObjectStore, session: Session) -> None:
        self._store, self._session = store, session
        self.missing: list[MissingFile] = []
        self.objects: dict[str, bool] = {}  # whether the records name it, by key
        self.images: dict[str, tuple[int, str]] = {}  # an image's id and its key, by its hash
        self._listed: dict[str, list[str]] = {}

    def add_volume(self, volume: t.Volume, with_images: bool) -> None:
        for stored in self._list(volume.key):
            if not with_images and stored.startswith(volume.video_key("")):
                del self.objects[stored]
        skipped = select(t.SkippedFile.filename).filter_by(volume_id=volume.id)
        doubtful = set(self._session.scalars(skipped))
        images = select(t.Image).filter_by(volume_id=volume.id).order_by(t.Image.id)
        for image in self._session.scalars(images.execution_options(yield_per=ROWS_AT_ONCE)):
            # A video's frames lie in no folder, so they could not be relinked.
            if with_images or image.video_time_s is not None:
                self._add_image(volume, image, image.filename in doubtful)
            if is_mosaic(image.width, image.height):
                self._need(FileKind.TILES, volume, image.filename, _tile_keys(volume, image))
        for kind, column in (
            (FileKind.PATCHES, t.Region.patch_key),
            (FileKind.NOVELTY_MAP, t.TaskImage.novelty_key),
        ):
            named = select(t.Image.filename, column).join_from(t.Image, column.class_).distinct()
            keys = defaultdict(list)
            for filename, key in self._session.execute(
                named.where(t.Image.volume_id == volume.id, column.is_not(None))
            ):
                keys[filename].append(str(key))
            for filename in sorted(keys):
                self._need(kind, volume, filename, keys[filename])
        for job in self._session.scalars(select(t.Job).filter_by(volume_id=volume.id)):
            for part, prefix in (
                ("background", job.background_key),
                ("embedder", job.embedder_key),
            ):
                if prefix:
                    name = f"the {part} of job {job.id}"
                    self._need(FileKind.MODEL, None, name, self._list(prefix) or [prefix])

    def add_model(self, model: t.Model) -> None:
        if model.is_discarded:
            return
        self._list(model.key)
        folder = detector_folder if model.kind == t.ModelKind.DETECTOR else classifier_folder
        keys = (f"{model.key}/{name}" for name in folder.FILES)
        self._need(FileKind.MODEL, None, f"{model.kind} {model.id}", keys)

    def _list(self, prefix: str) -> list[str]:
        if prefix not in self._listed:
            self._listed[prefix] = list(self._store.keys_under(prefix))
            for key in self._listed[prefix]:
                self.objects.setdefault(key, False)
        return self._listed[prefix]

    def _need(
        self, kind: FileKind, volume: t.Volume | None, name: str, keys: Iterable[str]
    ) -> None:
        is_whole = True
        for key in keys:
            if key in self.objects:
                self.objects[key] = True
            else:
                is_whole = False
        if not is_whole:
            self._lack(kind, volume, name, _GONE)

    def _add_image(self, volume: t.Volume, image: t.Image, is_doubtful: bool) -> None:
        is_copy = image.key.startswith(f"{volume.key}/")
        if is_copy and not is_doubtful:
            reason = None if image.key in self.objects else _GONE
        else:
            reason = why_unreadable(self._store, image, is_doubtful)
        if reason:
            self._lack(FileKind.IMAGE, volume, image.filename, reason)
        else:
            self.images.setdefault(image.sha256, (image.id, image.key))

    def _lack(self, kind: FileKind, volume: t.Volume | None, name: str, reason: str) -> None:
        owner = volume.name if volume else None
        self.missing.append(MissingFile(kind=kind, volume=owner, name=name, reason=reason))


def why_unreadable(store: ObjectStore, image: t.Image, is_doubtful: bool = False) -> str | None:
    """A file is read to its end only if its size or time is not what it was when it was added."""
    try:
        if store.stamp(image.key) != image.origin or is_doubtful:
            for _ in image_chunks(store, image.key, image.sha256):
                pass
    except NotFoundError:
        return _GONE
    except (UnreadableImageError, InvalidInputError) as error:
        return str(error)
    except OSError as error:
        return f"the file cannot be read ({error.strerror})"
    except UnavailableError:
        if not store.is_in_a_folder(image.key):
            raise
        return "the folder is gone, or its drive is not connected"
    return None


def _tile_keys(volume: t.Volume, image: t.Image) -> Iterator[str]:
    for level in range(level_count(image.height, image.width)):
        side = TILE_PX << level
        for row in range(math.ceil(image.height / side)):
            for column in range(math.ceil(image.width / side)):
                yield f"{volume.tiles_key(image.sha256)}/{level}/{row}-{column}.jpg"


def in_sentences(missing: Sequence[MissingFile]) -> list[str]:
    """Describe the missing files in one sentence for each volume, kind of file and reason."""
    names = defaultdict(list)
    for file in missing:
        names[file.volume, file.kind, file.reason].append(file.name)
    return [_sentence(*group, own) for group, own in names.items()]


def _sentence(volume: str | None, kind: FileKind, reason: str, names: Collection[str]) -> str:
    shown = listed(names, _NAMES_SHOWN)
    if kind == FileKind.MODEL:
        return f"The project lacks {counted(len(names), 'model')} ({reason}): {shown}"
    return f"{volume} lacks {_PARTS[kind]}{counted(len(names), 'image')} ({reason}): {shown}"
