"""One attempt at a task. It may write only while it is the task's current, active attempt."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, TaskState
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t

_CHECK_EVERY_S = 1


class SupersededError(Exception):
    """The task was cancelled, has ended, or belongs to a later attempt."""


class Attempt:
    def __init__(self, backends: Backends, task_id: int, number: int) -> None:
        self.backends = backends
        self._task_id, self._number = task_id, number
        self._first_report: tuple[float, int] | None = None
        self._checked_at = time.monotonic()

    @contextmanager
    def transaction(self) -> Iterator[tuple[Session, t.Task]]:
        with self.backends.db.writing() as session:
            task = session.get_one(t.Task, self._task_id, with_for_update=True)
            if task.attempt != self._number or task.state not in ACTIVE_STATES:
                raise SupersededError
            task.state = TaskState.RUNNING
            yield session, task

    def report(self, task: t.Task, done: int, total: int) -> None:
        """The pace is measured from the first report, so that start-up does not count."""
        task.done, task.total = done, total
        if self._first_report is None:
            self._first_report = time.monotonic(), done
        started, done_then = self._first_report
        if done > done_then:
            pace = (time.monotonic() - started) / (done - done_then)
            task.seconds_left, task.paces = pace * (total - done), task.paces | {task.phase: pace}

    def finish_phase(self, task: t.Task) -> None:
        task.seconds_left = self._first_report = None
        if later := task.phases[task.phases.index(task.phase) + 1 :]:
            task.phase, task.done, task.total = later[0], 0, 0
        else:
            task.state, task.options = TaskState.SUCCEEDED, {}

    def check_in(self) -> None:
        """Raises if the work should stop. Cheap enough to call often."""
        if time.monotonic() > self._checked_at + _CHECK_EVERY_S:
            with self.transaction():
                self._checked_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.check_in()
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _CHECK_EVERY_S))
            self.check_in()

    def fail(self, message: str) -> None:
        with suppress(SupersededError), self.transaction() as (_, task):
            task.state, task.error, task.seconds_left = TaskState.FAILED, message, None
