"""Volumes and their images."""

import os
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.api.exchange import Remote
from benthoscope.api.jobs import ACTIVE_STATES, Phase, Task
from benthoscope.errors import ConflictError, ForbiddenError
from benthoscope.images.folders import image_names, look_into, printable
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import Caller


def is_allowed(path: Path, roots: Sequence[Path]) -> bool:
    """Links are followed first, so that none leads out of the roots."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root.resolve()) for root in roots)


def allowed_folder(folder: str, roots: Sequence[Path]) -> Path:
    if not is_allowed(Path(folder), roots):
        raise ForbiddenError(
            f"{folder} is not under a folder that the server may read (see --allow)"
        )
    return Path(os.path.realpath(folder))


def survey_folder(folder: str, roots: Sequence[Path]) -> Path:
    """An allowed folder that holds images."""
    path = allowed_folder(folder, roots)
    image_names(path)
    return path


def show_folder(folder: str | None, roots: Sequence[Path]) -> api.Folder:
    """For choosing a survey. With no folder, the roots are listed."""
    path = allowed_folder(folder, roots) if folder else None
    subfolders, images = look_into(path) if path else (list(roots), 0)
    # A name that is not plain text could not be sent back to us.
    names = [str(sub) for sub in subfolders if is_allowed(sub, roots)]
    has_parent = path and path.parent != path and is_allowed(path.parent, roots)
    return api.Folder(
        path=str(path) if path else None,
        parent=str(path.parent) if path and has_parent else None,
        subfolders=[name for name in names if printable(name) == name],
        image_count=images,
    )


def create_volume(
    session: Session, caller: Caller, new: api.NewVolume, folder: Path | None
) -> t.Volume:
    volume = t.Volume(
        project_id=caller.project_id, name=new.name, folder=str(folder) if folder else None
    )
    session.add(volume)
    session.flush()
    if folder:
        start_task(session, volume, Phase.INGEST, frame_interval_s=new.frame_interval_s)
    return volume


def add_folder(
    session: Session, volume: t.Volume, folder: Path, interval_s: float | None
) -> t.Task:
    had = image_count(session, volume.id)
    options = {"folder": str(folder), "frame_interval_s": interval_s, "had": had}
    return start_task(session, volume, Phase.INGEST, **options)


def start_task(session: Session, volume: t.Volume, phase: Phase, **options: object) -> t.Task:
    """Beside its jobs, a volume has one task at a time."""
    session.get_one(t.Volume, volume.id, with_for_update=True)
    if earlier := volume_task(session, volume.id):
        if earlier.state in ACTIVE_STATES:
            raise ConflictError("The volume is busy. Wait for its task, or cancel it")
        earlier.options = {}
    task = t.Task(volume=volume, phases=[phase], phase=phase, options=options)
    session.add(task)
    session.flush()
    return task


def volume_task(session: Session, volume_id: int) -> t.Task | None:
    tasks = select(t.Task).filter_by(volume_id=volume_id, job_id=None).order_by(t.Task.id.desc())
    return session.scalar(tasks.limit(1))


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
