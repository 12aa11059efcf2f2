"""Which images the authors of an import searched. Many formats name only images with animals."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import exchange as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Searched
from benthoscope.api.fields import Page
from benthoscope.errors import NotFoundError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, require_person
from benthoscope_gateway.http.paging import Paging, page_by_id

OPEN_QUESTION = (
    "The server does not say which images were searched. There is no density until you say so, "
    "on the Numbers page or with `benthoscope volume searched`"
)


def coverage_of(
    marked: MarkedImages, known: Mapping[str, ImageFacts]
) -> tuple[dict[int, bool], Searched | None] | None:
    """Return whether a file lists each known image, by id, and what it says of their search.

    A file of metadata or labels alone has no coverage.
    """
    vouched = {name for name, facts in marked.images.items() if facts.is_reviewed}
    annotated = {mark.filename for mark in marked.marks}
    if not vouched and not annotated:
        return None
    # Many YOLO datasets have no file for an empty image. One that has no empty file may be such.
    may_omit_empty = marked.may_omit_empty and vouched <= annotated and len(vouched) < len(known)
    is_by_machines = bool(marked.marks) and all(map(_is_a_prediction, marked.marks))
    says_so = vouched and not may_omit_empty and not is_by_machines
    listed = vouched or annotated
    images = {facts.id or 0: name in listed for name, facts in known.items()}
    return images, Searched.LISTED if says_so else None


def _is_a_prediction(mark: Mark) -> bool:
    # Some tools give every drawn box a score of 0 or 1.
    is_scored = not mark.author and 0 < (mark.score or 0) < 1
    return is_scored or mark.author_kind == AgentKind.MODEL


def record_import(
    session: Session, volume_id: int, name: str, source: str, images: Mapping[int, bool]
) -> t.Import:
    """Importing the same again gives the earlier record, and so keeps its answer."""
    lock(session, t.Volume, volume_id)
    same_source = select(t.Import).filter_by(volume_id=volume_id, source=source)
    for earlier in session.scalars(same_source.order_by(t.Import.id.desc())).all():
        rows = select(t.ImportImage.image_id, t.ImportImage.is_listed)
        had = {row[0]: row[1] for row in session.execute(rows.filter_by(import_id=earlier.id))}
        if had == images:
            return earlier
        # One question is enough for a survey that has grown since it was last pulled.
        if earlier.searched is None and all(images.get(key) for key in had if had[key]):
            session.execute(delete(t.Import).filter_by(id=earlier.id))
    record = t.Import(volume_id=volume_id, name=name, source=source)
    session.add(record)
    session.flush()
    entries = [
        {"import_id": record.id, "image_id": image_id, "is_listed": is_listed}
        for image_id, is_listed in images.items()
    ]
    insert_rows(session, t.ImportImage, entries)
    return record


def require_may_answer(session: Session, caller: Caller, searched: Searched | None) -> None:
    if searched in (Searched.ALL, Searched.LISTED):
        require_person(session, caller, "say that images were searched")


def answer(
    session: Session, caller: Caller, volume: t.Volume, import_id: int, searched: Searched
) -> api.Import:
    record = session.scalar(select(t.Import).filter_by(id=import_id, volume_id=volume.id))
    if record is None:
        raise NotFoundError(f"There is no import {import_id} in this volume")
    require_may_answer(session, caller, searched)
    record.searched = searched
    return _show(session, record)


def import_page(session: Session, volume: t.Volume, paging: Paging) -> Page[api.Import]:
    imports = select(t.Import).filter_by(volume_id=volume.id)
    return page_by_id(session, imports, paging, lambda record: _show(session, record))


def _show(session: Session, record: t.Import) -> api.Import:
    count = func.count(t.ImportImage.id)
    counts = select(count, count.filter(t.ImportImage.is_listed))
    images, listed = session.execute(counts.where(t.ImportImage.import_id == record.id)).one()
    return api.Import(
        id=record.id,
        name=record.name,
        created_at=record.created_at,
        images=images,
        listed=listed,
        searched=record.searched,
    )
