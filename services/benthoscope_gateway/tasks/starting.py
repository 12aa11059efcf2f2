"""Starting a task. It runs once the transaction commits: see `Runner.queueing`."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.kinds import Checkpoint, Parameters, Series, TaskKind
from benthoscope_gateway.tasks.states import forget_parameters


def start_task(
    session: Session,
    kind: TaskKind[Parameters, Checkpoint],
    caller: Caller,
    parameters: Parameters,
    *,
    volume: t.Volume | None = None,
    title: str | None = None,
    phases: Sequence[str] | None = None,
    name: str | None = None,
) -> t.Task:
    """Queue a task in the caller's project, and in a volume if one is given.

    The title and the phases default to those of the kind. `name` is for a caller that has stored
    files under the task's name beforehand.
    """
    caller.require(kind.role)
    if kind.series and volume:
        _make_way_in_series(session, volume, kind.series)
    phases = list(phases or kind.steps)
    task = t.Task(
        kind=kind.name,
        title=title or kind.title,
        series=kind.series.name if kind.series else None,
        name=name or unique_name(),
        project_id=caller.project_id,
        volume_id=volume.id if volume else None,
        lane=caller.lane,
        phases=phases,
        phase=phases[0],
    )
    kind.save_parameters(task, parameters)
    session.add(task)
    session.flush()
    return task


def latest_in_series(session: Session, volume_id: int, series: Series) -> t.Task | None:
    tasks = select(t.Task).filter_by(volume_id=volume_id, series=series.name)
    return session.scalar(tasks.order_by(t.Task.id.desc()).limit(1))


def latest_of_job(session: Session, job_id: int) -> t.Task:
    tasks = select(t.Task).filter_by(job_id=job_id)
    return session.scalars(tasks.order_by(t.Task.id.desc()).limit(1)).one()


def _make_way_in_series(session: Session, volume: t.Volume, series: Series) -> None:
    """Make sure that a new task may follow the latest one, which can then not be retried."""
    lock(session, t.Volume, volume.id)
    if earlier := latest_in_series(session, volume.id, series):
        if earlier.state in ACTIVE_STATES:
            raise ConflictError(series.busy_message)
        forget_parameters(earlier)
