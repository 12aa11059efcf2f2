"""Finds out who is asking, and checks the body's size, before any route reads a byte."""

import re
import secrets

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benthoscope.api.fields import PREFIX
from benthoscope.errors import BenthoscopeError, UnauthorizedError
from benthoscope.formats.documents import MAX_BYTES as MAX_DOCUMENT_BYTES
from benthoscope.images.folders import MAX_FILE_BYTES
from benthoscope.models.detector_folder import MAX_BYTES as MAX_MODEL_BYTES
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.tables import CredentialKind
from benthoscope_gateway.http import credentials
from benthoscope_gateway.http.access import Identity
from benthoscope_gateway.http.errors import error_reply

SIGN_IN, SESSIONS, ARCHIVE = "/sign-in", "/sessions", "/archive"
# A session's secret is in two halves. Scripts cannot read the one in the cookie, and no other site
# or port has the one for the header. Neither opens anything alone.
COOKIE = "benthoscope_session"
_MAX_JSON_BYTES = 4 << 20
_MAX_SIGN_IN_BYTES = 1 << 20
_UPLOAD_LIMITS = {
    rf"PUT {PREFIX}/volumes/\d+/files/.*": MAX_FILE_BYTES,
    rf"POST {PREFIX}/volumes/\d+/uploads": 64 << 20,
    rf"POST {PREFIX}/label-tree": MAX_DOCUMENT_BYTES,
    rf"POST {PREFIX}/(models|classifiers)": MAX_MODEL_BYTES,
    rf"POST {PREFIX}/volumes/\d+/(import|navigation-logs)": MAX_DOCUMENT_BYTES,
    f"POST {PREFIX}{ARCHIVE}": 16 << 40,
}
_DOWNLOADS = rf"GET {PREFIX}({ARCHIVE}|/tasks/\d+/result)"


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX):
            return await self._app(scope, receive, send)
        request, route = Request(scope), f"{scope['method']} {scope['path']}"
        if route == f"POST {PREFIX}{SESSIONS}":
            limit = _MAX_SIGN_IN_BYTES
        else:
            try:
                request.state.identity = await _identify(request, route)
            except BenthoscopeError as refusal:
                return await error_reply(refusal)(scope, receive, send)
            limit = _body_limit(route)

        received = 0
        too_large = HTTPException(413, f"The request is over the limit of {limit >> 20} MB")
        if int(request.headers.get("content-length", 0)) > limit:
            return await error_reply(too_large)(scope, receive, send)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        return await self._app(scope, receive_within_limit, send)


def _body_limit(route: str) -> int:
    for pattern, size in _UPLOAD_LIMITS.items():
        if re.fullmatch(pattern, route):
            return size
    return _MAX_JSON_BYTES


async def _identify(request: Request, route: str) -> Identity:
    state = request.app.state
    owner: Identity = state.owner
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    kind = {"bearer": CredentialKind.TOKEN, "session": CredentialKind.SESSION}.get(scheme.lower())
    if kind == CredentialKind.TOKEN and secrets.compare_digest(
        secret.encode(), state.token.encode()
    ):
        return owner
    if kind == CredentialKind.SESSION:
        secret = request.cookies.get(COOKIE, "") + secret
    # A browser's command line is open to other users, so it gets a ticket and not the token. And
    # a browser saves a download of any size only if it is a plain link, without headers.
    ticket = None
    if route == f"POST {PREFIX}{SIGN_IN}":
        ticket = secret
    elif re.fullmatch(_DOWNLOADS, route):
        ticket = request.query_params.get("ticket")

    def look_up(db: Database) -> Identity | None:
        with db.reading() as session:
            identity = credentials.identify(session, kind, secret) if kind else None
        if identity or not ticket:
            return identity
        with db.writing() as session:
            identity = credentials.redeem_ticket(session, ticket, owner)
        # Signing in with a ticket hands out the server's token, so only that token's tickets do.
        is_sign_in = ticket == secret
        if is_sign_in and identity and identity.credential_id:
            return None
        return identity

    if identity := await run_in_threadpool(look_up, state.backends.db):
        return identity
    if kind == CredentialKind.SESSION:
        raise UnauthorizedError("You have been signed out. Sign in again")
    raise UnauthorizedError("Send a valid token as 'Authorization: Bearer TOKEN'")
