"""How far an agent's review has come, and whether to go on."""

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.review import Advice, Decision
from benthoscope_gateway.annotations.annotations import count_accepted, tally
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.jobs import round_is_quick, searched_images, settings_of
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.answers import answers_of
from benthoscope_gateway.review.pool import queue_length
from benthoscope_gateway.review.scores import round_of

# In a long review, the hit rate covers more answers, so that a run of bad luck does not end it.
_RECENT_ANSWERS, _RECENT_SHARE = 120, 1 / 40
_NEXT_ANSWERS = 200
# MAIA's authors stop at 600 accepts, and find a grid with fewer hits than one in ten hard to use.
_PLENTY_ACCEPTS, _LOW_HIT_RATE = 600, 0.1
# Once an animal costs this many times the job's usual rejects, a further round finds it cheaper.
_POOR_COST, _GOOD_HIT_RATE = 6, 0.4
_FEW_ACCEPTS = 100
_SMALL_GAIN = 0.05


def progress(
    session: Session, caller: Caller, job: t.Job, stage: api.ReviewStage
) -> api.ReviewProgress:
    round_number = round_of(session, job, stage)
    answers = answers_of(session, caller, job, round_number)
    hits = np.array([decision == Decision.ACCEPT for decision in answers.current], bool)
    recent = hits[-max(_RECENT_ANSWERS, round(len(hits) * _RECENT_SHARE)) :]
    hit_rate = float(recent.mean()) if len(recent) else None
    settled_rate = hit_rate if hit_rate is not None and len(recent) >= _RECENT_ANSWERS else 1
    accepts = count_accepted(session, job.volume_id)
    added = count_accepted(session, job.volume_id, since=answers.round_started_at)
    if quota := method_of(settings_of(job)).accepts_per_label:
        labels = tally(session, job.volume).labels
        counts = [label.count for label in labels if label.label_id or len(labels) == 1]
        advice = advise_by_quota(quota, stage, counts, answers.due)
    elif round_number:
        # The search of a whole cruise is too long to repeat, so its review goes deeper.
        is_repeatable = round_is_quick(session, job, searched_images(session, job))
        poor_rate = poor_hit_rate(_job_hit_rate(session, caller, job), is_repeatable)
        advice = advise_on_candidates(accepts, added, settled_rate < poor_rate, answers.due)
    else:
        advice = advise_on_proposals(accepts, settled_rate < _LOW_HIT_RATE, answers.due)
    return api.ReviewProgress(
        total=queue_length(session, job, round_number),
        remaining=answers.due,
        recent_answers=len(recent),
        recent_hit_rate=hit_rate,
        accepts=added,
        next_answers=(ahead := min(_NEXT_ANSWERS, answers.due)),
        expected_accepts=ranking.expected_hits(hits, ahead),
        advice=advice,
    )


def poor_hit_rate(job_hit_rate: float, is_repeatable: bool) -> float:
    costly = job_hit_rate / (job_hit_rate + _POOR_COST * (1 - job_hit_rate))
    return min(max(costly, _LOW_HIT_RATE), _GOOD_HIT_RATE) if is_repeatable else _LOW_HIT_RATE


def _job_hit_rate(session: Session, caller: Caller, job: t.Job) -> float:
    answered = select(func.count(t.Verdict.region_id.distinct())).filter_by(
        volume_id=job.volume_id, agent_id=caller.agent_id, job_id=job.id
    )
    accepted = session.scalars(answered.filter_by(decision=Decision.ACCEPT)).one()
    return accepted / max(session.scalars(answered).one(), 1)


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


def advise_by_quota(
    quota: int, stage: api.ReviewStage, accepts_by_label: list[int], remaining: int
) -> Advice:
    """Advise to review proposals until each label has its quota, then one round's candidates."""
    if stage == api.ReviewStage.CANDIDATES:
        return Advice.KEEP_GOING if remaining else Advice.ENOUGH_ROUNDS
    if not accepts_by_label:
        return Advice.TOO_FEW
    enough = min(accepts_by_label) >= quota
    return Advice.TRAIN if enough or not remaining else Advice.KEEP_GOING
