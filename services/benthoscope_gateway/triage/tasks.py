"""Finishing a triage, as a task.

If it is cancelled before the triage is closed, the triage goes on. After that, its results are
fixed, and retrying the task or finishing the triage again stores the rest of them.
"""

from pydantic import BaseModel
from sqlalchemy import select

from benthoscope.api.accounts import Role
from benthoscope.api.triage import ItemState
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Queue, TaskKind
from benthoscope_gateway.triage.closing import close
from benthoscope_gateway.triage.results import show_triage
from benthoscope_gateway.triage.storing import store_results

# On SQLite, every other writer waits for the batch that is being written.
_ITEMS_A_BATCH = 100


class FinishParameters(BaseModel):
    caller: Caller
    triage_id: int
    allow_loss: int


class FinishCheckpoint(BaseModel):
    last_item_id: int = 0  # whose result has been stored


FINISH = TaskKind(
    name="finish_triage",
    title="Finishing a triage",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=FinishParameters,
    checkpoint=FinishCheckpoint,
    is_temporary=True,
)


@FINISH.step("close")
def close_triage(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        asked = FINISH.parameters_of(task)
    close(attempt, asked.triage_id, asked.allow_loss)
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)


@FINISH.step("store")
def store_triage(attempt: Attempt) -> None:
    with attempt.transaction() as (session, task):
        asked, checkpoint = FINISH.parameters_of(task), FINISH.checkpoint_of(task)
        triage = session.get_one(t.Triage, asked.triage_id)
    with attempt.backends.db.reading() as session:
        items = select(t.TriageItem.id).filter_by(triage_id=triage.id).order_by(t.TriageItem.id)
        item_ids = session.scalars(items.where(t.TriageItem.state != ItemState.GOLD)).all()
    left = [] if triage.finished_at else [key for key in item_ids if key > checkpoint.last_item_id]
    done = len(item_ids) - len(left)
    for batch in batched(left, _ITEMS_A_BATCH):
        with attempt.transaction() as (session, task):
            store_results(session, asked.caller.project_id, triage, batch)
            FINISH.save_checkpoint(task, FinishCheckpoint(last_item_id=batch[-1]))
            done += len(batch)
            attempt.report(task, done, len(item_ids))
    with attempt.transaction() as (session, task):
        triage = lock(session, t.Triage, triage.id)
        triage.finished_at = triage.finished_at or now()
        attempt.finish_phase(task, show_triage(session, asked.caller, triage))
