"""Accepted regions, as counts and pages."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.review import Annotation, Author, Decision, LabelCount, Status, Tally
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.consensus import consensus
from benthoscope_gateway.usecases.labels import label_names
from benthoscope_gateway.usecases.paging import Paging, rows_by_id
from benthoscope_gateway.usecases.regions import current_shape, latest_detections
from benthoscope_gateway.usecases.verdicts import verdicts_by_region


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


class Accepted(NamedTuple):
    region: t.Region
    accepts: list[t.Verdict]
    score: float | None


def with_accepts(session: Session, regions: Sequence[t.Region]) -> list[Accepted]:
    verdicts = verdicts_by_region(session, [region.id for region in regions])
    scores = {score.region_id: score.value for score in latest_detections(session, regions)}
    page = []
    for region in regions:
        standing = consensus(verdicts[region.id]).standing
        accepts = [verdict for verdict in standing if verdict.decision == Decision.ACCEPT]
        page.append(Accepted(region, accepts, scores.get(region.id)))
    return page


def annotation_page(session: Session, volume: t.Volume, paging: Paging) -> Page[Annotation]:
    accepted = select(t.Region).filter_by(status=Status.ACCEPTED).join(t.Image)
    regions, cursor = rows_by_id(session, accepted.filter_by(volume_id=volume.id), paging)
    names = label_names(session, volume.project_id)
    items = [
        Annotation(
            region_id=region.id,
            image_id=region.image_id,
            filename=region.image.filename,
            x=region.x,
            y=region.y,
            r=region.r,
            shape=current_shape(region)[0],
            outline=current_shape(region)[1],
            labels=[names[label_id] for label_id in region.label_ids],
            score=score,
            authors=[Author.model_validate(verdict.agent) for verdict in accepts],
        )
        for region, accepts, score in with_accepts(session, regions)
    ]
    return Page(items=items, next_cursor=cursor)
