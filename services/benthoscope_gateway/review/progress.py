"""How far an agent's review has come, and whether to go on."""

from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.progress import Advice, ReviewProgress
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.jobs.jobs import round_is_quick, searched_images, settings_of
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous.progress import complete
from benthoscope_gateway.review.rounds import Round, queue_length
from benthoscope_gateway.review.state import QueueState, count_open
from benthoscope_gateway.review.summary import Fact, Summary

# In a long review, the hit rate covers more answers, so that a run of bad luck does not end it.
_RECENT_ANSWERS, _RECENT_SHARE = 120, 1 / 40
_NEXT_ANSWERS = 200
# MAIA's authors stop at 600 accepts, and find a grid with fewer hits than one in ten hard to use.
_PLENTY_ACCEPTS, _LOW_HIT_RATE = 600, 0.1
# Once an animal costs this many times the job's usual rejects, a further round finds it cheaper.
_POOR_COST, _GOOD_HIT_RATE = 6, 0.4
_FEW_ACCEPTS = 100
_SMALL_GAIN = 0.05


def progress(session: Session, round_: Round, state: QueueState) -> ReviewProgress:
    job, summary = round_.job, state.summary
    remaining = count_open(session, round_, state)
    hits = summary.has(Fact.ACCEPTED)[summary.has(Fact.ANSWERED_LATELY)]
    recent = hits[-max(_RECENT_ANSWERS, round(len(hits) * _RECENT_SHARE)) :]
    hit_rate = float(recent.mean()) if len(recent) else None
    settled_rate = hit_rate if hit_rate is not None and len(recent) >= _RECENT_ANSWERS else 1
    accepts, added = summary.count(Fact.ANNOTATION), summary.count(Fact.NEW_ANNOTATION)
    if quota := method_of(settings_of(job)).accepts_per_label:
        counts = _accepts_by_label(summary, taxonomy_of(session, job.volume.project_id))
        stage = api.ReviewStage.CANDIDATES if round_.number else api.ReviewStage.PROPOSALS
        advice = advise_by_quota(quota, stage, counts, remaining)
    elif round_.number > 0:
        # The search of a whole cruise is too long to repeat, so its review goes deeper.
        is_repeatable = round_is_quick(session, job, searched_images(session, job))
        poor_rate = poor_hit_rate(_job_hit_rate(summary), is_repeatable)
        advice = advise_on_candidates(accepts, added, settled_rate < poor_rate, remaining)
    else:
        animals = int((summary.has(Fact.ANNOTATION) & ~summary.has(Fact.INHERITED)).sum())
        advice = advise_on_proposals(animals, settled_rate < _LOW_HIT_RATE, remaining)
    ahead = min(_NEXT_ANSWERS, remaining)
    own = ReviewProgress(
        total=queue_length(session, round_),
        remaining=remaining,
        recent_answers=len(recent),
        recent_hit_rate=hit_rate,
        accepts=added,
        next_answers=ahead,
        expected_accepts=ranking.expected_hits(hits, ahead),
        advice=advice,
        found=accepts,
    )
    return complete(session, round_, state, own, settled_rate) if round_.is_continuous else own


def poor_hit_rate(job_hit_rate: float, is_repeatable: bool) -> float:
    """Return the hit rate below which reviewing on is no longer worth the time."""
    costly = job_hit_rate / (job_hit_rate + _POOR_COST * (1 - job_hit_rate))
    return min(max(costly, _LOW_HIT_RATE), _GOOD_HIT_RATE) if is_repeatable else _LOW_HIT_RATE


def _job_hit_rate(summary: Summary) -> float:
    """Return the share that the agent has accepted of all that she has judged in the job."""
    return summary.count(Fact.ACCEPTED_IN_JOB) / max(summary.count(Fact.JUDGED_IN_JOB), 1)


def _accepts_by_label(summary: Summary, taxonomy: Taxonomy) -> list[int]:
    """Return each label's number of annotations. Unlabelled ones count only if all are so."""
    by_label = summary.annotations_by_label(taxonomy)
    return [count for label_id, count in by_label.items() if label_id or len(by_label) == 1]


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
