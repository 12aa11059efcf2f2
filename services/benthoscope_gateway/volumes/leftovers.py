"""Frees the stored objects of deleted jobs, images and projects.

Their records are gone at once, so a note in the store says what to free, and when. Whatever the
records name by then is spared: an annotation's patch, say, or an image that was added again.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import BenthoscopeError, NotFoundError
from benthoscope.operations.logs import log
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.tasks import files

_NOTES = "leftovers"


class Leftovers(BaseModel):
    # Single objects and folders of one volume that stays, and that volume's collection.
    collection: str | None = None
    keys: list[str] = []
    folders: list[str] = []
    # Whole volumes by their collections, models by their keys, and tasks' files by their names.
    collections: list[str] = []
    model_keys: list[str] = []
    task_names: list[str] = []


def note(backends: Backends, leftovers: Leftovers, delays: Iterable[timedelta]) -> None:
    """Have the objects freed after each of these delays."""
    for delay in set(delays):
        due = int((now() + delay).timestamp())
        key = f"{_NOTES}/{due}-{unique_name()}.json"
        backends.store.put(key, leftovers.model_dump_json().encode())


def free_due(backends: Backends) -> None:
    """Free the objects whose time has come. A failure is only logged, as this is repeated."""
    try:
        for key in list(backends.store.keys_under(_NOTES)):
            due = key.removeprefix(f"{_NOTES}/").partition("-")[0]
            if due.isdigit() and int(due) <= now().timestamp():
                # Another gateway may have been quicker.
                with suppress(NotFoundError):
                    if _free(backends, Leftovers.model_validate_json(backends.store.get(key))):
                        backends.store.delete(key)
    except (BenthoscopeError, OSError) as error:
        log.warning("Deleted objects are not freed yet", reason=str(error))


def _free(backends: Backends, leftovers: Leftovers) -> bool:
    """Return False if it has to wait."""
    store = backends.store
    with backends.db.reading() as session:
        # A restore brings objects before it brings the records that name them.
        restores = (
            select(t.Task.id).filter_by(kind="restore").where(t.Task.state.in_(ACTIVE_STATES))
        )
        if session.scalar(restores.limit(1)):
            return False
        used = _used_in(session, leftovers.collection) if leftovers.collection else set()
        collections = {*leftovers.collections} - {*session.scalars(select(t.Volume.collection))}
        model_keys = {*leftovers.model_keys} - {*session.scalars(select(t.Model.key))}
    in_folders = [key for each in {*leftovers.folders} - used for key in store.keys_under(each)]
    for key in {*leftovers.keys, *in_folders} - used:
        store.delete(key)
    for collection in collections:
        store.delete_under(t.Volume(collection=collection).key)
        store.disown(collection)
    for prefix in (*model_keys, *map(files.folder_of, leftovers.task_names)):
        store.delete_under(prefix)
    return True


def _used_in(session: Session, collection: str) -> set[str | None]:
    """Return the keys and the folders that a volume's records name."""
    volume = session.scalar(select(t.Volume).filter_by(collection=collection))
    if volume is None:
        return set()
    own = t.Image.volume_id == volume.id
    used: set[str | None] = set()
    for key, sha256 in session.execute(select(t.Image.key, t.Image.sha256).where(own)):
        used.update((key, volume.tiles_key(sha256)))
    for column in (t.Region.patch_key, t.TaskImage.novelty_key):
        used.update(session.scalars(select(column).join(t.Image).where(own).distinct()))
    used.update(task.key for task in session.scalars(select(t.Task).filter_by(volume_id=volume.id)))
    return used
