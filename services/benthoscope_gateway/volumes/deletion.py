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

# An upload or a service may still write for it, so it is swept again until this has passed.
_LATE_WRITES = timedelta(hours=2)
# A backup of a running server copies the records first. Their objects must still be there after it.
_LONGEST_BACKUP = timedelta(days=7)
_IMAGES_AT_ONCE = 200


def withdraw(session: Session, volume: t.Volume) -> None:
    """The models that were trained on it belong to the project, and stay."""
    jobs = select(t.Job.id).filter_by(volume_id=volume.id)
    lock(session, t.Volume, volume.id).deleted_at = now()
    session.execute(update(t.Model).where(t.Model.job_id.in_(jobs)).values(job_id=None))
    session.execute(
        update(t.Job).filter_by(source_volume_id=volume.id).values(source_volume_id=None)
    )


def sweep(backends: Backends, volume: t.Volume) -> None:
    """A failure is only logged, since the sweep is repeated until it succeeds."""
    age = max(now() - (volume.deleted_at or now()), timedelta())
    kept_for = _kept_for(backends.settings)
    try:
        with backends.db.exclusively(volume.key):
            for_good = age > max(_LATE_WRITES, kept_for)
            _free(backends, volume.collection, with_objects=age >= kept_for, for_good=for_good)
    except (BenthoscopeError, OSError) as error:
        log.warning("A deleted volume is not freed yet", volume_id=volume.id, reason=str(error))


def sweep_all(backends: Backends) -> None:
    """A volume that is being restored is hidden by a time in the future, and is left alone."""
    with backends.db.reading() as session:
        volumes = session.scalars(select(t.Volume).where(t.Volume.deleted_at <= now())).all()
    for volume in volumes:
        sweep(backends, volume)


def make_way(backends: Backends, collection: str, project_id: int) -> None:
    """For a deleted volume that comes back from an archive. The caller holds the lock on its key.

    In its own project it takes over the objects that are kept for backups.
    """
    with backends.db.reading() as session:
        own = select(t.Volume.id).filter_by(collection=collection, project_id=project_id)
        takes_over = bool(_kept_for(backends.settings) and session.scalar(own))
    _free(backends, collection, with_objects=not takes_over, for_good=True)


def _kept_for(settings: Settings) -> timedelta:
    """A laptop's data folder is copied while Benthoscope is stopped, so it keeps nothing."""
    if settings.keep_deleted_h is not None:
        return timedelta(hours=settings.keep_deleted_h)
    return _LONGEST_BACKUP if settings.database_url else timedelta()


def _free(backends: Backends, collection: str, with_objects: bool, for_good: bool) -> None:
    """Does nothing unless that volume has been withdrawn. The caller holds the lock on its key."""
    withdrawn = select(t.Volume).where(t.Volume.deleted_at.is_not(None))
    with backends.db.writing() as session:
        if (volume := session.scalar(withdrawn.filter_by(collection=collection))) is None:
            return
        # Again at each sweep, since one may have been queued just as the volume was withdrawn.
        active = t.Task.volume_id == volume.id, t.Task.state.in_(ACTIVE_STATES)
        for task in session.scalars(locking(select(t.Task).where(*active), t.Task)):
            change_state(task, TaskState.CANCELLED)
        tasks = session.scalars(select(t.Task).filter_by(volume_id=volume.id)).all()
        unfinished = {task.model_key for task in tasks if task.phase in (Phase.TRAIN, Phase.LEARN)}
        unfinished -= set(session.scalars(select(t.Model.key).where(t.Model.key.in_(unfinished))))
    if with_objects:
        # Images that are read in place lie under no such prefix, and the store would refuse.
        of_tasks = [files.folder_of(task.name) for task in tasks if not task.job_id]
        for prefix in (volume.key, *unfinished, *of_tasks):
            backends.store.delete_under(prefix)
        backends.store.disown(collection)

    some = select(t.Image.id).filter_by(volume_id=volume.id).limit(_IMAGES_AT_ONCE)
    deleted = True
    while deleted:  # in small transactions, so that other writers get their turn
        with backends.db.writing() as session:
            images = delete(t.Image).where(t.Image.id.in_(some)).returning(t.Image.id)
            deleted = bool(session.scalars(images).all())
    if for_good:
        with backends.db.writing() as session:
            session.execute(delete(t.Volume).filter_by(id=volume.id))
