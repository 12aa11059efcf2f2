"""One step of a task, and what becomes of its failure."""

from collections.abc import Callable

from structlog.contextvars import bind_contextvars

from benthoscope.api.jobs import Phase
from benthoscope.errors import (
    BenthoscopeError,
    GaveWayError,
    UnavailableError,
    describe_unexpected,
    minding_the_disk,
)
from benthoscope.operations.logs import log
from benthoscope_gateway.classification import tasks as naming
from benthoscope_gateway.frames import tasks as measuring
from benthoscope_gateway.jobs import tasks as stages
from benthoscope_gateway.sync import tasks as exchange
from benthoscope_gateway.tasks.attempt import Attempt, SupersededError
from benthoscope_gateway.volumes import tasks as ingest

_STEPS: dict[Phase, Callable[[Attempt], None]] = {
    Phase.INGEST: ingest.ingest,
    Phase.RELINK: ingest.relink,
    Phase.PULL: exchange.pull,
    Phase.PUSH: exchange.push,
    Phase.MEASURE: measuring.measure,
    Phase.FIT: stages.fit,
    Phase.PROPOSE: stages.propose,
    Phase.TRAIN: stages.train,
    Phase.SEARCH: stages.search,
    Phase.LOCATE: stages.locate,
    Phase.LINK: stages.link,
    Phase.DESCRIBE: naming.describe,
    Phase.LEARN: naming.learn,
    Phase.NAME: naming.name,
}


def advance(attempt: Attempt) -> bool:
    """Do some of the task's current phase. Return whether to go on."""
    try:
        with attempt.transaction() as (_, task):
            ids = {"task_id": task.id, "job_id": task.job_id}
        bind_contextvars(**{name: value for name, value in ids.items() if value})
        log.info("step", phase=task.phase, done=task.done, total=task.total)
        attempt.patience.start_trying()
        with minding_the_disk():
            _STEPS[task.phase](attempt)
        attempt.patience.renew()
    except SupersededError:
        return False
    except GaveWayError:
        pass
    except UnavailableError as error:
        log.warning("A task has to wait", reason=str(error))
        if not attempt.patience.wait():
            attempt.fail(str(error))
    except BenthoscopeError as error:
        attempt.fail(str(error))
    except Exception as error:
        log.exception("A task met a fault")
        attempt.fail(describe_unexpected(error))
    return True
