"""Gives each request an id, a line in the log and a place in the metrics."""

import re
import time
import uuid

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

from benthoscope.api.fields import PREFIX
from benthoscope.errors import BenthoscopeError, minding_the_disk
from benthoscope.operations.logs import log
from benthoscope_gateway.http.errors import error_reply

REQUEST_ID = "X-Request-ID"
_SECONDS = Histogram("benthoscope_request_seconds", "REST requests", ["route", "status"])


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PREFIX):
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(REQUEST_ID, "")
        request_id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid.uuid4().hex
        started, status = time.monotonic(), None

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {
                        REQUEST_ID: request_id,
                        # A shared computer must not keep one user's data for the next.
                        "Cache-Control": "no-store",
                        "X-Content-Type-Options": "nosniff",
                    }
                )
            await send(message)

        with bound_contextvars(request_id=request_id):
            try:
                with minding_the_disk():
                    await self._app(scope, receive, send_with_headers)
            except Exception as error:
                if status or not isinstance(error, BenthoscopeError):
                    log.exception("A request failed")
                # A reply that has begun is left unfinished, which tells the client.
                if status is None:
                    await error_reply(error)(scope, receive, send_with_headers)
            finally:
                _record(scope, status, time.monotonic() - started)


def _record(scope: Scope, status: int | None, seconds: float) -> None:
    """Log and time a request. The query is left out, since it may hold a ticket."""
    route = getattr(scope.get("route"), "name", "none")
    _SECONDS.labels(route, str(status)).observe(seconds)
    identity = scope.get("state", {}).get("identity")
    ids = {
        name: int(value)
        for name, value in scope.get("path_params", {}).items()
        if name.endswith("_id") and re.fullmatch("[0-9]{1,16}", value)
    }
    log.info(
        "request",
        method=scope["method"],
        path=scope["path"][:300],
        status=status,
        seconds=round(seconds, 3),
        caller_id=identity.agent_id if identity else None,
        **ids,
    )
