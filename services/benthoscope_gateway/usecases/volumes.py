"""Volumes and their images."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.api.jobs import Phase, Task
from benthoscope.errors import ConflictError, ForbiddenError, UnreadableImageError
from benthoscope.images.decoding import verified_size
from benthoscope.images.folders import image_names, look_into, printable
from benthoscope.storage import ObjectStore
from benthoscope.storage.base import check_key
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, insert_missing
from benthoscope_gateway.usecases.access import Caller, get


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


def create_volume(session: Session, caller: Caller, name: str, folder: Path | None) -> t.Volume:
    volume = t.Volume(
        project_id=caller.project_id, name=name, folder=str(folder) if folder else None
    )
    session.add(volume)
    if folder:
        session.add(t.Task(volume=volume, phases=[Phase.INGEST], phase=Phase.INGEST))
    session.flush()
    return volume


def ingest_task(session: Session, volume_id: int) -> t.Task | None:
    tasks = select(t.Task).filter_by(volume_id=volume_id, job_id=None).order_by(t.Task.id.desc())
    return session.scalar(tasks.limit(1))


def image_count(session: Session, volume_id: int) -> int:
    return session.scalar(select(func.count(t.Image.id)).filter_by(volume_id=volume_id)) or 0


def show_volume(session: Session, volume: t.Volume) -> api.Volume:
    task = ingest_task(session, volume.id)
    skipped = select(func.count(t.SkippedFile.id)).filter_by(volume_id=volume.id)
    return api.Volume(
        id=volume.id,
        name=volume.name,
        folder=volume.folder,
        created_at=volume.created_at,
        image_count=image_count(session, volume.id),
        skipped_count=session.scalar(skipped) or 0,
        task=Task.model_validate(task) if task else None,
    )


def describe_file(data: bytes) -> dict[str, Any]:
    """The columns of an image that follow from its bytes."""
    width, height = verified_size(data)
    return {"width": width, "height": height, "sha256": hashlib.sha256(data).hexdigest()}


def record_outcome(
    session: Session, volume_id: int, filename: str, skipped_reason: str | None
) -> None:
    """List a file as skipped, or take it off that list."""
    identity = {"volume_id": volume_id, "filename": filename}
    session.execute(delete(t.SkippedFile).filter_by(**identity))
    if skipped_reason:
        insert_missing(session, t.SkippedFile, [{**identity, "reason": skipped_reason}])


def upload_image(
    db: Database, store: ObjectStore, caller: Caller, volume_id: int, filename: str, data: bytes
) -> api.Upload:
    identity = {"volume_id": volume_id, "filename": check_key(filename)}
    with db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        image = session.scalar(select(t.Image).filter_by(**identity))
    if image is None:
        try:
            columns = describe_file(data)
        except UnreadableImageError as error:
            with db.writing() as session:
                record_outcome(session, volume_id, filename, str(error))
            return api.Upload(skipped=api.SkippedFile(filename=filename, reason=str(error)))
        key = f"{volume.key}/uploads/{columns['sha256']}"
        store.put(key, data)
        with db.writing() as session:
            insert_missing(session, t.Image, [{**identity, **columns, "key": key}])
            record_outcome(session, volume_id, filename, None)
            image = session.scalars(select(t.Image).filter_by(**identity)).one()
    if image.sha256 != hashlib.sha256(data).hexdigest():
        raise ConflictError(f"The volume already has a different image named {filename}")
    return api.Upload(image=api.Image.model_validate(image))
