"""Volumes and their images."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Delete, delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.api.exchange import Remote
from benthoscope.api.jobs import Task
from benthoscope.images.folders import printable
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.kinds import Series
from benthoscope_gateway.tasks.starting import latest_in_series

_NAMES_AT_ONCE = 1000
# Reading, relinking, measuring, pulling and pushing. The latest is shown as the volume's `task`.
VOLUME_SERIES = Series("volume", "The volume is busy. Wait for its task, or cancel it")


def create_volume(session: Session, caller: Caller, name: str, folder: str | None) -> t.Volume:
    volume = t.Volume(project_id=caller.project_id, name=name, folder=folder)
    session.add(volume)
    session.flush()
    return volume


def volume_task(session: Session, volume_id: int) -> t.Task | None:
    return latest_in_series(session, volume_id, VOLUME_SERIES)


def image_count(session: Session, volume_id: int) -> int:
    return session.scalar(select(func.count(t.Image.id)).filter_by(volume_id=volume_id)) or 0


def show_volume(session: Session, volume: t.Volume) -> api.Volume:
    task = volume_task(session, volume.id)
    skipped = select(func.count(t.SkippedFile.id)).filter_by(volume_id=volume.id)
    images = select(t.Image.id).filter_by(volume_id=volume.id)
    return api.Volume(
        id=volume.id,
        name=volume.name,
        folder=volume.folder,
        created_at=volume.created_at,
        image_count=image_count(session, volume.id),
        first_image_id=session.scalar(images.order_by(t.Image.filename).limit(1)),
        skipped_count=session.scalar(skipped) or 0,
        unsent_count=session.scalar(skipped.filter_by(kind=api.SkipKind.UNSENT)) or 0,
        remote=Remote.model_validate(volume.remote) if volume.remote else None,
        task=Task.model_validate(task) if task else None,
    )


def _unlisting(volume_id: int) -> Delete:
    """Return a statement that takes files off the list. Only a person takes a deleted image off."""
    listed = delete(t.SkippedFile).filter_by(volume_id=volume_id)
    return listed.where(t.SkippedFile.kind != api.SkipKind.DELETED)


def record_outcome(
    session: Session, volume_id: int, filename: str, skipped_reason: str | None
) -> None:
    """List a file as skipped, or take it off that list."""
    record_outcomes(session, volume_id, {filename: skipped_reason})


def record_outcomes(session: Session, volume_id: int, reasons: Mapping[str, str | None]) -> None:
    """List a batch of files as skipped, and take those without a reason off that list."""
    listed = _unlisting(volume_id)
    session.execute(listed.where(t.SkippedFile.filename.in_(reasons)))
    skipped = [
        {"volume_id": volume_id, "filename": filename, "reason": reason}
        for filename, reason in reasons.items()
        if reason
    ]
    insert_missing(session, t.SkippedFile, skipped)


def record_skipped(
    session: Session,
    volume_id: int,
    files: Sequence[api.SkippedFile],
    stamps: Mapping[str, str] | None = None,
) -> None:
    """List many files as skipped. `stamps` has the size and time of those that are awaited."""
    rows = {printable(file.filename): {"reason": file.reason, "kind": file.kind} for file in files}
    listed = _unlisting(volume_id)
    for names in batched(rows, _NAMES_AT_ONCE):
        session.execute(listed.where(t.SkippedFile.filename.in_(names)))
        entries = [
            {"volume_id": volume_id, "filename": name, "stamp": (stamps or {}).get(name)}
            | rows[name]
            for name in names
        ]
        insert_missing(session, t.SkippedFile, entries)
