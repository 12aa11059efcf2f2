"""Composes a page from a detector's candidates, second looks and the proposals that it passed over.

A detector finds only the kinds of animal that it has been taught. The others are among the
proposals, so these keep a share of the pages until they have had a fair trial.
"""

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous import evidence
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import Pool
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# The share of a page for passed-over proposals during their trial in the job, and in each round.
_FIRST_SHARE, _LATER_SHARE = 0.4, 0.2
# All the examples of a label weigh as much as this many, so that a rare one is not drowned out.
_LABEL_WEIGHT, _EXAMPLE_WEIGHT = 10, 3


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
    chances = evidence.chances_of(summary).of(pool.scores, was_rejected)
    chances[seen] = 0
    passed_over = _likeliest_passed_over(pool, summary, seen)
    chances[passed_over] *= np.exp(-np.arange(len(passed_over)) / evidence.PASSED_OVER_DEPTH)

    owed = passed_over[: round(size * _share_on_trial(summary))]
    if 0 < unusual_share < 1 and len(chances):
        misses = 1 - np.sort(chances)[-size:].mean()
        count = max(round(size * unusual_share * misses / 2), size // 40)
        rng = np.random.default_rng([seed, len(summary.region_ids), len(held)])
        is_drawable = (pool.scores > 0) & ~was_rejected
        owed = np.concatenate([owed, _sample(chances * is_drawable, count, rng)])
        unusual_share = count / size
    # They come after the best of the others, and before those that may not fit on the page.
    ahead = max(size - len(owed) - round(size * unusual_share), 1)
    chances[owed] += np.sort(chances)[-ahead:].min(initial=1)
    spacing = Spacing(pool.places, pool.patch_sides, held)
    best, unusual = ranking.compose_page(pool.features, chances, seen, size, unusual_share, spacing)
    return best, unusual, len(chances) - len(seen)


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
