"""One step of a task, and what becomes of its failure."""

from structlog.contextvars import bind_contextvars

from benthoscope.errors import (
    BenthoscopeError,
    GaveWayError,
    UnavailableError,
    describe_unexpected,
    minding_the_disk,
)
from benthoscope.operations.logs import log
from benthoscope_gateway.tasks.attempt import Attempt, SupersededError
from benthoscope_gateway.tasks.kinds import Queue, Registry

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
