"""What a merge does around each batch: it takes the locks, and settles what the rows bear on."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.sample_points import settle_points
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.archives.rules import rule_for
from benthoscope_gateway.cover.points.names import name_apart
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.labels.tree import lock_tree


def lock_rows(session: Session, project_id: int, table: type[Base], rows: Sequence[Row]) -> None:
    """Take the locks that anyone takes who writes such rows."""
    if rule_for(table).sets_status:
        lock_regions(session, project_id, _regions_in(table, rows))
    elif table is t.Region:
        lock_all(session, t.Image, {row["image_id"] for row in rows})
    elif t.Triage in layout.references(table).values():
        lock_all(session, t.Triage, {row["triage_id"] for row in rows})
    elif table in (t.SamplePoint, t.PointAnswer):
        lock_tree(session, project_id)
        lock_all(session, t.CoverSurvey, {row["survey_id"] for row in rows})


def lock_regions(session: Session, project_id: int, region_ids: Collection[int]) -> Taxonomy:
    """Take the locks that a verdict on these regions takes, and return the label tree."""
    taxonomy = lock_tree(session, project_id)
    images = select(t.Region.image_id).where(t.Region.id.in_(region_ids))
    lock_all(session, t.Image, session.scalars(images))
    return taxonomy


def settle_rows(
    session: Session, project_id: int, volume_id: int, table: type[Base], rows: Sequence[Row]
) -> None:
    """Bring up to date what follows from rows that have just been written or deleted."""
    if rows and rule_for(table).sets_status:
        taxonomy = lock_tree(session, project_id)
        session.expire_all()  # Rows were written past the session's objects.
        settle(session, _regions_in(table, rows), taxonomy)
    if table is t.CoverSurvey:
        session.expire_all()
        name_apart(session, volume_id)
    if table is t.PointAnswer:
        settle_points(session, {row["point_id"] for row in rows}, lock_tree(session, project_id))


def _regions_in(table: type[Base], rows: Sequence[Row]) -> set[int]:
    columns = [name for name, parent in layout.references(table).items() if parent is t.Region]
    return {row[name] for row in rows for name in columns}
