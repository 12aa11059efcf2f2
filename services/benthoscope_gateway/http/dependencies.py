"""What routes ask for. Sessions are opened in the routes, so that a reply follows its commit."""

import pathlib
import shutil
import tempfile
from collections.abc import AsyncIterator
from typing import Annotated, Any

import anyio
from fastapi import Depends, Path, Query, Request, Response

from benthoscope.api.fields import MAX_ID, MAX_PAGE, Name, PathText
from benthoscope.errors import TooLargeError
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.http.callers import Admin
from benthoscope_gateway.http.paging import Paging


async def _backends(request: Request) -> Backends:
    backends: Backends = request.app.state.backends
    return backends


BackendsDep = Annotated[Backends, Depends(_backends)]


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    cursor: Annotated[str | None, Query(max_length=200)] = None,
) -> Paging:
    return Paging(limit, cursor)


# A large body is read only once its sender is known to be allowed.
async def _raw_body(request: Request, _: Admin) -> bytes:
    return await request.body()


async def _file_body(
    request: Request, backends: BackendsDep, _: Admin
) -> AsyncIterator[pathlib.Path]:
    """Save the request's body to a temporary file, since it may not fit in memory."""
    if int(request.headers.get("content-length", 0)) > shutil.disk_usage(backends.scratch).free:
        raise TooLargeError("The server's disk has no room for this file")
    with tempfile.TemporaryDirectory(dir=backends.scratch) as folder:
        path = pathlib.Path(folder, "body")
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        yield path


Paged = Annotated[Paging, Depends(_paging)]
RawBody = Annotated[bytes, Depends(_raw_body)]
FileBody = Annotated[pathlib.Path, Depends(_file_body)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
QueryId = Annotated[int | None, Query(ge=1, le=MAX_ID)]
QueryLevel = Annotated[Name | None, Query(description='"object", a rank or a grouping.')]
# How a file of annotations in the request's body is to be read.
QueryWithin = Annotated[
    PathText | None, Query(description='The subfolder that it is about, or "." for the top level.')
]
QueryFrom = Annotated[
    Name | None, Query(alias="from", description="Its format, if that is not recognised.")
]
QueryAnswers = Annotated[
    list[PathText] | None,
    Query(max_length=20, description="QUESTION=CHOICE, for each question that it raises."),
]
AllowLoss = Annotated[
    int,
    Query(
        ge=0,
        le=MAX_ID,
        description="How many annotations may leave the exports. If more would, nothing is "
        "changed, and the error says how many.",
    ),
]

_BINARY = {"schema": {"type": "string", "format": "binary"}}
BINARY_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _BINARY}}}


def file_reply(*media_types: str) -> dict[int | str, dict[str, object]]:
    return {200: {"content": dict.fromkeys(media_types, _BINARY)}}


JPEG_REPLY: dict[str, Any] = {"response_class": Response, "responses": file_reply("image/jpeg")}


def jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")
