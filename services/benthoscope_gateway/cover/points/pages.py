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
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.labels.tree import require_label

_LEASE = timedelta(minutes=10)
# Each of the first pages is a batch by itself, so that the first figures come soon.
_SINGLE_PAGES = 2


class Batches(NamedTuple):
    """The points of the sample that an annotator holds, each list in the random order."""

    begun: list[int]  # the rest of earlier batches, which is less than a page
    fresh: list[int]  # of the batch that fills the page


def lease_sample(
    session: Session, survey: t.CoverSurvey, agent_id: int, request: PointPageRequest
) -> Batches:
    """Reserve the lowest unanswered ranks that no colleague has. The survey is locked."""
    rank = t.SamplePoint.rank
    free = _ids(_free(survey, agent_id), request).order_by(rank)
    lowest = [*session.scalars(free.limit(request.limit))]
    batches = Batches([], lowest)
    if lowest and request.sort_among > request.limit:
        ranks = _ranks_of_batch(session, session.get_one(t.SamplePoint, lowest[-1]), request)
        fresh = [*session.scalars(free.where(rank.between(ranks[0], ranks[-1])))]
        batches = Batches([key for key in lowest if key not in fresh], fresh)
    lease(session, survey, agent_id, [*batches.begun, *batches.fresh], request)
    return batches


def _ranks_of_batch(
    session: Session, point: t.SamplePoint, request: PointPageRequest
) -> Sequence[int | None]:
    """Return the ranks that are sorted together with this point's, answered or not.

    A batch is a fixed stretch of the random order. If it were the next so many unanswered points,
    easy ones could keep coming in ahead of its hard ones, and the sample would never grow.
    """
    rank = t.SamplePoint.rank
    ranks = select(rank).filter_by(survey_id=point.survey_id).where(rank.is_not(None))
    earlier = ranks.with_only_columns(func.count(rank)).where(rank < point.rank)
    position, single = session.scalars(earlier).one(), _SINGLE_PAGES * request.limit
    size = request.limit if position < single else request.sort_among
    start = position - (position - single) % size
    return session.scalars(ranks.order_by(rank).offset(start).limit(size)).all()


def lease(
    session: Session,
    survey: t.CoverSurvey,
    agent_id: int,
    point_ids: Sequence[int],
    request: PointPageRequest,
) -> None:
    """Reserve these points in place of her earlier ones. The survey is locked.

    She keeps those that she holds, whose answers may be under way, until their time is up.
    """
    given_up = (t.PointLease.agent_id == agent_id) & ~among(t.PointLease.point_id, request.holding)
    leases = delete(t.PointLease).filter_by(survey_id=survey.id)
    session.execute(leases.where(given_up | (t.PointLease.expires_at < now())))
    shared = {"survey_id": survey.id, "agent_id": agent_id, "expires_at": now() + _LEASE}
    existing = session.scalars(select(t.SamplePoint.id).where(among(t.SamplePoint.id, point_ids)))
    insert_missing(session, t.PointLease, [shared | {"point_id": key} for key in existing.all()])


def _free(survey: t.CoverSurvey, agent_id: int) -> Select[t.SamplePoint]:
    return selection.unanswered(survey).where(t.SamplePoint.id.not_in(_theirs(survey, agent_id)))


def _theirs(survey: t.CoverSurvey, agent_id: int) -> Select[int]:
    leased = select(t.PointLease.point_id).filter_by(survey_id=survey.id)
    return leased.where(t.PointLease.agent_id != agent_id, t.PointLease.expires_at >= now())


def held_by_others(session: Session, survey: t.CoverSurvey, agent_id: int) -> int:
    point = t.SamplePoint
    held = select(func.count(point.id) - func.count(point.label_id))
    return session.scalars(held.where(point.id.in_(_theirs(survey, agent_id)))).one()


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
    session: Session,
    survey: t.CoverSurvey,
    agent_id: int,
    request: PointPageRequest,
    taxonomy: Taxonomy,
) -> list[int]:
    """Return the points of a page that is not of the sample."""
    point, meant = t.SamplePoint, None
    if request.label_id:
        label_id = require_label(taxonomy, request.label_id)
        meant = [key for key in taxonomy.nodes if taxonomy.covers(label_id, key)]
    usable = selection.points_of(survey).where(~selection.is_set_aside())
    predicted = _free(survey, agent_id).where(point.predicted_label_id.is_not(None))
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
