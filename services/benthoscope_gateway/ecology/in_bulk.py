"""Counts of the annotations that a detector accepted in bulk, some of which may be no animals."""

from collections import Counter, defaultdict
from itertools import groupby

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Decision, Origin, Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.label_rows import Key, LabelRows
from benthoscope_gateway.volumes.zones import in_a_zone

ByImage = defaultdict[int, Counter[Key]]


def in_bulk_at_start(session: Session, audit: t.Audit, rows: LabelRows) -> ByImage:
    """Count those that had been accepted when the audit began, answered since or not."""
    verdict, later = t.Verdict, aliased(t.Verdict)
    was_taken_back = exists().where(
        later.region_id == verdict.region_id,
        later.agent_id == verdict.agent_id,
        later.id > verdict.id,
        later.created_at <= audit.created_at,
    )
    checks = select(t.BulkCheck.name).filter_by(volume_id=audit.volume_id)
    counts = ByImage(Counter)
    if session.scalar(checks.limit(1)):
        accepts = (
            select(t.Region.image_id, verdict.label_ids)
            .join_from(verdict, t.Region)
            .where(verdict.volume_id == audit.volume_id, verdict.created_at <= audit.created_at)
            .where(verdict.origin == Origin.BULK, verdict.decision == Decision.ACCEPT)
        )
        for image_id, label_ids in session.execute(accepts.where(~was_taken_back, ~in_a_zone())):
            counts[image_id].update(rows.keys_of(tuple(label_ids)))
    return counts


def in_bulk_now(session: Session, volume_id: int, rows: LabelRows) -> ByImage:
    region = t.Region
    labelled = (
        select(region.id, region.image_id, t.RegionLabel.label_id)
        .join_from(region, t.Image)
        .outerjoin(t.RegionLabel)
        .where(t.Image.volume_id == volume_id, region.status == Status.ACCEPTED, region.is_bulk)
        .where(~in_a_zone())
    )
    counts = ByImage(Counter)
    found = session.execute(labelled.order_by(region.id))
    for (_, image_id), own in groupby(found, lambda row: row[:2]):
        counts[image_id].update(rows.keys_of(tuple(row.label_id for row in own if row.label_id)))
    return counts
