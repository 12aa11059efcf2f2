"""The annotations that are starred as examples of their labels."""

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api.labels import MAX_EXAMPLES
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.http.access import visible


def examples_of(project_id: int) -> Select[t.Region]:
    """Return a query of the starred regions that are annotations now."""
    starred = t.Region.id.in_(select(t.Example.region_id))
    return visible(project_id, t.Region).where(starred, t.Region.status == Status.ACCEPTED)


def star(session: Session, project_id: int, region: t.Region) -> None:
    if region.status != Status.ACCEPTED or not region.label_ids:
        raise ConflictError("Only an annotation that has a label can be an example")
    others = examples_of(project_id).where(t.Region.id != region.id)
    for label_id in region.label_ids:
        alike = others.where(t.Region.labels.any(t.RegionLabel.label_id == label_id))
        if session.scalars(alike.with_only_columns(func.count(t.Region.id))).one() >= MAX_EXAMPLES:
            name = session.get_one(t.Label, label_id).name
            raise ConflictError(
                f"{name} has {MAX_EXAMPLES} examples already. Take a star away in the catalogue"
            )
    insert_missing(session, t.Example, [{"region_id": region.id}])


def unstar(session: Session, region: t.Region) -> None:
    session.execute(delete(t.Example).filter_by(region_id=region.id))
