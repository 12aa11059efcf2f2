"""Replies that a browser saves as files."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse

from benthoscope.storage.base import CHUNK_BYTES

_MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "zip": "application/zip",
}


def read_once(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the whole file in chunks, and then close it."""
    with file:
        file.seek(0)
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def download(chunks: Iterator[bytes], filename: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingResponse(
        chunks, headers=headers, media_type=_MEDIA_TYPES[filename.rpartition(".")[2]]
    )
