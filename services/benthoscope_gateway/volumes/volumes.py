"""Volumes and their images."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.api.exchange import Remote
from benthoscope.api.jobs import ACTIVE_STATES, NAMING_PHASES, Phase, Task
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.volumes.sources import Source


def create_volume(
    session: Session, caller: Caller, new: api.NewVolume, source: Source | None
) -> t.Volume:
    volume = t.Volume(
        project_id=caller.project_id, name=new.name, folder=source.location if source else None
    )
    session.add(volume)
    session.flush()
    if source:
        options = _reading(source) | {"frame_interval_s": new.frame_interval_s}
        start_task(session, caller.lane, volume, Phase.INGEST, options)
    return volume


def add_folder(
    session: Session, caller: Caller, volume: t.Volume, source: Source, interval_s: float | None
) -> t.Task:
    options = {"frame_interval_s": interval_s, "had": image_count(session, volume.id)}
    return start_task(session, caller.lane, volume, Phase.INGEST, _reading(source) | options)


def relink(session: Session, caller: Caller, volume: t.Volume, source: Source) -> t.Task:
    return start_task(session, caller.lane, volume, Phase.RELINK, _reading(source))


def _reading(source: Source) -> dict[str, object]:
    return {"folder": source.location, "granted": source.granted}


def start_task(
    session: Session, lane: str, volume: t.Volume, phase: Phase, options: dict[str, object]
) -> t.Task:
    """Beside its jobs and classifiers, a volume has one task at a time."""
    lock(session, t.Volume, volume.id)
    if earlier := volume_task(session, volume.id):
        if earlier.state in ACTIVE_STATES:
            raise ConflictError("The volume is busy. Wait for its task, or cancel it")
        earlier.options = {}
    task = t.Task(volume=volume, phases=[phase], phase=phase, options=options, lane=lane)
    session.add(task)
    session.flush()
    return task


def volume_task(session: Session, volume_id: int) -> t.Task | None:
    tasks = select(t.Task).filter_by(volume_id=volume_id, job_id=None).order_by(t.Task.id.desc())
    return session.scalar(tasks.where(t.Task.phase.not_in(NAMING_PHASES)).limit(1))


def naming_task(session: Session, volume_id: int) -> t.Task | None:
    tasks = select(t.Task).filter_by(volume_id=volume_id).order_by(t.Task.id.desc())
    return session.scalar(tasks.where(t.Task.phase.in_(NAMING_PHASES)).limit(1))


def image_count(session: Session, volume_id: int) -> int:
    return session.scalar(select(func.count(t.Image.id)).filter_by(volume_id=volume_id)) or 0


def show_volume(session: Session, volume: t.Volume) -> api.Volume:
    task = volume_task(session, volume.id)
    skipped = select(func.count(t.SkippedFile.id)).filter_by(volume_id=volume.id)
    return api.Volume(
        id=volume.id,
        name=volume.name,
        folder=volume.folder,
        created_at=volume.created_at,
        image_count=image_count(session, volume.id),
        skipped_count=session.scalar(skipped) or 0,
        remote=Remote.model_validate(volume.remote) if volume.remote else None,
        task=Task.model_validate(task) if task else None,
    )


def record_outcome(
    session: Session, volume_id: int, filename: str, skipped_reason: str | None
) -> None:
    """List a file as skipped, or take it off that list."""
    identity = {"volume_id": volume_id, "filename": filename}
    session.execute(delete(t.SkippedFile).filter_by(**identity))
    if skipped_reason:
        insert_missing(session, t.SkippedFile, [{**identity, "reason": skipped_reason}])
