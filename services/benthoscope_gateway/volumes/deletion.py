"""Deleting a volume. It is gone for its users at once; its rows and objects follow."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope.errors import BenthoscopeError
from benthoscope.operations.logs import log
from benthoscope.settings import Settings
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.locks import lock, locking
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.states import change_state
from benthoscope_gateway.volumes import leftovers

# An upload or a service may still write for it, so it is purged again until this has passed.
_LATE_WRITES = timedelta(hours=2)
# A backup of a running server copies the records first. Their objects must still be there after it.
_LONGEST_BACKUP = timedelta(days=7)
_IMAGES_AT_ONCE = 50


def mark_deleted(session: Session, volume: t.Volume) -> None:
    """Hide a volume from its users. The models that were trained on it stay in the project."""
    jobs = select(t.Job.id).filter_by(volume_id=volume.id)
    lock(session, t.Volume, volume.id).deleted_at = now()
    session.execute(update(t.Model).where(t.Model.job_id.in_(jobs)).values(job_id=None))
    session.execute(
        update(t.Job).filter_by(source_volume_id=volume.id).values(source_volume_id=None)
    )
    surveys = select(t.CoverSurvey.id).filter_by(volume_id=volume.id).correlate(None)
    pupils = update(t.CoverSurvey).where(t.CoverSurvey.learns_from_id.in_(surveys))
    session.execute(pupils.values(learns_from_id=None))


def purge(backends: Backends, volume: t.Volume) -> None:
    """Remove a deleted volume's rows and objects. A failure is only logged, as this is repeated."""
    age = max(now() - (volume.deleted_at or now()), timedelta())
    kept_for = _kept_for(backends.settings)
    try:
        with backends.db.exclusively(volume.key):
            with_record = age > max(_LATE_WRITES, kept_for)
            _remove(
                backends, volume.collection, with_objects=age >= kept_for, with_record=with_record
            )
    except (BenthoscopeError, OSError) as error:
        log.warning("A deleted volume is not freed yet", volume_id=volume.id, reason=str(error))


def purge_all(backends: Backends) -> None:
    """Purge the deleted volumes. One that is being restored has a `deleted_at` in the future."""
    with backends.db.reading() as session:
        volumes = session.scalars(select(t.Volume).where(t.Volume.deleted_at <= now())).all()
    for volume in volumes:
        purge(backends, volume)
    leftovers.free_due(backends)


def free_later(
    backends: Backends, objects: leftovers.Leftovers, may_be_written: bool = False
) -> None:
    """Free objects whose records are gone, as soon as no backup can need them.

    Those that a service may still write to are freed once more, after it has surely stopped.
    """
    kept_for = _kept_for(backends.settings)
    delays = [kept_for, max(kept_for, _LATE_WRITES)] if may_be_written else [kept_for]
    leftovers.note(backends, objects, delays)
    leftovers.free_due(backends)


def make_way(backends: Backends, collection: str, project_id: int) -> None:
    """Remove a deleted volume at once, because an archive is about to bring it back.

    In its own project, the restored volume takes over the objects that are kept for backups.
    The caller holds the lock on the volume's key.
    """
    with backends.db.reading() as session:
        own = select(t.Volume.id).filter_by(collection=collection, project_id=project_id)
        takes_over = bool(_kept_for(backends.settings) and session.scalar(own))
    _remove(backends, collection, with_objects=not takes_over, with_record=True)


def _kept_for(settings: Settings) -> timedelta:
    """Return how long a deleted volume's objects are kept for a backup that is under way.

    A laptop's data folder is copied while Benthoscope is stopped, so nothing is kept there.
    """
    if settings.keep_deleted_h is not None:
        return timedelta(hours=settings.keep_deleted_h)
    return _LONGEST_BACKUP if settings.database_url else timedelta()


def _remove(backends: Backends, collection: str, with_objects: bool, with_record: bool) -> None:
    """Remove what a volume holds, if it has been deleted. The caller holds the lock on its key."""
    deleted_volumes = select(t.Volume).where(t.Volume.deleted_at.is_not(None))
    with backends.db.writing() as session:
        volume = session.scalar(deleted_volumes.filter_by(collection=collection))
        if volume is None:
            return
        # This is repeated, since a task may have been queued just as the volume was deleted.
        active = t.Task.volume_id == volume.id, t.Task.state.in_(ACTIVE_STATES)
        for task in session.scalars(locking(select(t.Task).where(*active), t.Task)):
            change_state(task, TaskState.CANCELLED)
        tasks = session.scalars(select(t.Task).filter_by(volume_id=volume.id)).all()
        unfinished_models = {
            task.model_key for task in tasks if task.phase in (Phase.TRAIN, Phase.LEARN)
        }
        unfinished_models -= set(
            session.scalars(select(t.Model.key).where(t.Model.key.in_(unfinished_models)))
        )
    if with_objects:
        # Images that are read in place lie under no such prefix, and the store would refuse.
        of_tasks = [files.folder_of(task.name) for task in tasks if not task.job_id]
        for prefix in (volume.key, *unfinished_models, *of_tasks):
            backends.store.delete_under(prefix)
        backends.store.disown(collection)

    batch = select(t.Image.id).filter_by(volume_id=volume.id).limit(_IMAGES_AT_ONCE)
    deleted = True
    while deleted:  # in small transactions, so that other writers get their turn
        with backends.db.writing() as session:
            images = delete(t.Image).where(t.Image.id.in_(batch)).returning(t.Image.id)
            deleted = bool(session.scalars(images).all())
    if with_record:
        with backends.db.writing() as session:
            session.execute(delete(t.Volume).filter_by(id=volume.id))
