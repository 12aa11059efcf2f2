"""A volume's images with their numbers of annotations, by numbered page."""

import math
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from benthoscope.api.overview import GalleryImage, GalleryOrder, GalleryPage
from benthoscope.api.review import Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.overview.cards import annotations_on


@dataclass(frozen=True)
class Choice:
    """Which of a volume's images a gallery shows, and in what order."""

    volume_id: int
    order: GalleryOrder
    name: str | None
    annotated: bool | None


def gallery_page(
    session: Session, choice: Choice, page: int, size: int, around_id: int | None
) -> GalleryPage:
    """Return a page, or the one that holds the image `around_id` if that is among the choice."""
    annotations = select(t.Region.id).filter_by(image_id=t.Image.id, status=Status.ACCEPTED)
    ids = select(t.Image.id).filter_by(volume_id=choice.volume_id)
    if choice.name:
        ids = ids.where(t.Image.filename.icontains(choice.name, autoescape=True))
    if choice.annotated is not None:
        ids = ids.where(annotations.exists() if choice.annotated else ~annotations.exists())
    total = session.scalars(ids.with_only_columns(func.count(t.Image.id))).one()

    order: list[ColumnElement[Any]] = [t.Image.filename.asc()]
    if choice.order == GalleryOrder.MOST_ANNOTATIONS:
        count = annotations.with_only_columns(func.count(t.Region.id)).scalar_subquery()
        order.insert(0, count.desc())
    if around_id:
        ranks = ids.add_columns(func.row_number().over(order_by=order).label("rank")).subquery()
        if rank := session.scalar(select(ranks.c.rank).where(ranks.c.id == around_id)):
            page = math.ceil(rank / size)
    page = max(min(page, math.ceil(total / size)), 1)

    shown = ids.add_columns(t.Image.filename, t.Image.unusable).order_by(*order)
    rows = session.execute(shown.offset((page - 1) * size).limit(size)).all()
    counts = annotations_on(session, [row.id for row in rows])
    items = [GalleryImage(**row._asdict(), annotation_count=counts.get(row.id, 0)) for row in rows]
    return GalleryPage(items=items, page=page, total=total)
