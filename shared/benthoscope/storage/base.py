from pathlib import Path
from typing import Protocol

from benthoscope.errors import InvalidInputError


class ObjectStore(Protocol):
    """Reads raise `NotFoundError` for a missing key, and writes are all or nothing."""

    def put(self, key: str, data: bytes) -> None: ...

    def get(self, key: str, offset: int = 0, length: int | None = None) -> bytes: ...

    def exists(self, key: str) -> bool: ...

    def delete(self, key: str) -> None: ...

    def delete_under(self, prefix: str) -> None:
        """Delete every object whose key starts with `prefix` and a slash."""
        ...

    def adopt(self, collection: str, folder: Path, name: str) -> str:
        """Make the file `name` of a local folder readable by key, and return that key.

        `collection` is one key segment that stands for the folder. The file is never changed.
        """
        ...


def check_key(key: str) -> str:
    if "\\" in key or "\0" in key or {"", ".", ".."} & set(key.split("/")):
        raise InvalidInputError(f"{key!r} is not a plain relative path")
    return key
