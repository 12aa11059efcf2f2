"""The review queue: an agent's next page of regions, and the log of what it was shown."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Decision, QueuePage, QueueRequest
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import Caller
from benthoscope_gateway.usecases.regions import BEST_FIRST, round_of, scores_of, show_region


def next_page(session: Session, caller: Caller, job: t.Job, request: QueueRequest) -> QueuePage:
    """Only an answer takes a region off the queue, so a lost page skips nothing."""
    round_number = round_of(session, job, request.stage)
    own_latest = (
        select(t.Verdict.decision)
        .where(t.Verdict.region_id == t.Score.region_id, t.Verdict.agent_id == caller.agent_id)
        .order_by(t.Verdict.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    waiting = scores_of(job.id, round_number).where(
        func.coalesce(own_latest, Decision.CLEAR) == Decision.CLEAR,
        t.Score.region_id.not_in(request.holding),
    )
    count = session.scalar(waiting.with_only_columns(func.count(t.Score.id))) or 0
    scores = session.scalars(waiting.order_by(*BEST_FIRST).limit(request.limit))
    items = [show_region(score.region, score) for score in scores]
    viewer = {"agent_id": caller.agent_id, "job_id": job.id, "round": round_number}
    insert_missing(
        session,
        t.View,
        [{**viewer, "region_id": i.id, "x": i.x, "y": i.y, "r": i.r} for i in items],
    )
    return QueuePage(items=items, remaining=max(count - len(items), 0))
