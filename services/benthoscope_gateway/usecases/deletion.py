"""Deleting a volume. It is gone for its users at once; its rows and objects follow."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope.errors import BenthoscopeError
from benthoscope.operations.logs import log
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.locks import lock

# An upload or a service may still write for it, so it is swept again until this has passed.
_LATE_WRITES = timedelta(hours=2)
_IMAGES_AT_ONCE = 200


def withdraw(session: Session, volume: t.Volume) -> None:
    """The models that were trained on it belong to the project, and stay."""
    jobs = select(t.Job.id).filter_by(volume_id=volume.id)
    lock(session, t.Volume, volume.id).deleted_at = now()
    session.execute(update(t.Model).where(t.Model.job_id.in_(jobs)).values(job_id=None))
    session.execute(
        update(t.Job).filter_by(source_volume_id=volume.id).values(source_volume_id=None)
    )


def sweep(using: Backends, volume: t.Volume) -> None:
    """A failure is only logged, since the sweep is repeated until it succeeds."""
    is_settled = volume.deleted_at is not None and now() > volume.deleted_at + _LATE_WRITES
    try:
        with using.db.exclusively(volume.key):
            free(using, volume.collection, for_good=is_settled)
    except (BenthoscopeError, OSError) as error:
        log.warning("A deleted volume is not freed yet", volume_id=volume.id, reason=str(error))


def sweep_all(using: Backends) -> None:
    with using.db.reading() as session:
        volumes = session.scalars(select(t.Volume).where(t.Volume.deleted_at.is_not(None))).all()
    for volume in volumes:
        sweep(using, volume)


def free(using: Backends, collection: str, for_good: bool) -> None:
    """Does nothing unless that volume has been withdrawn. The caller holds the lock on its key."""
    withdrawn = select(t.Volume).where(t.Volume.deleted_at.is_not(None))
    with using.db.writing() as session:
        if (volume := session.scalar(withdrawn.filter_by(collection=collection))) is None:
            return
        # Again at each sweep, since one may have been queued just as the volume was withdrawn.
        active = t.Task.volume_id == volume.id, t.Task.state.in_(ACTIVE_STATES)
        session.execute(update(t.Task).where(*active).values(state=TaskState.CANCELLED))
        tasks = session.scalars(select(t.Task).filter_by(volume_id=volume.id))
        unfinished = {task.model_key for task in tasks if task.phase in (Phase.TRAIN, Phase.LEARN)}
        unfinished -= set(session.scalars(select(t.Model.key).where(t.Model.key.in_(unfinished))))
    # Images that are read in place lie under no such prefix, and the store would refuse.
    for prefix in (volume.key, *unfinished):
        using.store.delete_under(prefix)
    using.store.disown(collection)

    some = select(t.Image.id).filter_by(volume_id=volume.id).limit(_IMAGES_AT_ONCE)
    deleted = True
    while deleted:  # in small transactions, so that other writers get their turn
        with using.db.writing() as session:
            images = delete(t.Image).where(t.Image.id.in_(some)).returning(t.Image.id)
            deleted = bool(session.scalars(images).all())
    if for_good:
        with using.db.writing() as session:
            session.execute(delete(t.Volume).filter_by(id=volume.id))
