"""Which images the authors of an import searched. Many formats name only images with animals."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import exchange as api
from benthoscope.api.exchange import Searched
from benthoscope.api.fields import Page
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.errors import ConflictError, NotFoundError
from benthoscope.formats.marks import ImageFacts, MarkedImages
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.http.access import Caller, require_person
from benthoscope_gateway.http.paging import Paging, page_by_id
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.cancellation import cancel
from benthoscope_gateway.tasks.kinds import Registry

_IMAGES_A_BATCH = 2000
OPEN_QUESTION = (
    "The server does not say which images were searched. There is no density until you say so, "
    "under Results or with `benthoscope volume searched`"
)


class Coverage(NamedTuple):
    is_listed: dict[int, bool]  # for each image of the volume or subfolder, by id
    searched: Searched | None  # what the file says of their search


def coverage_of(marked: MarkedImages, known: Mapping[str, ImageFacts]) -> Coverage | None:
    """Return which images a file is about. A file of metadata or labels alone has no coverage."""
    vouched = {name for name, facts in marked.images.items() if facts.is_reviewed}
    annotated = {mark.filename for mark in marked.marks}
    if not vouched and not annotated:
        return None
    # Many YOLO datasets have no file for an empty image. One that has no empty file may be such.
    may_omit_empty = marked.may_omit_empty and vouched <= annotated and len(vouched) < len(known)
    is_by_machines = bool(marked.marks) and all(mark.is_a_prediction for mark in marked.marks)
    says_so = vouched and not may_omit_empty and not is_by_machines
    listed = vouched or annotated
    images = {facts.id or 0: name in listed for name, facts in known.items()}
    return Coverage(images, Searched.LISTED if says_so else None)


def begin(session: Session, volume_id: int, source: Source, task_name: str) -> None:
    """Record an import as unfinished, or take over the record of an earlier try."""
    record = session.scalar(_unfinished(volume_id, source))
    if record is None:
        record = t.Import(
            volume_id=volume_id,
            name=source.title,
            source=source.unfinished_identity,
            is_finished=False,
        )
        session.add(record)
    else:
        session.execute(delete(t.ImportImage).filter_by(import_id=record.id))
    record.task_name, record.was_given_up = task_name, False


def finish(
    attempt: Attempt, volume_id: int, source: Source, coverage: Coverage, added: int
) -> t.Import | None:
    """Store which images an import covers, and mark it as finished.

    Importing the same again gives the earlier record, and so keeps its answer. An import
    that has `added` no annotation and says nothing of a search raises no question, and leaves none.
    """
    with attempt.backends.db.reading() as session:
        own = session.scalars(_unfinished(volume_id, source)).one()
        own_id, is_retry = own.id, _may_be_a_retry(session, own)
        same_id, outgrown_ids = _compare_with_earlier(session, volume_id, source, coverage)
    has_answer = source.searched or coverage.searched
    if not (added or has_answer or is_retry or same_id or outgrown_ids):
        with attempt.transaction() as (session, _):
            session.execute(delete(t.Import).filter_by(id=own_id))
        return None
    if same_id is None:
        for image_ids in batched(coverage.is_listed, _IMAGES_A_BATCH):
            rows = [
                {"import_id": own_id, "image_id": key, "is_listed": coverage.is_listed[key]}
                for key in image_ids
            ]
            with attempt.transaction() as (session, _):
                insert_missing(session, t.ImportImage, rows)
    with attempt.transaction() as (session, _):
        # One question is enough for a survey that has grown since it was last pulled.
        outgrown = t.Import.id.in_(outgrown_ids), t.Import.searched.is_(None)
        session.execute(delete(t.Import).where(*outgrown))
        if same_id:
            session.execute(delete(t.Import).filter_by(id=own_id))
        record = lock(session, t.Import, same_id or own_id)
        record.source, record.is_finished, record.task_name = source.identity, True, None
        record.was_given_up = False
        # A person's answer, now or to the same import before, goes above what the file says.
        record.searched = source.searched or record.searched or coverage.searched
    return record


def _may_be_a_retry(session: Session, record: t.Import) -> bool:
    """Return whether an earlier, unfinished import may have added this one's annotations."""
    task = _task_of(session, record)
    earlier = select(t.Import.id).filter_by(volume_id=record.volume_id, is_finished=False)
    if task:
        earlier = earlier.where(t.Import.created_at < task.created_at)
    return session.scalar(earlier.limit(1)) is not None


def _unfinished(volume_id: int, source: Source) -> Select[t.Import]:
    same = select(t.Import).filter_by(volume_id=volume_id, source=source.unfinished_identity)
    return same.order_by(t.Import.id).limit(1)


def _compare_with_earlier(
    session: Session, volume_id: int, source: Source, coverage: Coverage
) -> tuple[int | None, list[int]]:
    """Return the source's import that has this coverage, and the later ones that list no more."""
    earlier = select(t.Import.id).filter_by(volume_id=volume_id, source=source.identity)
    images = select(t.ImportImage.image_id, t.ImportImage.is_listed)
    outgrown_ids: list[int] = []
    for import_id in session.scalars(earlier.order_by(t.Import.id.desc())).all():
        rows = session.execute(images.filter_by(import_id=import_id))
        is_listed = {row.image_id: row.is_listed for row in rows}
        if is_listed == coverage.is_listed:
            return import_id, outgrown_ids
        if all(coverage.is_listed.get(key) for key in is_listed if is_listed[key]):
            outgrown_ids.append(import_id)
    return None, outgrown_ids


def require_may_answer(session: Session, caller: Caller, searched: Searched | None) -> None:
    if searched in (Searched.ALL, Searched.LISTED):
        require_person(session, caller, "say that images were searched")


def answer(
    session: Session, caller: Caller, volume: t.Volume, import_id: int, searched: Searched
) -> api.Import:
    record = _get(session, volume, import_id)
    require_may_answer(session, caller, searched)
    if not record.is_finished:
        raise ConflictError(f"The import of {record.name} is unfinished. Finish it first")
    record.searched = searched
    return _show(session, record)


def give_up(
    session: Session, caller: Caller, kinds: Registry, volume: t.Volume, import_id: int
) -> None:
    """Stop an import for good. What it has stored stays, and the notes say that it is a part."""
    record = _get(session, volume, import_id)
    if record.is_finished:
        raise ConflictError("Only an unfinished import can be given up")
    task = _task_of(session, record)
    if task and task.state in ACTIVE_STATES:
        cancel(session, caller, kinds.kind_of(task), task)
    record.was_given_up = True


def _get(session: Session, volume: t.Volume, import_id: int) -> t.Import:
    record = session.scalar(select(t.Import).filter_by(id=import_id, volume_id=volume.id))
    if record is None:
        raise NotFoundError(f"There is no import {import_id} in this volume")
    return record


def _task_of(session: Session, record: t.Import) -> t.Task | None:
    if record.task_name is None:
        return None
    project_id = session.get_one(t.Volume, record.volume_id).project_id
    return session.scalar(select(t.Task).filter_by(project_id=project_id, name=record.task_name))


def import_page(session: Session, volume: t.Volume, paging: Paging) -> Page[api.Import]:
    imports = select(t.Import).filter_by(volume_id=volume.id, was_given_up=False)
    return page_by_id(session, imports, paging, lambda record: _show(session, record))


def _show(session: Session, record: t.Import) -> api.Import:
    count = func.count(t.ImportImage.id)
    counts = select(count, count.filter(t.ImportImage.is_listed))
    images, listed = session.execute(counts.where(t.ImportImage.import_id == record.id)).one()
    task = _task_of(session, record)
    return api.Import(
        id=record.id,
        name=record.name,
        created_at=record.created_at,
        images=images,
        listed=listed,
        searched=record.searched,
        is_finished=record.is_finished,
        task_id=task.id if task else None,
    )
