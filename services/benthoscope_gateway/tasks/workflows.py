"""Runs queued tasks as DBOS workflows, on whichever gateways are alive.

The tasks table says what should be running. `reconcile` starts a workflow for each active attempt,
under an id that makes doing so twice harmless, so a crash between a request and its workflow
loses nothing. Work is taken over as a new attempt, so a gateway that was only thought dead can
write no more.
"""

import logging
from collections.abc import Callable
from datetime import timedelta

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from prometheus_client import Counter
from sqlalchemy import select
from structlog.contextvars import clear_contextvars

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import (
    ConflictError,
)
from benthoscope.operations.logs import log
from benthoscope.settings import Settings
from benthoscope.tokens import executor_name
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import database_url
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.heartbeats import Heartbeat
from benthoscope_gateway.tasks.kinds import Queue, Registry

# DBOS runs only workflows of its own version, so those of any other are taken over. Change this
# only if `run_task` changes its steps.
_WORKFLOW_VERSION = "2"
_MAX_RECOVERIES = 3
_WORKFLOWS_KEPT = timedelta(hours=1)
_UNFINISHED = ["ENQUEUED", "PENDING"]
# How many tasks of each queue a gateway runs at once.
_QUEUE_SIZES = dict.fromkeys(Queue, 8) | {Queue.COMPUTE: 32}
# A gateway wakes the queues in which it knows that work waits, so this serves only for the work
# that another has queued. Each poll is a transaction, also while nothing happens.
_POLL_EVERY_S = 2
# A waiting request would notice a queue's delay. The first few tasks of the request queue therefore
# start directly.
_REQUESTS_STARTED_AT_ONCE = 4
_TAKEOVERS = Counter("benthoscope_takeovers", "Tasks that went on after their workflow was lost")


def migrate(settings: Settings) -> None:
    DBOS.migrate(_url(settings))


def _url(settings: Settings) -> str:
    return database_url(settings, sqlite_name="workflows").render_as_string(hide_password=False)


def _lane_size(queue: Queue, settings: Settings) -> int:
    """Return how many tasks of one lane, such as one user's, may run at once."""
    if queue == Queue.PUSH:
        return 1
    return _REQUESTS_STARTED_AT_ONCE if queue == Queue.REQUEST else settings.tasks_per_user


class Workflows:
    """Making one launches DBOS. That is a singleton, so a process has only one."""

    def __init__(
        self,
        backends: Backends,
        kinds: Registry,
        heartbeat: Heartbeat,
        advance: Callable[[Attempt], bool],
        on_end: Callable[[int], None],
        on_requeue: Callable[[], None],
    ) -> None:
        """A workflow calls `advance` until it returns false, and then `on_end` with its task."""
        self._backends, self._kinds, self._heartbeat = backends, kinds, heartbeat
        self._on_requeue = on_requeue
        self._waiting_queues: set[str] = set()
        settings = backends.settings
        # An earlier try may have found no database.
        DBOS.destroy(destroy_registry=True)
        DBOS(
            config={
                "name": "benthoscope",
                "system_database_url": _url(settings),
                "sys_db_pool_size": 8,
                "db_engine_kwargs": {"pool_pre_ping": True},
                "application_version": _WORKFLOW_VERSION,
                "executor_id": executor_name(settings),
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
            while DBOS.run_step({"name": "advance"}, advance, attempt):
                pass
            on_end(task_id)

        self._run_task = run_task
        DBOS.launch()
        for queue, size in _QUEUE_SIZES.items():
            DBOS.register_queue(
                queue.value,
                worker_concurrency=size,
                partition_concurrency=min(_lane_size(queue, settings), size),
                polling_interval_sec=_POLL_EVERY_S,
                on_conflict="always_update",
            )

    def delete_old(self) -> None:
        old = DBOS.list_workflows(
            completed_before=(now() - _WORKFLOWS_KEPT).isoformat(),
            limit=1000,
            load_input=False,
            load_output=False,
        )
        DBOS.delete_workflows([w.workflow_id for w in old if w.status not in _UNFINISHED])

    def wake_queues(self) -> None:
        """Start what may start of the work that was waiting at the last `reconcile`."""
        for queue in self._waiting_queues:
            DBOS.wake_queue(queue)

    def reconcile(self) -> None:
        """Make sure that every active task has a workflow on a living gateway."""
        unfinished = DBOS.list_workflows(status=_UNFINISHED, load_input=False, load_output=False)
        with self._backends.db.reading() as session:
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
        waiting_queues = {each.queue_name for each in unfinished if each.status == "ENQUEUED"}
        for task in tasks:
            workflow_id = f"{task.id}-{task.name}-{task.attempt}"
            if workflow_id in healthy_ids:
                continue
            known = DBOS.get_workflow_status(workflow_id)
            if known is None and task in requests[:_REQUESTS_STARTED_AT_ONCE]:
                self._start(task, workflow_id)
            elif known is None:
                waiting_queues.add(self._enqueue(task, workflow_id))
            elif known.status not in _UNFINISHED:
                self._take_over(task)
        self._waiting_queues = {queue.value for queue in Queue if queue.value in waiting_queues}
        self.wake_queues()

    def _queue_of(self, task: t.Task) -> Queue:
        try:
            return self._kinds.kind_of(task).queue
        except ConflictError:  # Its first step fails it, with the same message.
            return Queue.REQUEST

    def _start(self, task: t.Task, workflow_id: str) -> None:
        with SetWorkflowID(workflow_id):
            DBOS.start_workflow(self._run_task, task.id, task.attempt)

    def _enqueue(self, task: t.Task, workflow_id: str) -> str:
        """Put the task's workflow into its queue, and return the queue's name."""
        queue = self._queue_of(task).value
        with SetWorkflowID(workflow_id), SetEnqueueOptions(queue_partition_key=task.lane or "none"):
            DBOS.enqueue_workflow(queue, self._run_task, task.id, task.attempt)
        return queue

    def _take_over(self, task: t.Task) -> None:
        if Attempt(self._backends, task.id, task.attempt).requeue():
            log.warning("A task is taken over", task_id=task.id, job_id=task.job_id)
            _TAKEOVERS.inc()
            self._on_requeue()
