import os
import shutil
import uuid
from pathlib import Path

from benthoscope.errors import ForbiddenError, NotFoundError, UnavailableError
from benthoscope.storage.base import check_key

_IN_PLACE = "in-place"


class FolderStore:
    """Objects as files. Adopted folders are read where they are, through a recorded link."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, key: str, data: bytes) -> None:
        path = self._own_path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def get(self, key: str, offset: int = 0, length: int | None = None) -> bytes:
        try:
            with self._path(key).open("rb") as file:
                file.seek(offset)
                return file.read(length)
        except FileNotFoundError as error:
            raise NotFoundError(f"The object {key} does not exist") from error

    def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    def delete(self, key: str) -> None:
        self._own_path(key).unlink(missing_ok=True)

    def delete_under(self, prefix: str) -> None:
        if (folder := self._own_path(prefix)).is_dir():
            shutil.rmtree(folder)

    def adopt(self, collection: str, folder: Path, name: str) -> str:
        if not self.exists(f"links/{collection}"):
            self.put(f"links/{collection}", os.fsencode(folder))
        return check_key(f"{_IN_PLACE}/{collection}/{name}")

    def _own_path(self, key: str) -> Path:
        if key.startswith(f"{_IN_PLACE}/"):
            raise ForbiddenError("Images that are read in place are never changed")
        return self._root / check_key(key)

    def _path(self, key: str) -> Path:
        if not key.startswith(f"{_IN_PLACE}/"):
            return self._own_path(key)
        _, collection, name = check_key(key).split("/", 2)
        folder = Path(os.fsdecode(self.get(f"links/{collection}")))
        if not folder.is_dir():
            raise UnavailableError(f"The image folder {folder} is gone. Is its drive connected?")
        return folder / name
