"""An object store in a local folder."""

import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from benthoscope.errors import ForbiddenError, NotFoundError, UnavailableError, minding_the_disk
from benthoscope.storage.base import CHUNK_BYTES, check_key, file_stamp, folder_id

_IN_PLACE = "in-place"


class FolderStore:
    """Objects as files. Adopted folders are read where they are, through a recorded link."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def prepare(self) -> None:
        self._root.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        self.put_file(key, io.BytesIO(data))

    @minding_the_disk()
    def put_file(self, key: str, file: IO[bytes]) -> None:
        path = self._own_path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with unfinished.open("wb") as target:
                shutil.copyfileobj(file, target, CHUNK_BYTES)
                target.flush()
                os.fsync(target.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    def get(self, key: str, offset: int = 0, length: int | None = None) -> bytes:
        with self._opened(key) as file:
            file.seek(offset)
            return file.read(-1 if length is None else length)

    def chunks(self, key: str) -> Iterator[bytes]:
        with self._opened(key) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")

    def copy_to(self, key: str, path: Path) -> None:
        with self._opened(key) as source:
            try:
                # A link needs no room on the disk, which matters for an archive.
                path.hardlink_to(source.name)
            except OSError:
                with path.open("wb") as target:
                    shutil.copyfileobj(source, target, CHUNK_BYTES)

    def keys_under(self, prefix: str) -> Iterator[str]:
        for path in self._own_path(prefix).rglob("[!.]*"):
            if path.is_file():
                yield path.relative_to(self._root).as_posix()

    def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    def stamp(self, key: str) -> str:
        with self._opened(key) as file:
            return file_stamp(os.fstat(file.fileno()))

    def is_in_a_folder(self, key: str) -> bool:
        return key.startswith(f"{_IN_PLACE}/")

    def delete(self, key: str) -> None:
        self._own_path(key).unlink(missing_ok=True)

    def delete_under(self, prefix: str) -> None:
        if (folder := self._own_path(prefix)).is_dir():
            shutil.rmtree(folder)

    def adopt(self, collection: str, folder: Path, name: str) -> str:
        link = f"{collection}-{folder_id(folder)}"
        if not self.exists(f"links/{link}"):
            self.put(f"links/{link}", os.fsencode(folder))
        return check_key(f"{_IN_PLACE}/{link}/{name}")

    def disown(self, collection: str) -> None:
        for link in (self._root / "links").glob(f"{collection}-*"):
            link.unlink(missing_ok=True)

    @contextmanager
    def _opened(self, key: str) -> Iterator[IO[bytes]]:
        try:
            with self._path(key).open("rb") as file:
                yield file
        except FileNotFoundError as error:
            raise NotFoundError(f"The object {key} does not exist") from error

    def _own_path(self, key: str) -> Path:
        if key.startswith(f"{_IN_PLACE}/"):
            raise ForbiddenError("Images that are read in place are never changed")
        return self._root / check_key(key)

    def _path(self, key: str) -> Path:
        if not key.startswith(f"{_IN_PLACE}/"):
            return self._own_path(key)
        _, link, name = check_key(key).split("/", 2)
        folder = Path(os.fsdecode(self.get(f"links/{link}")))
        if not folder.is_dir():
            raise UnavailableError(
                f"The image folder {folder} is gone. Is its drive connected? If it has moved, "
                "relink the volume"
            )
        return folder / name
