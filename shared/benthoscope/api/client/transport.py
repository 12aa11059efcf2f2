"""How the client talks HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from benthoscope.api.fields import MAX_PAGE, PREFIX, PROJECT_HEADER, ErrorReply, Page
from benthoscope.errors import ERRORS_BY_CODE, BenthoscopeError, LossError, UnavailableError

M = TypeVar("M", bound=BaseModel)

Body = bytes | IO[bytes]

PATIENT = httpx.Timeout(None, connect=30)


class Transport:
    def __init__(self, url: str, token: str, project_id: int | None = None) -> None:
        """An API token knows its project. The server's token takes the first one by default."""
        self.url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=self.url + PREFIX,
            headers={"Authorization": f"Bearer {token}"},
            timeout=300,
            # A proxy cannot reach this machine's loopback, and must not see its token.
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )
        if project_id:
            self._http.headers[PROJECT_HEADER] = str(project_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    # A newer server may send fields that this client does not know.
    def _get(self, path: str, reply: type[M], **params: Any) -> M:
        return reply.model_validate_json(
            self._send("GET", path, params=params).content, extra="ignore"
        )

    def _post(
        self,
        path: str,
        reply: type[M],
        body: BaseModel | None = None,
        method: str = "POST",
        **options: Any,
    ) -> M:
        fields = _meant(body) if body else None
        return reply.model_validate_json(
            self._send(method, path, json=fields, **options).content, extra="ignore"
        )

    def _all(self, path: str, reply: type[Page[M]], **params: Any) -> Iterator[M]:
        while True:
            page = self._get(path, reply, limit=MAX_PAGE, **params)
            yield from page.items
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def _upload(self, method: str, path: str, reply: type[M], data: Body, **params: Any) -> M:
        # The server may work on a large file for as long as it takes.
        answer = self._send(method, path, content=data, params=given(params), timeout=PATIENT)
        return reply.model_validate_json(answer.content, extra="ignore")

    def _download(self, path: str, file: IO[bytes], **params: Any) -> httpx.Headers:
        with self._reply("GET", path, params=given(params), timeout=PATIENT) as reply:
            file.writelines(reply.iter_bytes())
        return reply.headers

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self._reply(method, path, **options) as reply:
            reply.read()
        return reply

    @contextmanager
    def _reply(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                yield reply
        except httpx.TransportError as error:
            raise UnavailableError(f"No answer from {self.url}: {error}") from error

    def _refusal(self, reply: httpx.Response) -> BenthoscopeError:
        try:
            problem = ErrorReply.model_validate_json(reply.read()).error
        except ValidationError:
            return BenthoscopeError(f"{self.url} answered with HTTP {reply.status_code}")
        if problem.code == LossError.code:
            return LossError(problem.message, problem.annotations or 0)
        return ERRORS_BY_CODE.get(problem.code, BenthoscopeError)(problem.message)


def given(params: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}


def allowing(loss: int) -> dict[str, Any]:
    """Return the options of a request that may take this many annotations out of the exports."""
    return {"params": {"allow_loss": loss}} if loss else {}


def _meant(body: BaseModel) -> dict[str, Any]:
    """The fields that were set, or filled in place. An older server refuses what it lacks."""
    was_set = body.model_dump(mode="json", exclude_unset=True)
    fields = body.model_dump(mode="json", exclude_defaults=True) | was_set
    return fields | {
        name: _meant(part) for name, part in body if name in fields and isinstance(part, BaseModel)
    }
