"""How far a continuous review has come, overall and for each label, and whether to go on."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.progress import Advice, LabelProgress, ReviewProgress, ShareFound
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.review.continuous import evidence, fitting
from benthoscope_gateway.review.continuous.label_shares import left_by_given_label
from benthoscope_gateway.review.continuous.pages import share_on_trial
from benthoscope_gateway.review.continuous.prospects import prospects_of
from benthoscope_gateway.review.continuous.share_found import left_by_label, share_found
from benthoscope_gateway.review.rounds import Round, is_too_early
from benthoscope_gateway.review.state import QueueState
from benthoscope_gateway.review.summary import Fact
from benthoscope_gateway.tasks.starting import latest_of_job

# An estimate needs so many answers on a detector's candidates, unless it has no more to offer. So
# many must be rejects, since accepts alone do not show where the animals end.
_FEWEST_TRIED, _FEWEST_MISSES = 80, 60
# What a detector offers says little of what is left, unless it finds most of what is annotated.
_LEAST_FOUND_AGAIN = 0.5
_FEW_EXAMPLES = 20
# The chance of being an animal among the next regions. Below the first, she need not make sure of
# an aim that seems to be reached. Below the second, a look is not worth her time.
_SCARCE, _HOPELESS = 0.1, 0.03
_NEXT_REGIONS = 60


@dataclass
class _Outlook:
    """What the answers on a detector's candidates say about the rest."""

    share: ShareFound | None = None
    next_yield: float | None = None
    searched_share: float = 1
    left: dict[int, float] = field(default_factory=dict)  # by label
    worth_a_look: Counter[int] = field(default_factory=Counter)  # by label


def complete(
    session: Session, round_: Round, state: QueueState, progress: ReviewProgress, hit_rate: float
) -> ReviewProgress:
    """Add to a queue's progress what only a continuous review has, and give its own advice.

    `hit_rate` is that of her latest answers, or 1 while they are few.
    """
    job, taxonomy = round_.job, taxonomy_of(session, round_.job.volume.project_id)
    has_a_page = progress.remaining and not is_too_early(session, round_)
    outlook = _Outlook(next_yield=hit_rate if has_a_page else 0)
    if round_.number:
        outlook = _outlook(session, round_, state, progress, taxonomy)
    is_working = latest_of_job(session, job.id).state in ACTIVE_STATES
    additions = {
        "advice": advise(outlook.share, settings_of(job).aim, outlook.next_yield, is_working),
        "share_found": outlook.share,
        "labels": _labels(state.summary.annotations_by_label(taxonomy), outlook),
        "to_fit": fitting.count_wanted(session, job),
    }
    return progress.model_copy(update=additions)


def advise(
    share: ShareFound | None, aim: float, next_yield: float | None, is_working: bool
) -> Advice:
    """`next_yield` is the share of animals among the next regions, or None if that is unknown."""
    if next_yield is None:
        return Advice.KEEP_GOING
    if share and share.share >= aim and (share.low >= aim or next_yield < _SCARCE):
        return Advice.AIM_REACHED
    if next_yield >= _HOPELESS:
        return Advice.KEEP_GOING
    return Advice.WAIT if is_working else Advice.DRIED_UP


def _outlook(
    session: Session, round_: Round, state: QueueState, progress: ReviewProgress, taxonomy: Taxonomy
) -> _Outlook:
    summary, prospects, outlook = state.summary, prospects_of(session, round_, state), _Outlook()
    waiting = evidence.waiting_in(session, round_, state, prospects)
    is_promising = (prospects.curve.chances(waiting.signs) >= _HOPELESS) & (waiting.weights >= 1)
    is_promising &= ~waiting.signs.was_rejected
    for label_id in np.unique(waiting.label_ids[is_promising]).tolist():
        count = waiting.weights[is_promising & (waiting.label_ids == label_id)].sum()
        outlook.worth_a_look[evidence.valid_or_0(taxonomy, label_id)] += int(count)
    hits = summary.has(Fact.HIT_AT_FIRST)[summary.has(Fact.TRIED) & (summary.scores > 0)]
    if (len(hits) < _FEWEST_TRIED or (~hits).sum() < _FEWEST_MISSES) and progress.remaining:
        return outlook

    if not (len(prospects.passed_over) and share_on_trial(summary)):
        outlook.next_yield = np.sort(prospects.chances)[-_NEXT_REGIONS:].sum() / _NEXT_REGIONS
    usable = portions.count(session, portions.usable_images(round_.job))
    unsearched = portions.count(session, portions.unsearched_images(round_.job, round_.number))
    searched_share = 1 - unsearched / max(usable, 1)
    found_again = (summary.has(Fact.ANNOTATION) & (summary.scores > 0)).sum()
    if progress.found and found_again > _LEAST_FOUND_AGAIN * searched_share * progress.found:
        evident = prospects.curve, waiting, evidence.agreement_of(summary)
        outlook.searched_share = searched_share
        outlook.share = share_found(progress.found, *evident, outlook.searched_share)
        by_predicted = defaultdict[int, float](float)
        for label_id, left in left_by_label(*evident).items():
            by_predicted[evidence.valid_or_0(taxonomy, label_id)] += left
        outlook.left = left_by_given_label(by_predicted, evidence.confusion_of(summary, taxonomy))
    return outlook


def _labels(found: Counter[int], outlook: _Outlook) -> list[LabelProgress]:
    def share_of(label_id: int, count: int) -> float | None:
        if count < _FEW_EXAMPLES or label_id not in outlook.left:
            return None
        return round(outlook.searched_share * count / (count + outlook.left[label_id]), 3)

    return [
        LabelProgress(
            label_id=label_id or None,
            found=count,
            share_found=share_of(label_id, count),
            has_few_examples=count < _FEW_EXAMPLES,
            likely_left=outlook.worth_a_look[label_id] if label_id else 0,
        )
        for label_id, count in found.most_common()
    ]
