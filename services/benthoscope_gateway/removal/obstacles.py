"""What a deletion has to wait for."""

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope_gateway.db import tables as t


def running_work(
    session: Session, volume: t.Volume, among: ColumnElement[bool] | None = None
) -> str | None:
    """Say which task may still read or write the volume's records, if there is one.

    Those of other volumes count if they learn from this one, and those of the whole project do.
    """
    learners = select(t.Job.id).filter_by(source_volume_id=volume.id)
    concerns_it = (
        (t.Task.volume_id == volume.id) | t.Task.volume_id.is_(None) | t.Task.job_id.in_(learners)
    )
    active = select(t.Task.title).filter_by(project_id=volume.project_id)
    active = active.where(t.Task.state.in_(ACTIVE_STATES), concerns_it)
    title = session.scalar(active.where(true() if among is None else among).limit(1))
    return title and f"The task “{title}” is still running. Wait for it, or cancel it"
