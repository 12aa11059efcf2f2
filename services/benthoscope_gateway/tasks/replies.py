"""Routes that do their work as a task, and answer with its result."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import anyio
from fastapi import Depends, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from sqlalchemy import func, select
from starlette.types import Message, Receive, Scope, Send

from benthoscope.api.fields import PREFIX, Problem
from benthoscope.api.jobs import ACTIVE_STATES, Task, TaskState
from benthoscope.errors import (
    BenthoscopeError,
    ConflictError,
    NotFoundError,
    TooManyRequestsError,
    UnavailableError,
    minding_the_disk,
)
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.errors import error_reply, problem_reply
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.kinds import Checkpoint, Parameters, TaskKind
from benthoscope_gateway.tasks.runner import Runner
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.tasks.states import Download, outcome_of

# For the `responses` of a route that uses `Work`.
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Task, "description": "With `wait=false`: the task that does the work."}
}
# A waiting request is woken at once by its own gateway. It looks in case another has the task.
_LOOK_EVERY_S = 0.25
_MAX_ACTIVE_PER_USER = 100
_CLIENT_HAS_LEFT = 499  # The status that proxies log for this.


class ResultReply(Response):
    """Waits for a task to end, and then sends its result or its error.

    The task goes on if the client leaves. With `discard`, a temporary task that has made a file is
    deleted once the whole file has been sent.
    """

    def __init__(self, runner: Runner, task_id: int, discard: bool = False) -> None:
        super().__init__()
        self._runner = runner
        self._task_id = task_id
        self._discard = discard
        self._task_with_file: t.Task | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply: Response | None = None

        async def stop_if_the_client_leaves() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        async with anyio.create_task_group() as group:
            group.start_soon(stop_if_the_client_leaves)
            reply = await self._wait()
            group.cancel_scope.cancel()
        is_sent = False

        async def send_and_watch(message: Message) -> None:
            nonlocal is_sent
            await send(message)
            is_sent = message["type"] == "http.response.body" and not message.get("more_body")

        await (reply or Response(status_code=_CLIENT_HAS_LEFT))(scope, receive, send_and_watch)
        if is_sent and self._discard and self._task_with_file:
            with suppress(UnavailableError):  # It is then deleted when it expires.
                await run_in_threadpool(files.discard, self._runner.backends, self._task_with_file)

    async def _wait(self) -> Response:
        with self._runner.waiters.watching(self._task_id) as woken:
            while True:
                woken.clear()
                try:
                    if reply := await run_in_threadpool(self._reply_if_ended):
                        return reply
                except BenthoscopeError as error:
                    return error_reply(error)
                with anyio.move_on_after(_LOOK_EVERY_S):
                    await woken.wait()

    def _reply_if_ended(self) -> Response | None:
        backends = self._runner.backends
        with backends.db.reading() as session:
            task = session.get(t.Task, self._task_id)
            if task is None:
                raise NotFoundError(f"There is no task {self._task_id}")
            if task.volume_id and task.volume.deleted_at:
                raise NotFoundError(f"There is no volume {task.volume_id}")
        if task.state in ACTIVE_STATES:
            return None
        if task.state == TaskState.CANCELLED:
            raise ConflictError(f"The task {task.id} was cancelled")
        outcome = outcome_of(task)
        if task.state == TaskState.FAILED:
            unknown = Problem(code=BenthoscopeError.code, message=task.error or "The task failed")
            return problem_reply(outcome.problem or unknown)
        kind = self._runner.kinds.kind_of(task)
        if kind.reply:
            reply = kind.reply(backends, task)
        elif outcome.download:
            reply = _file_reply(backends.store, outcome.download)
        elif outcome.value is None:
            return Response(status_code=204)
        else:
            return JSONResponse(outcome.value)
        if kind.is_temporary:
            self._task_with_file = task
        return reply


def _file_reply(store: ObjectStore, file: Download) -> Response:
    chunks = store.chunks(file.key)
    # The first chunk is read now, so that a missing object is an error and not a short file.
    reply = download(chain([next(chunks, b"")], chunks), file.filename)
    reply.headers.update({"Content-Length": str(file.size), **file.headers})
    return reply


class Work:
    """Answers a request with the result of a task, or at once with the task if `wait` is false."""

    def __init__(self, runner: Runner, wait: bool) -> None:
        self._runner, self._wait = runner, wait

    def run(
        self,
        kind: TaskKind[Parameters, Checkpoint],
        caller: Caller,
        parameters: Parameters,
        *,
        volume: t.Volume | None = None,
        upload: bytes | Path | None = None,
        title: str | None = None,
    ) -> Response:
        """Start a task and reply for it. The task finds `upload` through `tasks.files`."""
        self._limit_backlog(caller)
        store, name = self._runner.backends.store, unique_name()
        if upload is not None:
            with minding_the_disk():
                files.keep_input(store, name, upload)
        try:
            with self._runner.queueing() as session:
                task = start_task(
                    session, kind, caller, parameters, volume=volume, title=title, name=name
                )
        except Exception:
            with suppress(BenthoscopeError):
                store.delete_under(files.folder_of(name))
            raise
        return self.reply(task)

    def reply(self, task: t.Task) -> Response:
        """Reply for a task that has been committed."""
        if self._wait:
            return ResultReply(self._runner, task.id, discard=True)
        shown = Task.model_validate(task).model_dump(mode="json")
        return JSONResponse(shown, 202, {"Location": f"{PREFIX}/tasks/{task.id}"})

    def _limit_backlog(self, caller: Caller) -> None:
        """A request that does not wait costs its sender nothing, so their number is limited."""
        active = select(func.count(t.Task.id)).where(
            t.Task.lane == caller.lane,
            t.Task.state.in_(ACTIVE_STATES),
            t.Task.kind.in_(self._runner.kinds.temporary_kinds()),
        )
        with self._runner.backends.db.reading() as session:
            if session.scalars(active).one() >= _MAX_ACTIVE_PER_USER:
                raise TooManyRequestsError(
                    f"{_MAX_ACTIVE_PER_USER} of your tasks are under way. Wait, or cancel some"
                )


async def _work(
    runner: RunnerDep,
    wait: Annotated[
        bool,
        Query(description="If false, the reply is 202 with a task. Follow it, and get its result."),
    ] = True,
) -> Work:
    return Work(runner, wait)


WorkDep = Annotated[Work, Depends(_work)]
