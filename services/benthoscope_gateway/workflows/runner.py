"""Runs queued tasks as DBOS workflows.

The tasks table says what should be running. `sync` starts a workflow for each active attempt,
under an id that makes doing so twice harmless, so a crash between a request and its workflow
loses nothing.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID, StepOptions
from dbos import error as dbos_error
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, Phase
from benthoscope.errors import BenthoscopeError, UnavailableError
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import database_url
from benthoscope_gateway.workflows import exchange, ingest, stages
from benthoscope_gateway.workflows.attempt import Attempt, SupersededError

_log = logging.getLogger(__name__)

# DBOS resumes only workflows of its own version. Change this only if `run_task` changes its steps.
_WORKFLOW_VERSION = "1"
_MAX_RECOVERIES = 10
_SYNC_EVERY_S = 10
# About a minute in all: long enough for a service to restart.
_PATIENTLY: StepOptions = {
    "name": "advance",
    "retries_allowed": True,
    "max_attempts": 15,
    "interval_seconds": 0.5,
    "max_interval_seconds": 5,
}
_STEPS: dict[Phase, Callable[[Attempt], None]] = {
    Phase.INGEST: ingest.ingest,
    Phase.RELINK: ingest.relink,
    Phase.PULL: exchange.pull,
    Phase.PUSH: exchange.push,
    Phase.FIT: stages.fit,
    Phase.PROPOSE: stages.propose,
    Phase.TRAIN: stages.train,
    Phase.SEARCH: stages.search,
}

# Pushes take turns, or two could each find an annotation missing and both send it.
_QUEUES = {Phase.PULL: "pull", Phase.PUSH: "push"}


class Runner:
    """DBOS is a singleton, so there is one runner a process."""

    def __init__(self, backends: Backends) -> None:
        self._backends = backends
        self._changed = threading.Event()
        url = database_url(backends.settings, sqlite_name="workflows")
        DBOS(
            config={
                "name": "benthoscope",
                "system_database_url": url.render_as_string(hide_password=False),
                "application_version": _WORKFLOW_VERSION,
                "executor_id": backends.settings.executor_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
            }
        )

        @DBOS.workflow(name="run_task", max_recovery_attempts=_MAX_RECOVERIES)
        def run_task(task_id: int, number: int) -> None:
            attempt = Attempt(backends, task_id, number)
            try:
                while DBOS.run_step(_PATIENTLY, _advance, attempt):
                    pass
            except dbos_error.DBOSMaxStepRetriesExceeded as error:
                DBOS.run_step({"name": "give_up"}, attempt.fail, str(error.errors[-1]))

        self._run_task = run_task

    def start(self) -> None:
        DBOS.launch()
        # A job's task fills the machine; reading a folder should not have to wait for it.
        for queue in ("ingest", "compute", "pull", "push"):
            DBOS.register_queue(queue, worker_concurrency=1, polling_interval_sec=0.2)
        threading.Thread(target=self._keep_in_sync, daemon=True).start()

    @contextmanager
    def queueing(self) -> Iterator[Session]:
        """A transaction whose queued tasks start as soon as it commits."""
        with self._backends.db.writing() as session:
            yield session
        self._changed.set()

    def _keep_in_sync(self) -> None:
        while True:
            try:
                self._sync()
            except Exception:
                _log.exception("Could not start the queued tasks; trying again soon")
            self._changed.wait(_SYNC_EVERY_S)
            self._changed.clear()

    def _sync(self) -> None:
        with self._backends.db.reading() as session:
            tasks = session.scalars(
                select(t.Task).where(t.Task.state.in_(ACTIVE_STATES)).order_by(t.Task.id)
            ).all()
        for task in tasks:
            workflow_id = f"{task.name}-{task.attempt}"
            workflow = DBOS.get_workflow_status(workflow_id)
            if workflow is None:
                with SetWorkflowID(workflow_id):
                    queue = "compute" if task.job_id else _QUEUES.get(task.phase, "ingest")
                    DBOS.enqueue_workflow(queue, self._run_task, task.id, task.attempt)
            elif workflow.status not in ("ENQUEUED", "PENDING"):
                Attempt(self._backends, task.id, task.attempt).fail(
                    "The work was interrupted too often. Retry to go on from where it stopped"
                )


def _advance(attempt: Attempt) -> bool:
    """Do one batch of the task's current phase. Return whether to go on."""
    try:
        with attempt.transaction() as (_, task):
            phase = task.phase
        _STEPS[phase](attempt)
    except SupersededError:
        return False
    except UnavailableError:
        raise
    except BenthoscopeError as error:
        attempt.fail(str(error))
    except Exception as error:
        _log.exception("A task failed")
        attempt.fail(f"{type(error).__name__}: {error}"[:1000])
    return True
