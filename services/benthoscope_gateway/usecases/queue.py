"""The review queue: an agent's next page of regions, and how far it has come."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.review import Advice, Decision
from benthoscope.arrays import Ints
from benthoscope_gateway import ranking
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import Caller
from benthoscope_gateway.usecases.annotations import tally
from benthoscope_gateway.usecases.consensus import is_overruled
from benthoscope_gateway.usecases.pool import pool_of, queue_length
from benthoscope_gateway.usecases.regions import load_scores, round_of, scores_of, show_scored
from benthoscope_gateway.usecases.zones import in_a_zone

_RECENT_ANSWERS = 200
# MAIA's authors stop at 600 accepts, and find a grid with fewer hits than one in ten hard to use.
_PLENTY_ACCEPTS, _LOW_HIT_RATE = 600, 0.1
_FEW_ACCEPTS = 100


def next_page(
    session: Session, caller: Caller, job: t.Job, round_number: int, request: api.QueueRequest
) -> api.QueuePage:
    """Only an answer takes a region off the queue, so re-ranking or a lost page skips none."""
    answers, unanswered = _answers(session, caller, job, round_number)
    pool = pool_of(session, job, round_number, len(answers))

    def rows(region_ids: Iterable[int]) -> Ints:
        return np.array([pool.rows[i] for i in region_ids if i in pool.rows], np.intp)

    taught = {
        region_id: decision == Decision.ACCEPT
        for region_id, decision in answers.items()
        if decision != Decision.UNSURE and region_id in pool.rows
    }
    promising = ranking.promise(pool.features, rows(taught), np.array([*taught.values()], bool))
    held = rows(set(request.holding) - answers.keys())
    best, unusual = (
        [pool.region_ids[row] for row in chosen]
        for chosen in ranking.compose_page(
            pool.features, promising, np.concatenate([rows(answers), held]), request.limit
        )
    )
    scores = load_scores(session, scores_of(job.id, round_number), best + unusual)
    remaining = unanswered - len(held) - len(scores)
    return api.QueuePage(
        items=show_scored(session, caller, scores), remaining=max(remaining, 0), unusual_ids=unusual
    )


def log_views(
    session: Session, caller: Caller, job_id: int, round_number: int, page: api.QueuePage
) -> None:
    viewer = {"agent_id": caller.agent_id, "job_id": job_id, "round": round_number}
    views = [{**viewer, "region_id": i.id, "x": i.x, "y": i.y, "r": i.r} for i in page.items]
    insert_missing(session, t.View, views)


def progress(
    session: Session, caller: Caller, job: t.Job, stage: api.ReviewStage
) -> api.ReviewProgress:
    round_number = round_of(session, job, stage)
    answers, remaining = _answers(session, caller, job, round_number)
    # What was answered in an earlier round says nothing of how this one is going.
    shown = select(t.View.region_id).filter_by(agent_id=caller.agent_id, job_id=job.id)
    earlier = set(session.scalars(shown.where(t.View.round < round_number)))
    earlier -= set(session.scalars(shown.where(t.View.round == round_number)))
    recent = [decision for i, decision in answers.items() if i not in earlier][-_RECENT_ANSWERS:]
    hit_rate = recent.count(Decision.ACCEPT) / len(recent) if recent else None
    return api.ReviewProgress(
        total=queue_length(session, job, round_number),
        remaining=remaining,
        recent_answers=len(recent),
        recent_hit_rate=hit_rate,
        advice=advise(tally(session, job.volume_id).accepted, hit_rate, remaining),
    )


def advise(accepts: int, hit_rate: float | None, remaining: int) -> Advice:
    if accepts and not remaining:
        return Advice.TRAIN
    if accepts < _FEW_ACCEPTS:
        return Advice.TOO_FEW
    dried_up = hit_rate is not None and hit_rate < _LOW_HIT_RATE
    return Advice.TRAIN if dried_up or accepts >= _PLENTY_ACCEPTS else Advice.KEEP_GOING


def _answers(
    session: Session, caller: Caller, job: t.Job, round_number: int
) -> tuple[dict[int, Decision], int]:
    """The agent's standing decisions in the round, oldest first, and how many are still due."""
    in_round = select(t.Score.id).filter_by(
        region_id=t.Verdict.region_id, job_id=job.id, round=round_number
    )
    verdicts = (
        select(t.Verdict.region_id, t.Verdict.decision, t.Verdict.reject_kind, in_a_zone())
        .filter_by(volume_id=job.volume_id, agent_id=caller.agent_id)
        .join(t.Region)
        .where(in_round.exists())
    )
    answers: dict[int, Decision] = {}
    excluded = set()
    for region_id, decision, kind, in_zone in session.execute(verdicts.order_by(t.Verdict.id)):
        if decision == Decision.CLEAR:
            answers.pop(region_id, None)
        elif not is_overruled(kind, answers.get(region_id)):
            answers[region_id] = decision
        if in_zone:
            excluded.add(region_id)
    lacking = queue_length(session, job, round_number) - len(answers.keys() - excluded)
    return answers, max(lacking, 0)
