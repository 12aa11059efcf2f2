"""A detector gives its own circle to a region that nobody has seen. A merge brings that along.

In a continuous review, so it does to an annotation that nobody has fitted.
"""

from collections.abc import Callable, Collection, Mapping

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.archives.layout import Row
from benthoscope_gateway.db import tables as t

_COLUMNS = (
    *("shape", "points", "outline", "outline_source"),
    *("patch_key", "patch_offset", "patch_length", "patch_side"),
)


def refitted_there(source: Session, session: Session, matches: Mapping[int, int]) -> dict[int, Row]:
    """Return the archive's regions, by our ids, that were found again there and may follow."""
    ours = _regions(session, matches.values(), _may_be_refitted())
    return {
        matches[key]: theirs
        for key, theirs in _regions(source, matches).items()
        if (own := ours.get(matches[key]))
        and theirs["points"] != own["points"]
        and own["status"] in (Status.UNREVIEWED, theirs["status"])
        and theirs["detections"] > own["detections"]
    }


def take_shapes(
    session: Session, regions: Mapping[int, Row], key_for: Callable[[str], str]
) -> None:
    """Give our regions the archive's shapes and patches. Their images must be locked."""
    for own_id, theirs in regions.items():
        values = {name: theirs[name] for name in _COLUMNS}
        values |= dict(zip("xyr", theirs["points"], strict=True))
        values["patch_key"] = theirs["patch_key"] and key_for(theirs["patch_key"])
        session.execute(
            update(t.Region).filter_by(id=own_id).where(_may_be_refitted()).values(values)
        )
    record_changes(session, regions)
    images = select(t.Region.image_id).where(t.Region.id.in_(regions)).distinct()
    mark_on_annotation(session, session.scalars(images).all())


def _may_be_refitted() -> ColumnElement[bool]:
    shown = select(t.View.id).where(t.View.region_id == t.Region.id).exists()
    is_unseen = (t.Region.status == Status.UNREVIEWED) & ~t.Region.refined & ~shown
    return is_unseen | ((t.Region.status == Status.ACCEPTED) & t.Region.is_unfitted)


def _regions(
    session: Session, ids: Collection[int], *conditions: ColumnElement[bool]
) -> dict[int, Row]:
    detections = select(func.count()).where(t.Detection.region_id == t.Region.id).scalar_subquery()
    columns = (t.Region.__table__.columns[name] for name in _COLUMNS)
    query = select(t.Region.id, t.Region.status, detections.label("detections"), *columns)
    found = session.execute(query.where(t.Region.id.in_(list(ids)), *conditions))
    return {row["id"]: dict(row) for row in found.mappings()}
