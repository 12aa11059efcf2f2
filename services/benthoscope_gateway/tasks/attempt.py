"""One attempt at a task. It may write only while it is the task's current, active attempt."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, TaskState
from benthoscope.errors import BenthoscopeError
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.tasks.states import change_state, fail, succeed

_CHECK_EVERY_S = 1
_MAX_INTERRUPTIONS = 5
_RETRY_PAUSE_S = 1
_MAX_CHARGE_PER_TRY_S = 10
_HUNG_S = 3600


class SupersededError(Exception):
    """The task was cancelled, has ended, or belongs to a later attempt."""


class Patience:
    """How much longer a task waits for a server. Progress renews it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = self._left_s = seconds
        self._since = time.monotonic()

    def limit_to(self, seconds: float) -> None:
        self._seconds, self._left_s = min(self._seconds, seconds), min(self._left_s, seconds)

    def renew(self) -> None:
        self._left_s = self._seconds
        self.start_trying()

    def start_trying(self) -> None:
        self._since = time.monotonic()

    def wait(self) -> bool:
        """Pause after a failed try, and return whether there is time for another."""
        time.sleep(_RETRY_PAUSE_S)
        # Most of a long try is spent in a replica's queue or on getting ready, which is not the
        # server's fault. But a try that has shown no progress for an hour has hung.
        spent_s = time.monotonic() - self._since
        self._left_s -= spent_s if spent_s >= _HUNG_S else min(spent_s, _MAX_CHARGE_PER_TRY_S)
        self.start_trying()
        return self._left_s > 0


class Attempt:
    """What a step is given. It writes through `transaction`, which stops it if it is superseded."""

    def __init__(self, backends: Backends, task_id: int, number: int) -> None:
        self.backends = backends
        self._task_id, self._number = task_id, number
        self._first_report: tuple[float, int] | None = None
        self._checked_at = time.monotonic()
        self.patience = Patience(backends.settings.patience_s)
        self._furthest = 0
        self.has_ended = False

    @contextmanager
    def transaction(self) -> Iterator[tuple[Session, t.Task]]:
        """Open a writing transaction with the task's row locked. Keep it short: others wait."""
        with self.backends.db.writing() as session:
            task = session.scalar(locking(select(t.Task).filter_by(id=self._task_id), t.Task))
            if task is None or task.attempt != self._number or task.state not in ACTIVE_STATES:
                raise SupersededError
            change_state(task, TaskState.RUNNING)
            yield session, task
        self.has_ended = task.state not in ACTIVE_STATES

    def report(self, task: t.Task, done: int, total: int) -> None:
        """Record progress. The pace is measured from the first report, so start-up is left out."""
        # A resumed phase may repeat some work, which is no progress.
        self._furthest = max(self._furthest, task.done)
        if done > self._furthest:
            self._furthest, task.interruptions = done, 0
            self.patience.renew()
        task.done, task.total = done, total
        if self._first_report is None:
            self._first_report = time.monotonic(), done
        started, done_then = self._first_report
        if done > done_then:
            pace = (time.monotonic() - started) / (done - done_then)
            task.seconds_left, task.paces = pace * (total - done), task.paces | {task.phase: pace}

    def finish_phase(self, task: t.Task, result: BaseModel | None = None) -> None:
        """Go on to the next phase. After the last one, the task succeeds with the result."""
        task.seconds_left = self._first_report = None
        self._furthest = 0
        later = task.phases[task.phases.index(task.phase) + 1 :]
        if later:
            task.phase, task.done, task.total = later[0], 0, 0
        else:
            succeed(task, result)

    def check_in(self) -> None:
        """Raise `SupersededError` if the work should stop. This is cheap enough to call often."""
        if time.monotonic() > self._checked_at + _CHECK_EVERY_S:
            with self.transaction():
                self._checked_at = time.monotonic()

    def report_often(self, done: int, total: int) -> None:
        """Check in, and report progress. Call it as often as you like, but outside transactions."""
        if time.monotonic() > self._checked_at + _CHECK_EVERY_S:
            with self.transaction() as (_, task):
                self.report(task, done, total)
                self._checked_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        """Sleep, but stop early if the task is cancelled."""
        end = time.monotonic() + seconds
        self.check_in()
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _CHECK_EVERY_S))
            self.check_in()

    def fail(self, error: BenthoscopeError) -> None:
        with suppress(SupersededError), self.transaction() as (_, task):
            fail(task, error)

    def requeue(self) -> bool:
        """Queue another attempt after the workflow was lost. Return whether the task goes on."""
        with suppress(SupersededError), self.transaction() as (_, task):
            task.interruptions += 1
            if task.interruptions <= _MAX_INTERRUPTIONS:
                change_state(task, TaskState.QUEUED)
                return True
            message = "The work was interrupted too often. Retry to go on from where it stopped"
            fail(task, BenthoscopeError(message))
        return False
