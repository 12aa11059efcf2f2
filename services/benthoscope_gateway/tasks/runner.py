"""Runs queued tasks as DBOS workflows, on whichever gateways are alive.

The tasks table says what should be running. `_reconcile` starts a workflow for each active attempt,
under an id that makes doing so twice harmless, so a crash between a request and its workflow
loses nothing. Work is taken over as a new attempt, so a gateway that was only thought dead can
write no more.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from prometheus_client import Counter
from sqlalchemy import select
from sqlalchemy.orm import Session
from structlog.contextvars import bind_contextvars, clear_contextvars

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import (
    BenthoscopeError,
    ConflictError,
    GaveWayError,
    UnavailableError,
    describe_unexpected,
    minding_the_disk,
)
from benthoscope.operations.logs import log
from benthoscope.settings import Settings
from benthoscope.tokens import executor_name
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import database_url
from benthoscope_gateway.tasks import files, heartbeats
from benthoscope_gateway.tasks.attempt import Attempt, SupersededError
from benthoscope_gateway.tasks.kinds import Queue, Registry
from benthoscope_gateway.tasks.waiting import Waiters

# DBOS runs only workflows of its own version, so those of any other are taken over. Change this
# only if `run_task` changes its steps.
_WORKFLOW_VERSION = "2"
_MAX_RECOVERIES = 3
_RECONCILE_EVERY_S = 3
_CHORES_EVERY_S = 15
_WORKFLOWS_KEPT = timedelta(hours=1)
_UNFINISHED = ["ENQUEUED", "PENDING"]
# How many tasks of each queue a gateway runs at once.
_QUEUE_SIZES = dict.fromkeys(Queue, 8) | {Queue.COMPUTE: 32}
# DBOS polls its queues, and a waiting request would notice the delay. The first few tasks of the
# request queue therefore start directly.
_REQUESTS_STARTED_AT_ONCE = 4
# Somebody is waiting for the reply, and would rather hear soon that a server is down.
_REQUEST_PATIENCE_S = 5
_TAKEOVERS = Counter("benthoscope_takeovers", "Tasks that went on after their workflow was lost")


def workflows_url(settings: Settings) -> str:
    return database_url(settings, sqlite_name="workflows").render_as_string(hide_password=False)


def _lane_size(queue: Queue, settings: Settings) -> int:
    """Return how many tasks of one lane, such as one user's, may run at once."""
    if queue == Queue.PUSH:
        return 1
    return _REQUESTS_STARTED_AT_ONCE if queue == Queue.REQUEST else settings.tasks_per_user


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
        DBOS(
            config={
                "name": "benthoscope",
                "system_database_url": workflows_url(backends.settings),
                "sys_db_pool_size": 8,
                "db_engine_kwargs": {"pool_pre_ping": True},
                "application_version": _WORKFLOW_VERSION,
                "executor_id": name,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
            }
        )

        # DBOS would otherwise write its own format, and bypass our log.
        logging.getLogger("dbos").handlers[:] = logging.getLogger().handlers

        @DBOS.workflow(name="run_task", max_recovery_attempts=_MAX_RECOVERIES)
        def run_task(task_id: int, number: int) -> None:
            clear_contextvars()
            attempt = Attempt(backends, task_id, number)
            while DBOS.run_step({"name": "advance"}, advance, attempt, kinds):
                pass
            self.waiters.wake(task_id)
            self._release_input(task_id)

        self._run_task = run_task

    def start(self) -> None:
        settings = self.backends.settings
        self._heartbeat.beat()
        self._repeat(self._heartbeat.beat, self._heartbeat.interval_s, threading.Event())
        DBOS.launch()
        for queue, size in _QUEUE_SIZES.items():
            DBOS.register_queue(
                queue.value,
                worker_concurrency=size,
                partition_concurrency=min(_lane_size(queue, settings), size),
                polling_interval_sec=0.25,
                on_conflict="always_update",
            )
        self._repeat(self._reconcile, _RECONCILE_EVERY_S, self._changed)
        self._repeat(self._delete_old_records, _CHORES_EVERY_S, threading.Event())
        for chore in self._chores:
            self._repeat(partial(chore, self.backends), _CHORES_EVERY_S, threading.Event())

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

    def _repeat(self, chore: Callable[[], None], every_s: float, wake: threading.Event) -> None:
        def loop() -> None:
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
        """Make sure that every active task has a workflow on a living gateway."""
        unfinished = DBOS.list_workflows(status=_UNFINISHED, load_input=False, load_output=False)
        with self.backends.db.reading() as session:
            alive = self._heartbeat.living_gateways(session)
            tasks = session.scalars(
                select(t.Task).where(t.Task.state.in_(ACTIVE_STATES)).order_by(t.Task.id)
            ).all()
        healthy_ids = set()
        for workflow in unfinished:
            is_orphan = workflow.status == "PENDING" and workflow.executor_id not in alive
            if is_orphan or workflow.app_version != _WORKFLOW_VERSION:
                DBOS.cancel_workflow(workflow.workflow_id)
            else:
                healthy_ids.add(workflow.workflow_id)
        requests = [task for task in tasks if self._queue_of(task) == Queue.REQUEST]
        for task in tasks:
            workflow_id = f"{task.id}-{task.name}-{task.attempt}"
            if workflow_id in healthy_ids:
                continue
            known = DBOS.get_workflow_status(workflow_id)
            if known is None:
                self._launch(task, workflow_id, task in requests[:_REQUESTS_STARTED_AT_ONCE])
            elif known.status not in _UNFINISHED:
                self._take_over(task)

    def _queue_of(self, task: t.Task) -> Queue:
        try:
            return self.kinds.kind_of(task).queue
        except ConflictError:  # Its first step fails it, with the same message.
            return Queue.REQUEST

    def _launch(self, task: t.Task, workflow_id: str, at_once: bool) -> None:
        with SetWorkflowID(workflow_id):
            if at_once:
                DBOS.start_workflow(self._run_task, task.id, task.attempt)
                return
            queue = self._queue_of(task).value
            with SetEnqueueOptions(queue_partition_key=task.lane or "none"):
                DBOS.enqueue_workflow(queue, self._run_task, task.id, task.attempt)

    def _take_over(self, task: t.Task) -> None:
        if Attempt(self.backends, task.id, task.attempt).requeue():
            log.warning("A task is taken over", task_id=task.id, job_id=task.job_id)
            _TAKEOVERS.inc()
            self._changed.set()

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
        old = DBOS.list_workflows(
            completed_before=(now() - _WORKFLOWS_KEPT).isoformat(),
            limit=1000,
            load_input=False,
            load_output=False,
        )
        DBOS.delete_workflows([w.workflow_id for w in old if w.status not in _UNFINISHED])
        files.discard_expired(self.backends, self.kinds.temporary_kinds())
