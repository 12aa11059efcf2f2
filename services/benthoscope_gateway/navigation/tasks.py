"""Reading a navigation log, to preview it or to apply it, as a task."""

from pydantic import BaseModel

from benthoscope.api.accounts import Role
from benthoscope.api.navigation import LogOptions
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.navigation.previews import preview_of
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.metadata.navigation_logs import (
    folder_of,
    log_of,
    rows_key,
    source_key,
)
from benthoscope_gateway.volumes.metadata.positions import place_all


class JoiningParameters(BaseModel):
    log_id: int
    options: LogOptions
    applies: bool


JOIN = TaskKind(
    name="join_log",
    title="Reading a navigation log",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=JoiningParameters,
    checkpoint=Nothing,
    is_temporary=True,
)


@JOIN.step("join")
def join_log(attempt: Attempt) -> None:
    backends = attempt.backends
    with attempt.transaction() as (session, task):
        asked, volume = JOIN.parameters_of(task), task.volume
        log = log_of(session, volume, asked.log_id)
    preview = preview_of(backends, volume, log, asked.options, attempt.report_often)
    if asked.applies:
        if preview.problem:
            raise InvalidInputError(preview.problem)
        with attempt.transaction() as (session, _):
            log = log_of(session, volume, asked.log_id)
            log.options, log.is_applied = asked.options.model_dump(mode="json"), True
        preview.log.options, preview.log.is_applied = asked.options, True
        # Cancelling must not stop this, or some images would keep the values of other options.
        place_all(backends, volume.id)
        _forget_other_readings(attempt, volume, log, asked.options)
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task, preview)


def _forget_other_readings(
    attempt: Attempt, volume: t.Volume, log: t.NavigationLog, options: LogOptions
) -> None:
    store, kept = (
        attempt.backends.store,
        {source_key(volume, log), rows_key(volume, log, options.reading)},
    )
    for key in {*store.keys_under(folder_of(volume, log))} - kept:
        store.delete(key)
