"""Checks the token and the body's size before any route reads a byte."""

import re
import secrets

from cachetools import TTLCache
from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benthoscope.api.fields import PREFIX
from benthoscope.errors import UnauthorizedError
from benthoscope.formats.documents import MAX_BYTES as MAX_DOCUMENT_BYTES
from benthoscope.images.decoding import MAX_FILE_BYTES
from benthoscope.model_folder import MAX_BYTES as MAX_MODEL_BYTES
from benthoscope_gateway.routes.problems import error_reply

SIGN_IN, ARCHIVE = "/sign-in", "/archive"
_MAX_JSON_BYTES = 4 << 20
_UPLOAD_LIMITS = {
    rf"{PREFIX}/volumes/\d+/files/.*": MAX_FILE_BYTES,
    rf"{PREFIX}/models": MAX_MODEL_BYTES,
    rf"{PREFIX}/volumes/\d+/import": MAX_DOCUMENT_BYTES,
    PREFIX + ARCHIVE: 16 << 40,
}
_TICKET_LIFE_S = 300


class Credentials:
    """A browser's command line is open to other users, so it gets a ticket and not the token."""

    def __init__(self, token: str) -> None:
        self.token = token
        self._tickets: TTLCache[str, bool] = TTLCache(100, _TICKET_LIFE_S)

    def issue_ticket(self) -> str:
        ticket = secrets.token_hex(24)
        self._tickets[ticket] = True
        return ticket

    def admit(self, secret: str, path: str) -> bool:
        if secrets.compare_digest(secret.encode(), self.token.encode()):
            return True
        return path == PREFIX + SIGN_IN and self.take_ticket(secret)

    def take_ticket(self, ticket: str) -> bool:
        return self._tickets.pop(ticket, False)


class Guard:
    def __init__(self, app: ASGIApp, credentials: Credentials) -> None:
        self._app, self._credentials = app, credentials

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # A browser saves a download of any size only if it is a plain link, without headers.
        is_download = (scope["method"], scope["path"]) == ("GET", PREFIX + ARCHIVE)
        ticket = QueryParams(scope["query_string"]).get("ticket", "") if is_download else ""
        has_token = scheme.lower() == "bearer" and self._credentials.admit(token, scope["path"])
        if not has_token and not self._credentials.take_ticket(ticket):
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
