"""Sends the client's requests, and turns the replies into records or errors."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, Any, Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from benthoscope.api.accounts import SignIn
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.fields import MAX_PAGE, PREFIX, PROJECT_HEADER, ErrorReply, Page
from benthoscope.api.jobs import Task
from benthoscope.errors import (
    ERRORS_BY_CODE,
    AmbiguousInputError,
    BenthoscopeError,
    ForbiddenError,
    LossError,
    UnavailableError,
)

M = TypeVar("M", bound=BaseModel)

Body = bytes | IO[bytes]

PATIENT = httpx.Timeout(None, connect=30)


class Transport:
    def __init__(self, url: str, token: str, project_id: int | None = None) -> None:
        """An API token belongs to one project. The server's token uses the first by default."""
        # If set, it is called with the task behind each import, export, report, archive, restore
        # or finish of a triage, to show its progress or cancel it. The call returns its result.
        self.on_task: Callable[[Task], None] | None = None
        self.url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=self.url + PREFIX,
            headers={"Authorization": f"Bearer {token}"},
            timeout=300,
            # Plain HTTP has no certificate to check, and loading the authorities takes a while.
            verify=httpx.URL(url).scheme != "http",
            # A proxy cannot reach this machine's loopback, and must not see its token.
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )
        if project_id:
            self._http.headers[PROJECT_HEADER] = str(project_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def project_id(self) -> int:
        """Return the id of the project that this client works in."""
        if chosen := self._http.headers.get(PROJECT_HEADER):
            return int(chosen)
        if project := self._post("/sign-in", SignIn).project:
            return project.id
        raise ForbiddenError("You are in no project yet. Make one, or ask an admin to add you")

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
        fields = _fields_to_send(body) if body else None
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

    def _download(self, path: str, file: IO[bytes]) -> None:
        with self._reply("GET", path, timeout=PATIENT) as reply:
            file.writelines(reply.iter_bytes())

    def _run_task(
        self, path: str, reply: type[M], data: Body | BaseModel | None = None, **params: Any
    ) -> M:
        """Post to a route that does its work as a task, and return the result."""
        with self._task_reply("POST", path, data, given(params)) as answer:
            return reply.model_validate_json(answer.read(), extra="ignore")

    def _download_task(self, path: str, file: IO[bytes], **params: Any) -> list[str]:
        """Save the file that a route makes as a task, and return the notes that come with it."""
        with self._task_reply("GET", path, None, given(params)) as reply:
            file.writelines(reply.iter_bytes())
        notes: list[str] = json.loads(reply.headers.get(NOTES_HEADER, "[]"))
        return notes

    @contextmanager
    def _task_reply(
        self, method: str, path: str, data: Body | BaseModel | None, params: dict[str, Any]
    ) -> Iterator[httpx.Response]:
        """Give the reply that holds the task's result, after `on_task` has seen the task."""
        if self.on_task:
            params = params | {"wait": False}
        body = {"json": _fields_to_send(data)} if isinstance(data, BaseModel) else {"content": data}
        with self._reply(method, path, **body, params=params, timeout=PATIENT) as reply:
            if self.on_task is None or reply.status_code != HTTPStatus.ACCEPTED:
                yield reply
                return
            task = Task.model_validate_json(reply.read(), extra="ignore")
        self.on_task(task)
        # Nobody else needs the result, so the server may delete its copy once it is sent.
        path = f"/tasks/{task.id}/result"
        with self._reply("GET", path, params={"discard": True}, timeout=PATIENT) as reply:
            yield reply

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
        if problem.question:
            return AmbiguousInputError(problem.message, problem.question)
        return ERRORS_BY_CODE.get(problem.code, BenthoscopeError)(problem.message)


def given(params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that are not None."""
    return {name: value for name, value in params.items() if value is not None}


def allowing(loss: int) -> dict[str, Any]:
    """Return the options of a request that may take this many annotations out of the exports."""
    return {"params": {"allow_loss": loss}} if loss else {}


def _fields_to_send(body: BaseModel) -> dict[str, Any]:
    """Return the fields that were set, or changed in place. A PATCH must leave out the others."""
    was_set = body.model_dump(mode="json", exclude_unset=True)
    fields = body.model_dump(mode="json", exclude_defaults=True) | was_set
    return fields | {
        name: _fields_to_send(part)
        for name, part in body
        if name in fields and isinstance(part, BaseModel)
    }
