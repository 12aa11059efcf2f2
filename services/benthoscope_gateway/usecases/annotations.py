"""Accepted regions, as counts, pages and files."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Literal

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import Page
from benthoscope.api.review import Annotation, Author, Decision, LabelCount, Status, Tally
from benthoscope.formats import circle_csv, coco
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.usecases.consensus import consensus
from benthoscope_gateway.usecases.images import image_page
from benthoscope_gateway.usecases.labels import label_names
from benthoscope_gateway.usecases.paging import Paging, every_item, rows_by_id
from benthoscope_gateway.usecases.regions import current_outline, latest_detections
from benthoscope_gateway.usecases.verdicts import verdicts_by_region

_PIECES_PER_CHUNK = 500


def count_accepted(session: Session, volume_id: int, since: datetime | None = None) -> int:
    """With `since`, those that nobody had accepted before then."""
    count = select(func.count(t.Region.id)).filter_by(status=Status.ACCEPTED).join(t.Image)
    if since:
        accepts = select(t.Verdict.id).filter_by(region_id=t.Region.id, decision=Decision.ACCEPT)
        count = count.where(~accepts.where(t.Verdict.created_at < since).exists())
    return session.scalars(count.where(t.Image.volume_id == volume_id)).one()


def tally(session: Session, volume_id: int) -> Tally:
    regions = (
        select(func.count())
        .select_from(t.Region)
        .join(t.Image)
        .where(t.Image.volume_id == volume_id)
    )
    accepted = regions.where(t.Region.status == Status.ACCEPTED)

    def count(query: Select[int]) -> int:
        return session.scalars(query).one()

    labelled = accepted.outerjoin(t.RegionLabel).add_columns(t.RegionLabel.label_id)
    by_label = labelled.group_by(t.RegionLabel.label_id).order_by(func.count().desc())
    return Tally(
        accepted=count_accepted(session, volume_id),
        unrefined=count(accepted.where(~t.Region.refined)),
        unsure=count(regions.where(t.Region.status == Status.UNSURE)),
        disputed=count(regions.where(t.Region.status == Status.DISPUTED)),
        labels=[
            LabelCount(label_id=label_id, count=n) for n, label_id in session.execute(by_label)
        ],
    )


def annotation_page(session: Session, volume: t.Volume, paging: Paging) -> Page[Annotation]:
    accepted = (
        select(t.Region)
        .filter_by(status=Status.ACCEPTED)
        .join(t.Image)
        .filter_by(volume_id=volume.id)
    )
    regions, cursor = rows_by_id(session, accepted, paging)
    ids = [region.id for region in regions]
    verdicts, names = verdicts_by_region(session, ids), label_names(session, volume.project_id)
    scores = {score.region_id: score.value for score in latest_detections(session, regions)}
    items = [
        Annotation(
            region_id=region.id,
            image_id=region.image_id,
            filename=region.image.filename,
            x=region.x,
            y=region.y,
            r=region.r,
            outline=current_outline(region),
            labels=[names[label_id] for label_id in region.label_ids],
            score=scores.get(region.id),
            authors=[
                Author.model_validate(verdict.agent)
                for verdict in consensus(verdicts[region.id]).standing
                if verdict.decision == Decision.ACCEPT
            ],
        )
        for region in regions
    ]
    return Page(items=items, next_cursor=cursor)


def export(db: Database, volume: t.Volume, file_format: Literal["csv", "coco"]) -> Iterator[str]:
    """The file in chunks. Each page is its own transaction, so a slow download holds nothing."""

    def annotations(paging: Paging) -> Page[Annotation]:
        with db.reading() as session:
            return annotation_page(session, volume, paging)

    def images(paging: Paging) -> Page[Image]:
        with db.reading() as session:
            return image_page(session, volume, paging)

    if file_format == "coco":
        pieces = coco.write(every_item(images), every_item(annotations))
    else:
        pieces = circle_csv.table_lines(_csv_rows(every_item(annotations)))
    while chunk := "".join(islice(pieces, _PIECES_PER_CHUNK)):
        yield chunk


def _csv_rows(annotations: Iterable[Annotation]) -> Iterator[tuple[circle_csv.Cell, ...]]:
    yield (*circle_csv.COLUMNS, "region_id", "author", "author_kind")
    for a in annotations:
        circle = (round(value, 2) for value in (a.x, a.y, a.r))
        place = (a.filename, *circle, a.score and round(a.score, 4))
        authors = "; ".join(author.name for author in a.authors)
        kinds = "; ".join(author.kind for author in a.authors)
        for label in a.labels or [""]:
            yield (*place, label, a.region_id, authors, kinds)
