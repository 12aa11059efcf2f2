"""Routes that do their work as a task, and answer with its result."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import anyio
from fastapi import Depends, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.background import BackgroundTask
from starlette.types import Receive, Scope, Send

from benthoscope.api.fields import PREFIX, Problem
from benthoscope.api.jobs import ACTIVE_STATES, Task, TaskState
from benthoscope.errors import BenthoscopeError, ConflictError, NotFoundError, minding_the_disk
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.errors import problem_reply
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.kinds import Checkpoint, Parameters, TaskKind
from benthoscope_gateway.tasks.runner import Runner
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.tasks.states import outcome_of

# For the `responses` of a route that uses `Work`.
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Task, "description": "With `wait=false`: the task that does the work."}
}
# A waiting request is woken at once by its own gateway. It looks in case another has the task.
_LOOK_EVERY_S = 0.25


class ResultReply(Response):
    """Waits for a task to end, and then sends its result or its error.

    The task goes on if the client leaves. With `is_only_reader`, a file is deleted once it is sent.
    """

    def __init__(self, runner: Runner, task_id: int, is_only_reader: bool = False) -> None:
        super().__init__()
        self._runner, self._task_id, self._is_only_reader = runner, task_id, is_only_reader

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
        # 499 is what proxies log for a client that has left.
        await (reply or Response(status_code=499))(scope, receive, send)

    async def _wait(self) -> Response:
        with self._runner.waiters.watching(self._task_id) as woken:
            while True:
                woken.clear()
                try:
                    if reply := await run_in_threadpool(self._reply_if_ended):
                        return reply
                except BenthoscopeError as error:
                    return problem_reply(Problem(code=error.code, message=str(error)))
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
        if build_reply := self._runner.kinds.kind_of(task).reply:
            return self._sent_once(build_reply(backends, task), task)
        if file := outcome.download:
            reply = download(backends.store.chunks(file.key), file.filename)
            reply.headers.update({"Content-Length": str(file.size), **file.headers})
            return self._sent_once(reply, task)
        return Response(status_code=204) if outcome.value is None else JSONResponse(outcome.value)

    def _sent_once(self, reply: Response, task: t.Task) -> Response:
        if self._is_only_reader:
            reply.background = BackgroundTask(files.discard, self._runner.backends, task)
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
        return self.reply(task, is_only_reader=kind.is_temporary)

    def reply(self, task: t.Task, is_only_reader: bool = False) -> Response:
        """Reply for a task that has been committed."""
        if self._wait:
            return ResultReply(self._runner, task.id, is_only_reader)
        shown = Task.model_validate(task).model_dump(mode="json")
        return JSONResponse(shown, 202, {"Location": f"{PREFIX}/tasks/{task.id}"})


async def _work(
    runner: RunnerDep,
    wait: Annotated[
        bool,
        Query(description="If false, the reply is 202 with a task. Follow it, and get its result."),
    ] = True,
) -> Work:
    return Work(runner, wait)


WorkDep = Annotated[Work, Depends(_work)]
