"""Starts queued tasks and does the housekeeping. `workflows.py` keeps the tasks running."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import exists, select
from sqlalchemy.orm import Session
from structlog.contextvars import bind_contextvars

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import (
    BenthoscopeError,
    GaveWayError,
    UnavailableError,
    describe_unexpected,
    minding_the_disk,
)
from benthoscope.loading import loading
from benthoscope.operations.logs import log
from benthoscope.tokens import executor_name
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.tasks import files, heartbeats
from benthoscope_gateway.tasks.attempt import Attempt, SupersededError
from benthoscope_gateway.tasks.kinds import Queue, Registry
from benthoscope_gateway.tasks.waiting import Waiters

if TYPE_CHECKING:
    from benthoscope_gateway.tasks.workflows import Workflows

_RECONCILE_EVERY_S = 3
_WAKE_QUEUES_EVERY_S = 0.25
_CHORES_EVERY_S = 15
# Somebody is waiting for the reply, and would rather hear soon that a server is down.
_REQUEST_PATIENCE_S = 5


def advance(attempt: Attempt, kinds: Registry) -> bool:
    """Do some of the task's current phase. Return whether to go on."""
    try:
        with attempt.transaction() as (_, task):
            ids = {"task_id": task.id, "job_id": task.job_id}
        bind_contextvars(**{name: value for name, value in ids.items() if value})
        log.info("step", phase=task.phase, done=task.done, total=task.total)
        kind = kinds.kind_of(task)
        if kind.queue == Queue.REQUEST:
            attempt.patience.limit_to(_REQUEST_PATIENCE_S)
        attempt.patience.start_trying()
        with minding_the_disk():
            kind.steps[task.phase](attempt)
        attempt.patience.renew()
    except SupersededError:
        return False
    except GaveWayError:
        pass
    except UnavailableError as error:
        log.warning("A task has to wait", reason=str(error))
        if not attempt.patience.wait():
            attempt.fail(error)
    except BenthoscopeError as error:
        attempt.fail(error)
    except Exception as error:
        log.exception("A task met a fault")
        attempt.fail(BenthoscopeError(describe_unexpected(error)))
    return not attempt.has_ended


class Runner:
    """Starts and watches over tasks. DBOS is a singleton, so a process has only one runner."""

    def __init__(
        self, backends: Backends, kinds: Registry, chores: Sequence[Callable[[Backends], None]]
    ) -> None:
        """The `chores` are the features' housekeeping, which is done several times a minute."""
        self.backends = backends
        self.kinds = kinds
        self.waiters = Waiters()
        self._chores = chores
        name = executor_name(backends.settings)
        self._heartbeat = heartbeats.Heartbeat(backends.db, name, backends.settings.takeover_s)
        self._changed = threading.Event()
        self._stopping = threading.Event()
        self._workflows: Workflows | None = None
        self._launching = threading.Lock()

    def start(self) -> None:
        self._heartbeat.beat()
        self._repeat(self._heartbeat.beat, self._heartbeat.interval_s)
        self._repeat(self._reconcile, _RECONCILE_EVERY_S, self._changed)
        self._repeat(self._wake_queues, _WAKE_QUEUES_EVERY_S)
        # It loads every kind of task, which a start should not wait for.
        self._repeat(self._delete_old_records, _CHORES_EVERY_S, after_s=_CHORES_EVERY_S)
        for chore in self._chores:
            self._repeat(partial(chore, self.backends), _CHORES_EVERY_S)

    def workflows(self) -> "Workflows":
        """Return the workflows. The first call launches DBOS, which only tasks need."""
        with self._launching:
            if self._workflows is None:
                with loading():
                    from benthoscope_gateway.tasks.workflows import Workflows

                self._workflows = Workflows(
                    self.backends,
                    self.kinds,
                    self._heartbeat,
                    advance=lambda attempt: advance(attempt, self.kinds),
                    on_end=self._end,
                    on_requeue=self._changed.set,
                )
            return self._workflows

    def stop(self) -> None:
        """Tell the other gateways that they can take this one's tasks over without waiting."""
        self._stopping.set()
        self._heartbeat.give_up_lease()

    @contextmanager
    def queueing(self) -> Iterator[Session]:
        """Open a transaction whose queued tasks start as soon as it commits."""
        with self.backends.db.writing() as session:
            yield session
        self._changed.set()

    def _repeat(
        self,
        chore: Callable[[], None],
        every_s: float,
        wake: threading.Event | None = None,
        after_s: float = 0,
    ) -> None:
        wake = wake or threading.Event()

        def loop() -> None:
            self._stopping.wait(after_s)
            while not self._stopping.is_set():
                wake.clear()
                try:
                    chore()
                except UnavailableError as error:
                    log.warning("A chore has to wait", reason=str(error))
                except Exception:
                    log.exception("A chore failed, and is tried again soon")
                wake.wait(every_s)

        threading.Thread(target=loop, daemon=True).start()

    def _reconcile(self) -> None:
        if self._workflows or self._has_active_tasks():
            self.workflows().reconcile()

    def _wake_queues(self) -> None:
        if self._workflows:
            self._workflows.wake_queues()

    def _has_active_tasks(self) -> bool:
        with self.backends.db.reading() as session:
            return bool(session.scalar(select(exists().where(t.Task.state.in_(ACTIVE_STATES)))))

    def _end(self, task_id: int) -> None:
        self.waiters.wake(task_id)
        self._changed.set()  # It may have queued its successor.
        self._release_input(task_id)

    def _release_input(self, task_id: int) -> None:
        """Delete a temporary task's upload. If that fails, it goes later, with the task."""
        with suppress(UnavailableError):
            with self.backends.db.reading() as session:
                task = session.get(t.Task, task_id)
            if task and task.kind in self.kinds.temporary_kinds():
                files.release_input(self.backends.store, task)

    def _delete_old_records(self) -> None:
        with self.backends.db.writing() as session:
            heartbeats.delete_dead_gateways(session)
        self.workflows().delete_old()
        files.discard_expired(self.backends, self.kinds.temporary_kinds())
