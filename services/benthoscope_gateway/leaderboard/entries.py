"""Adding and removing the entries of a leaderboard, and what they have found."""

import itertools
from collections.abc import Mapping, Sequence

from sqlalchemy import Select, delete, exists, select
from sqlalchemy.orm import Session

from benthoscope.api.leaderboard import EntryKind
from benthoscope.errors import NotFoundError
from benthoscope.evaluation.judging import Find
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock

_LIKELIER_THAN_NOT = 0.5


def entries_of(test_set_id: int) -> Select[t.Entry]:
    return select(t.Entry).filter_by(test_set_id=test_set_id, is_finished=True).order_by(t.Entry.id)


def get_entry(session: Session, test_set: t.TestSet, entry_id: int) -> t.Entry:
    entry = session.scalar(entries_of(test_set.id).filter_by(id=entry_id))
    if entry is None:
        raise NotFoundError(f"The leaderboard of {test_set.name} has no entry {entry_id}")
    return entry


def entry_for(model: t.Model) -> t.Entry:
    """Return a new entry for one of the project's models."""
    origin = f"{model.id}, from {model.manifest['provenance']['volume']}"
    if model.kind == t.ModelKind.DETECTOR:
        name, kind, threshold = f"Model {origin}", EntryKind.DETECTOR, model.manifest["min_score"]
    else:
        manifest = ClassifierManifest.model_validate(model.manifest)
        is_of_images = manifest.embedder == Embedder.IMAGES
        name = f"Classifier {origin}"
        kind = EntryKind.IMAGE_CLASSIFIER if is_of_images else EntryKind.CLASSIFIER
        threshold = _LIKELIER_THAN_NOT if manifest.is_multiple else None
    return t.Entry(model_id=model.id, name=name, kind=kind, threshold=threshold)


def begin(session: Session, task: t.Task, test_set_id: int, entry: t.Entry) -> t.Entry:
    """Add an entry that stays hidden until `finish`, unless the task has added one already."""
    if session.get(t.TestSet, test_set_id) is None:
        raise NotFoundError("The test set has been deleted")
    of_the_set = select(t.Entry).filter_by(test_set_id=test_set_id)
    if earlier := session.scalar(of_the_set.filter_by(key=task.name)):
        return earlier
    is_abandoned = ~t.Entry.is_finished & ~exists().where(t.Task.name == t.Entry.key)
    session.execute(delete(t.Entry).filter_by(test_set_id=test_set_id).where(is_abandoned))
    entry.test_set_id, entry.key = test_set_id, task.name
    session.add(entry)
    session.flush()
    return entry


def entry_of(session: Session, task: t.Task) -> t.Entry:
    of_the_volume = select(t.Entry).join(t.TestSet).filter_by(volume_id=task.volume_id)
    entry = session.scalar(of_the_volume.where(t.Entry.key == task.name))
    if entry is None:
        raise NotFoundError("The test set has been deleted")
    return entry


def store_finds(
    session: Session,
    entry: t.Entry,
    finds: Mapping[int, Sequence[Find]],
    seconds: Mapping[int, float] | None = None,
) -> None:
    """Store what was found on each of these images, by their ids. A repeat changes nothing."""
    rows = [
        {
            "entry_id": entry.id,
            "image_id": image_id,
            "findings": [find.to_json() for find in own],
            "seconds": seconds[image_id] if seconds else None,
        }
        for image_id, own in finds.items()
    ]
    insert_missing(session, t.EntryImage, rows)


def finish(session: Session, entry: t.Entry, notes: list[str]) -> None:
    """Show the entry. One of the project's models has one entry, which is its latest.

    A name that is taken gets a number.
    """
    lock(session, t.TestSet, entry.test_set_id)
    if entry.model_id:
        earlier = delete(t.Entry).filter_by(test_set_id=entry.test_set_id, is_finished=True)
        session.execute(earlier.filter_by(model_id=entry.model_id))
    others = entries_of(entry.test_set_id).with_only_columns(t.Entry.name)
    taken = {name.casefold() for name in session.scalars(others.where(t.Entry.id != entry.id))}
    names = itertools.chain([entry.name], (f"{entry.name} ({n})" for n in itertools.count(2)))
    entry.name = next(name for name in names if name.casefold() not in taken)
    entry.is_finished, entry.notes = True, notes


def finds_of(session: Session, entry: t.Entry) -> dict[int, list[Find]]:
    """Return the finds by image id. An image that could not be read is missing."""
    rows = select(t.EntryImage.image_id, t.EntryImage.findings).filter_by(entry_id=entry.id)
    return {key: [*map(Find.from_json, stored)] for key, stored in session.execute(rows)}
