import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, cast

from minio import Minio
from minio.error import S3Error, ServerError
from urllib3.exceptions import HTTPError

from benthoscope.errors import BenthoscopeError, NotFoundError, UnavailableError
from benthoscope.settings import Settings
from benthoscope.storage.base import CHUNK_BYTES, check_key, folder_id

# An object has 10,000 parts at most.
_PART_BYTES = 32 << 20


class S3Store:
    """Plain S3 calls only, so that any S3 endpoint can replace MinIO. The bucket must exist."""

    def __init__(self, settings: Settings) -> None:
        self._bucket = settings.s3_bucket
        self._client = Minio(
            endpoint=settings.s3_endpoint or "",
            access_key=settings.s3_access_key,
            secret_key=settings.s3_secret_key.get_secret_value()
            if settings.s3_secret_key
            else None,
            secure=settings.s3_secure,
        )

    def put(self, key: str, data: bytes) -> None:
        with _translated(key):
            self._client.put_object(self._bucket, key, io.BytesIO(data), len(data))

    def put_file(self, key: str, file: IO[bytes]) -> None:
        with _translated(key):
            source = cast("BinaryIO", file)
            self._client.put_object(self._bucket, key, source, -1, part_size=_PART_BYTES)

    def get(self, key: str, offset: int = 0, length: int | None = None) -> bytes:
        with (
            _translated(key),
            self._client.get_object(self._bucket, key, offset, length or 0) as reply,
        ):
            return reply.read()

    def chunks(self, key: str) -> Iterator[bytes]:
        with _translated(key), self._client.get_object(self._bucket, key) as reply:
            yield from reply.stream(CHUNK_BYTES)

    def keys_under(self, prefix: str) -> Iterator[str]:
        with _translated(prefix):
            for found in self._client.list_objects(self._bucket, f"{prefix}/", recursive=True):
                yield found.object_name or ""

    def exists(self, key: str) -> bool:
        try:
            with _translated(key):
                self._client.stat_object(self._bucket, key)
        except NotFoundError:
            return False
        return True

    def delete(self, key: str) -> None:
        with _translated(key):
            self._client.remove_object(self._bucket, key)

    def delete_under(self, prefix: str) -> None:
        for key in self.keys_under(prefix):
            self.delete(key)

    def adopt(self, collection: str, folder: Path, name: str) -> str:
        key = f"volumes/{collection}/files/{folder_id(folder)}/{name}"
        with _translated(key):
            self._client.fput_object(self._bucket, key, str(folder / name))
        return key


@contextmanager
def _translated(key: str) -> Iterator[None]:
    check_key(key)
    try:
        yield
    except S3Error as error:
        if error.code == "NoSuchKey":
            raise NotFoundError(f"The object {key} does not exist") from None
        raise BenthoscopeError(f"The object store refused: {error.message}") from None
    except (HTTPError, ServerError) as error:
        raise UnavailableError("The object store does not answer") from error
