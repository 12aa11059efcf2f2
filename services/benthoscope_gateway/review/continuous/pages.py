"""Composes a page from a detector's candidates, second looks and a few regions that check it."""

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous.evidence import chances_of
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import Pool
from benthoscope_gateway.review.summary import CLOSED, Summary


def compose_page(
    pool: Pool, summary: Summary, held: Ints, size: int, unusual_share: float, seed: int
) -> tuple[Ints, Ints, int]:
    """Return the rows of the likeliest regions and of the unusual ones, and how many are open.

    Half of `unusual_share` goes to a random sample of what is left, which keeps the estimate of
    the share found honest. Both shrink while they would displace sure animals.
    """
    in_pool = np.isin(summary.region_ids, pool.region_ids)
    is_due = summary.is_due_again()
    was_rejected = np.isin(pool.region_ids, summary.region_ids[is_due])
    closed = pool.rows_of(summary.region_ids[in_pool & summary.has(CLOSED) & ~is_due])
    seen = np.union1d(closed, held)
    chances = chances_of(summary).of(pool.scores, was_rejected)
    chances[seen] = 0
    sample = np.array([], np.intp)
    if 0 < unusual_share < 1 and len(chances):
        misses = 1 - np.sort(chances)[-size:].mean()
        count = max(round(size * unusual_share * misses / 2), size // 40)
        rng = np.random.default_rng([seed, len(summary.region_ids), len(held)])
        sample, unusual_share = (
            _sample(np.where(was_rejected, 0, chances), count, rng),
            count / size,
        )
    priority = chances + np.isin(np.arange(len(chances)), sample) * _least_of_best(chances, size)
    spacing = Spacing(pool.places, pool.patch_sides, held)
    best, unusual = ranking.compose_page(
        pool.features, priority, seen, size, unusual_share, spacing
    )
    return best, unusual, len(chances) - len(seen)


def _least_of_best(chances: Floats, size: int) -> float:
    """Return a priority that is safely on the page, though not at its top."""
    return float(np.sort(chances)[-(size // 2 + 1) :].min(initial=1))


def _sample(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Draw by the root of the chance, which tells the most about the number of animals."""
    weights = np.sqrt(chances * (1 - chances))
    if not (count := min(count, np.count_nonzero(weights))):
        return np.array([], np.intp)
    return rng.choice(len(weights), count, replace=False, p=weights / weights.sum())
