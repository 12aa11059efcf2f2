"""Checks the token and the body's size before any route reads a byte."""

import re
import secrets

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benthoscope.api.fields import PREFIX
from benthoscope.errors import UnauthorizedError
from benthoscope.images.decoding import MAX_FILE_BYTES
from benthoscope.model_folder import MAX_BYTES as MAX_MODEL_BYTES
from benthoscope_gateway.routes.problems import error_reply

_MAX_JSON_BYTES = 4 << 20
_UPLOAD_LIMITS = {
    rf"{PREFIX}/volumes/\d+/files/.*": MAX_FILE_BYTES,
    rf"{PREFIX}/models": MAX_MODEL_BYTES,
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.encode(), self._token):
            refusal = UnauthorizedError("Send the server's token as 'Authorization: Bearer TOKEN'")
            return await error_reply(refusal)(scope, receive, send)

        limits = (
            size for path, size in _UPLOAD_LIMITS.items() if re.fullmatch(path, scope["path"])
        )
        limit, received = next(limits, _MAX_JSON_BYTES), 0
        too_large = HTTPException(413, f"The request is over the limit of {limit >> 20} MB")
        if int(headers.get("content-length", 0)) > limit:
            return await error_reply(too_large)(scope, receive, send)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        return await self._app(scope, counted, send)
