"""Pages of points to label. Only those of the sample extend it; the others teach or check."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api.cover import PageKind, PointPageRequest
from benthoscope.api.naming import Choice
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.labels.tree import require_label

_LEASE = timedelta(minutes=10)


class Batches(NamedTuple):
    """The points of the sample that an annotator holds, each list in the random order."""

    begun: list[int]  # what is left of her earlier batch
    fresh: list[int]


def lease_sample(
    session: Session, survey: t.CoverSurvey, agent_id: int, request: PointPageRequest
) -> Batches:
    """Reserve the lowest unanswered ranks that no colleague has. The survey is locked."""
    point, lease = t.SamplePoint, t.PointLease
    leases = delete(lease).filter_by(survey_id=survey.id)
    session.execute(leases.where(lease.expires_at < now()))
    leased = select(lease.point_id).filter_by(survey_id=survey.id)
    waiting = _ids(selection.unanswered(survey), request).order_by(point.rank)
    begun: list[int] = []
    if request.sort_among > request.limit:
        hers = {*session.scalars(leased.filter_by(agent_id=agent_id))} - {*request.holding}
        begun = _still_waiting(session, hers)
    fresh: list[int] = []
    if len(begun) < request.limit:
        theirs = leased.where(lease.agent_id != agent_id)
        free = waiting.where(point.id.not_in(theirs), ~among(point.id, begun))
        fresh = [*session.scalars(free.limit(max(request.limit, request.sort_among)))]
    # She keeps what she holds, since its answers may be under way, but only until that expires.
    session.execute(
        leases.filter_by(agent_id=agent_id).where(~among(lease.point_id, request.holding))
    )
    rows = [{"point_id": key} for key in (*begun, *fresh)]
    until = now() + _LEASE
    insert_rows(session, lease, rows, survey_id=survey.id, agent_id=agent_id, expires_at=until)
    return Batches(begun, fresh)


def _still_waiting(session: Session, point_ids: set[int]) -> list[int]:
    """Naming their survey would make the database go through all of its unanswered points."""
    point = t.SamplePoint
    named = select(point.id).join(t.Image).where(among(point.id, point_ids))
    waiting = named.where(point.label_id.is_(None), ~selection.is_set_aside())
    return [*session.scalars(waiting.order_by(point.rank))]


def held_by_others(session: Session, survey: t.CoverSurvey, agent_id: int) -> int:
    lease = t.PointLease
    theirs = select(func.count(lease.id)).join(t.SamplePoint, t.SamplePoint.id == lease.point_id)
    current = lease.survey_id == survey.id, lease.agent_id != agent_id, lease.expires_at >= now()
    return session.scalars(theirs.where(*current, t.SamplePoint.label_id.is_(None))).one()


def sample_page(
    batches: Batches, request: PointPageRequest, suggestions: Mapping[int, list[Choice]]
) -> list[int]:
    """Return the page's points. A batch is finished first, or its gaps would end the sample."""

    def by_suggestion(point_id: int) -> tuple[bool, int, float]:
        best = suggestions.get(point_id)
        return (False, best[0].label_id, -best[0].confidence) if best else (True, 0, 0)

    def ordered(point_ids: Sequence[int]) -> list[int]:
        return sorted(point_ids, key=by_suggestion) if request.sort_among else [*point_ids]

    return ordered([*ordered(batches.begun), *ordered(batches.fresh)][: request.limit])


def chosen_page(
    session: Session, survey: t.CoverSurvey, request: PointPageRequest, taxonomy: Taxonomy
) -> list[int]:
    """Return the points of a page that is not of the sample."""
    point, meant = t.SamplePoint, None
    if request.label_id:
        label_id = require_label(taxonomy, request.label_id)
        meant = [key for key in taxonomy.nodes if taxonomy.covers(label_id, key)]
    usable = selection.points_of(survey).where(~selection.is_set_aside())
    predicted = selection.unanswered(survey).where(point.predicted_label_id.is_not(None))
    if request.kind == PageKind.DOUBTFUL:
        points = predicted.order_by(point.confidence)
    elif request.kind == PageKind.SUGGESTED:
        points = predicted.where(among(point.predicted_label_id, meant or ()))
        points = points.order_by(point.confidence.desc())
    elif request.kind == PageKind.DISPUTED:
        points = usable.where(point.label_id.is_not(None), point.is_disputed)
    else:
        answered = select(func.max(t.PointAnswer.id)).where(t.PointAnswer.point_id == point.id)
        points = usable.where(among(point.label_id, meant or taxonomy.nodes))
        points = points.order_by(answered.scalar_subquery().desc())
    return [*session.scalars(_ids(points, request).order_by(point.id).limit(request.limit))]


def _ids(points: Select[t.SamplePoint], request: PointPageRequest) -> Select[int]:
    ids = points.with_only_columns(t.SamplePoint.id)
    return ids.where(~among(t.SamplePoint.id, request.holding))
