"""An archive's objects and images, copied into the store. None replaces one that is here."""

import hashlib
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.errors import BenthoscopeError
from benthoscope.storage import ObjectStore
from benthoscope.storage.base import CHUNK_BYTES, check_key
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.translation import checked
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database


class Unpacker:
    def __init__(
        self, store: ObjectStore, zipped: zipfile.ZipFile, on_file: Callable[[], None]
    ) -> None:
        """`on_file` is called for each file that has been copied, and may raise to stop."""
        self._store, self._zipped, self._on_file = store, zipped, on_file
        self._members = set(zipped.namelist())
        self._written: list[str] = []
        # By our volume's id, its images that could not be read until now, with their new keys.
        self.restored: dict[int, dict[int, str]] = {}

    @property
    def count(self) -> int:
        return len(self._members)

    def copy_under(self, prefix: str, target: str) -> None:
        start, there = f"{layout.OBJECTS}/{prefix}/", set(self._store.keys_under(target))
        for name in self._members:
            if name.startswith(start) and not name.endswith("/"):
                key = f"{target}/{name.removeprefix(start)}"
                if layout.is_archived(check_key(key)) and key not in there:
                    self._copy(name, key)

    def copy_images(
        self, source: Session, theirs: t.Volume, db: Database, our_id: int | None
    ) -> None:
        """Copy the images that are new, and those that are here without their pixels."""
        columns = select(t.Image.id, t.Image.sha256, t.Image.key)
        wanted = Counter(
            checked(image.sha256, length=64)
            for image in source.execute(columns.filter_by(volume_id=theirs.id))
            if f"{layout.IMAGES}/{image.sha256}" in self._members
        )
        with db.reading() as session:
            ours = session.execute(columns.filter_by(volume_id=our_id)).all() if our_id else []
        lost = [image for image in ours if image.sha256 in wanted and not self._has(image.key)]
        new = wanted - Counter(image.sha256 for image in ours)
        copied = {
            sha256
            for sha256 in {*new, *(image.sha256 for image in lost)}
            if self._copy_image(sha256, theirs.copy_key(sha256))
        }
        if our_id:
            self.restored[our_id] = {
                image.id: theirs.copy_key(image.sha256) for image in lost if image.sha256 in copied
            }

    def undo(self, except_under: Iterable[str]) -> None:
        """Delete what has been copied, except under these prefixes."""
        kept = tuple(f"{prefix}/" for prefix in except_under)
        for key in self._written:
            if not key.startswith(kept):
                self._store.delete(key)

    def _has(self, key: str) -> bool:
        with suppress(BenthoscopeError, OSError):
            return self._store.exists(key)
        return False

    def _copy_image(self, sha256: str, key: str) -> bool:
        """Copy an image if its content has that hash, and return whether it is in the store.

        0.4.0 also packed files that had changed since they were added. Those are left out.
        """
        if self._store.exists(key):
            return True
        name, digest = f"{layout.IMAGES}/{sha256}", hashlib.sha256()
        with self._zipped.open(name) as member:
            while chunk := member.read(CHUNK_BYTES):
                digest.update(chunk)
        if digest.hexdigest() == sha256:
            self._copy(name, key)
        return digest.hexdigest() == sha256

    def _copy(self, name: str, key: str) -> None:
        if ":" in key:  # on Windows it could name a drive
            raise ValueError(key)
        with self._zipped.open(name) as member:
            self._store.put_file(check_key(key), member)
        self._written.append(key)
        self._on_file()


def point_to_copies(session: Session, volume_id: int, keys: Mapping[int, str]) -> None:
    """Make images that could not be read use their copies, whose `keys` are given by image id."""
    session.execute(
        update(t.Image), [{"id": image_id, "key": key} for image_id, key in keys.items()]
    )
    names = select(t.Image.filename).where(t.Image.id.in_(keys))
    skipped = delete(t.SkippedFile).filter_by(volume_id=volume_id)
    session.execute(skipped.where(t.SkippedFile.filename.in_(names)))
