"""The review queue: an agent's next page of regions, and how far it has come."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.review import Advice, Decision
from benthoscope.arrays import Ints
from benthoscope_gateway import ranking
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.access import Caller
from benthoscope_gateway.usecases.annotations import count_accepted
from benthoscope_gateway.usecases.answers import answers_of
from benthoscope_gateway.usecases.pool import pool_of, queue_length
from benthoscope_gateway.usecases.regions import load_scores, round_of, scores_of, show_scored

_RECENT_ANSWERS = 200
# MAIA's authors stop at 600 accepts, and find a grid with fewer hits than one in ten hard to use.
_PLENTY_ACCEPTS, _LOW_HIT_RATE = 600, 0.1
_FEW_ACCEPTS = 100
_SMALL_GAIN = 0.05


def next_page(
    session: Session, caller: Caller, job: t.Job, round_number: int, request: api.QueueRequest
) -> api.QueuePage:
    """Only an answer takes a region off the queue, so re-ranking or a lost page skips none."""
    answered = answers_of(session, caller, job, round_number)
    answers = answered.standing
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
            pool.features,
            promising,
            np.concatenate([rows(answers), held]),
            request.limit,
            request.unusual_share,
        )
    )
    scores = load_scores(session, scores_of(job.id, round_number), best + unusual)
    remaining = answered.due - len(held) - len(scores)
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
    answers = answers_of(session, caller, job, round_number)
    recent = answers.current[-_RECENT_ANSWERS:]
    hit_rate = recent.count(Decision.ACCEPT) / len(recent) if recent else None
    dried_up = len(recent) == _RECENT_ANSWERS and (hit_rate or 0) < _LOW_HIT_RATE
    accepts = count_accepted(session, job.volume_id)
    added = count_accepted(session, job.volume_id, since=answers.round_started_at)
    return api.ReviewProgress(
        total=queue_length(session, job, round_number),
        remaining=answers.due,
        recent_answers=len(recent),
        recent_hit_rate=hit_rate,
        accepts=added,
        next_answers=(ahead := min(_RECENT_ANSWERS, answers.due)),
        expected_accepts=ranking.expected_hits(np.array(answers.current) == Decision.ACCEPT, ahead),
        advice=advise_on_candidates(accepts, added, dried_up, answers.due)
        if round_number
        else advise_on_proposals(accepts, dried_up, answers.due),
    )


def advise_on_proposals(accepts: int, dried_up: bool, remaining: int) -> Advice:
    if accepts and not remaining:
        return Advice.TRAIN
    if accepts < _FEW_ACCEPTS:
        return Advice.TOO_FEW
    return Advice.TRAIN if dried_up or accepts >= _PLENTY_ACCEPTS else Advice.KEEP_GOING


def advise_on_candidates(accepts: int, added: int, dried_up: bool, remaining: int) -> Advice:
    if remaining and not dried_up:
        return Advice.KEEP_GOING
    return Advice.TRAIN if added > _SMALL_GAIN * accepts else Advice.ENOUGH_ROUNDS
