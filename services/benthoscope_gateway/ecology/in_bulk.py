"""Counts of the annotations that a detector accepted in bulk, some of which may be no animals."""

from collections import Counter, defaultdict

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Decision, Origin
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import VolumeCounts
from benthoscope_gateway.ecology.label_rows import Key
from benthoscope_gateway.volumes.zones import in_a_zone

ByImage = defaultdict[int, Counter[Key]]


def in_bulk_at_start(session: Session, audit: t.Audit, volume: VolumeCounts) -> ByImage:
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
            select(t.Region.id, t.Region.image_id, verdict.label_ids)
            .join_from(verdict, t.Region)
            .where(verdict.volume_id == audit.volume_id, verdict.created_at <= audit.created_at)
            .where(verdict.origin == Origin.BULK, verdict.decision == Decision.ACCEPT)
        )
        animals = {
            sighting.region_id: (animal.image_id, animal.region_id)
            for animal in volume.census.animals
            for sighting in animal.sightings
        }
        # A check accepts each sighting of a track, and the animal counts once.
        labels = {
            animals.get(row.id, (row.image_id, row.id)): tuple(row.label_ids)
            for row in session.execute(accepts.where(~was_taken_back, ~in_a_zone()))
        }
        for (image_id, _), label_ids in labels.items():
            counts[image_id].update(volume.rows.keys_of(label_ids))
    return counts


def in_bulk_now(volume: VolumeCounts) -> ByImage:
    counts = ByImage(Counter)
    for animal in volume.census.animals:
        if animal.is_bulk:
            counts[animal.image_id].update(volume.rows.keys_of(animal.label_ids))
    return counts
