"""Replies that a browser saves as files."""

from collections.abc import Iterator

from fastapi import Response
from fastapi.responses import StreamingResponse

_MEDIA_TYPES = {
    "csv": "text/csv",
    "geojson": "application/geo+json",
    "html": "text/html",
    "json": "application/json",
    "svg": "image/svg+xml",
    "zip": "application/zip",
}


def download(chunks: Iterator[bytes], filename: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingResponse(
        chunks, headers=headers, media_type=_MEDIA_TYPES[filename.rpartition(".")[2]]
    )
