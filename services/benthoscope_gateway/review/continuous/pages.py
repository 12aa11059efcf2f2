"""Composes a page from a detector's candidates, second looks and the proposals that it passed over.

A detector finds only the kinds of animal that it has been taught. The others are among the
proposals, so these keep a share of the pages until they have had a fair trial.
"""

import numpy as np
from scipy.special import expit, logit

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.duplicates import pairs_between
from benthoscope.geometry.same_animal import BESIDE_ANNOTATION
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous import evidence
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import Pool
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# The share of a page for passed-over proposals during their trial in the job, and in each round.
_FIRST_SHARE, _LATER_SHARE = 0.4, 0.2
# All the examples of a label weigh as much as this many, so that a rare one is not drowned out.
_LABEL_WEIGHT, _EXAMPLE_WEIGHT = 10, 3
_LIKENESS_WEIGHT, _PAGES_IN_LINE = 2, 5
# Of so many regions that are next in line, those beside an annotation keep this share of a chance.
_LOOKED_AROUND, _BESIDE_SHARE = 1000, 0.2


def compose_page(
    pool: Pool, summary: Summary, held: Ints, size: int, unusual_share: float, seed: int
) -> tuple[Ints, Ints, int]:
    """Return the rows of the likeliest regions and of the unusual ones, and how many are open.

    Half of `unusual_share` goes to a random sample of the candidates, which shows what the weak
    ones hold. Both halves shrink while they would displace sure animals.
    """
    in_pool, is_due = np.isin(summary.region_ids, pool.region_ids), summary.is_due_again()
    was_rejected = np.isin(pool.region_ids, summary.region_ids[is_due])
    closed = pool.rows_of(summary.region_ids[in_pool & summary.has(CLOSED) & ~is_due])
    seen = np.union1d(closed, held)
    scores = _by_likeness(pool, summary, seen, was_rejected, size)
    chances = evidence.chances_of(summary).of(scores, was_rejected)
    chances[seen] = 0
    passed_over = _likeliest_passed_over(pool, summary, seen)
    chances[passed_over] *= np.exp(-np.arange(len(passed_over)) / evidence.PASSED_OVER_DEPTH)
    in_line = np.union1d(np.argsort(-chances)[:_LOOKED_AROUND], passed_over[:_LOOKED_AROUND])
    beside = _beside_annotations(pool, summary, in_line)
    chances[beside] *= _BESIDE_SHARE

    owed = passed_over[~np.isin(passed_over, beside)][: round(size * _share_on_trial(summary))]
    if 0 < unusual_share < 1 and len(chances):
        misses = 1 - np.sort(chances)[-size:].mean()
        count = round(size * unusual_share * misses / 2)
        rng = np.random.default_rng([seed, len(summary.region_ids), len(held)])
        is_drawable = (pool.scores > 0) & ~was_rejected
        owed = np.concatenate([owed, _sample(chances * is_drawable, count, rng)])
        unusual_share = max(count, size // 40) / size
    # They come after the best of the others, and before those that may not fit on the page.
    ahead = max(size - len(owed) - round(size * unusual_share), 1)
    chances[owed] += np.sort(chances)[-ahead:].min(initial=1)
    spacing = Spacing(pool.places, pool.patch_sides, held)
    best, unusual = ranking.compose_page(pool.features, chances, seen, size, unusual_share, spacing)
    return best, unusual, len(chances) - len(seen)


def _by_likeness(
    pool: Pool, summary: Summary, seen: Ints, was_rejected: Bools, size: int
) -> Floats:
    """Raise the scores of open candidates that look like her accepts, and lower the others.

    This learns from each page, which the detector does only in its next round.
    """
    rows = np.setdiff1d(np.flatnonzero((pool.scores > 0) & ~was_rejected), seen)
    if not len(rows):
        return pool.scores
    is_example = summary.is_example() & np.isin(summary.region_ids, pool.region_ids)
    examples = pool.rows_of(summary.region_ids[is_example])
    likeness = ranking.likeness(pool.features, examples, summary.has(Fact.ACCEPTED)[is_example])
    # Those that are next in line keep their chance on the whole, so second looks can be weighed in.
    shifts = likeness[rows] - likeness[rows[: _PAGES_IN_LINE * size]].mean()
    scores = pool.scores.copy()
    scores[rows] = expit(logit(scores[rows]) + _LIKENESS_WEIGHT * shifts)
    return scores


def _beside_annotations(pool: Pool, summary: Summary, rows: Ints) -> Ints:
    is_annotation = np.isin(pool.region_ids, summary.region_ids[summary.has(Fact.ANNOTATION)])
    pairs = pairs_between(BESIDE_ANNOTATION, pool.places[rows], pool.places[is_annotation])
    return np.unique(rows[pairs[:, 0]])


def _share_on_trial(summary: Summary) -> float:
    if evidence.is_first_trial(summary):
        return _FIRST_SHARE
    return _LATER_SHARE if evidence.is_on_trial(summary) else 0


def _likeliest_passed_over(pool: Pool, summary: Summary, seen: Ints) -> Ints:
    """Rank the open ones by her answers on all proposals, as the queue of Stage II does."""
    rows = np.setdiff1d(np.flatnonzero(pool.scores == 0), seen)
    is_example = summary.is_example() & np.isin(summary.region_ids, pool.region_ids[pool.proposed])
    region_ids, accepted = summary.region_ids[is_example], summary.has(Fact.ACCEPTED)[is_example]
    label_of = dict(summary.labels.tolist())
    labels = [label_of.get(region_id, 0) for region_id in region_ids[accepted].tolist()]
    _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights = np.full(len(region_ids), float(_EXAMPLE_WEIGHT))
    weights[accepted] *= np.minimum(_LABEL_WEIGHT / counts[groups], 1)
    priority = ranking.priorities(pool.features, pool.rows_of(region_ids), accepted, weights)
    return rows[np.argsort(-priority[rows], kind="stable")]


def _sample(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Draw by the spread of each outcome, which tells the most about the number of animals."""
    weights = np.sqrt(chances * (1 - chances))
    if not (count := min(count, np.count_nonzero(weights))):
        return np.array([], np.intp)
    return rng.choice(len(weights), count, replace=False, p=weights / weights.sum())
