"""Composes a page from a detector's candidates, second looks and the proposals that it passed over.

A detector finds only the kinds of animal that it has been taught. The others are among the
proposals, so these keep a share of the pages until they have had a fair trial.
"""

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous.prospects import Prospects
from benthoscope_gateway.review.page_spacing import Spacing
from benthoscope_gateway.review.pool import Pool
from benthoscope_gateway.review.summary import Fact, Summary

# The trial lasts until so many have been rejected, and in each round for so many looks.
_FIRST_TRIAL, _TRIAL_IN_A_ROUND = 300, 30
_FIRST_SHARE, _LATER_SHARE = 0.4, 0.2
# While over so many regions have this chance, they come in random order. All will be offered
# anyway. The very surest teach the next detector little, and are best confirmed in bulk.
_PLENTY, _LIKELY = 1500, 0.6
# However sure the other regions are, one in so many is an unusual one.
_RAREST_UNUSUAL = 40


def share_on_trial(summary: Summary) -> float:
    """Return the share of a page that the passed-over proposals are owed."""
    is_passed_over = summary.has(Fact.QUEUED) & (summary.scores == 0)
    if np.count_nonzero(is_passed_over & summary.has(Fact.REJECTED)) < _FIRST_TRIAL:
        return _FIRST_SHARE
    looks = np.count_nonzero(is_passed_over & summary.has(Fact.TRIED))
    return _LATER_SHARE if looks < _TRIAL_IN_A_ROUND else 0


def compose_page(
    pool: Pool,
    prospects: Prospects,
    held: Ints,
    size: int,
    trial_share: float,
    unusual_share: float,
    rng: np.random.Generator,
) -> tuple[Ints, Ints]:
    """Return the rows of the likeliest regions, and those of the unusual ones.

    Half of `unusual_share` goes to a random sample of the candidates, which shows what the weak
    ones hold. Both halves shrink while they would displace sure animals.
    """
    is_taken = pool.sightings.waiting(~prospects.is_closed, held)
    is_taken[held] = True
    seen = np.flatnonzero(prospects.is_closed | is_taken)
    chances = np.where(is_taken, 0, prospects.chances)
    owed = prospects.passed_over[~is_taken[prospects.passed_over]][: round(size * trial_share)]
    if 0 < unusual_share < 1 and len(chances):
        count = round(size * unusual_share / 2 * (1 - np.sort(chances)[-size:].mean()))
        is_drawable = (pool.scores > 0) & ~prospects.signs.was_rejected
        owed = np.concatenate([owed, _sample(chances * is_drawable, count, rng)])
        unusual_share = max(count, size // _RAREST_UNUSUAL) / size
    is_likely = chances > _LIKELY
    if is_likely.sum() > _PLENTY:
        chances[is_likely] = rng.uniform(_LIKELY, 1, is_likely.sum())
    # They come after the best of the others, and before those that may not fit on the page.
    ahead = max(size - len(owed) - round(size * unusual_share), 1)
    chances[owed] += np.sort(chances)[-ahead:].min(initial=1)
    spacing = Spacing(pool.places, pool.patch_sides, held)
    return ranking.compose_page(pool.features, chances, seen, size, unusual_share, spacing)


def _sample(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Draw by the spread of each outcome, which tells the most about the number of animals."""
    weights = np.sqrt(chances * (1 - chances))
    if not (count := min(count, int(np.count_nonzero(weights)))):
        return np.array([], np.intp)
    return rng.choice(len(weights), count, replace=False, p=weights / weights.sum())
