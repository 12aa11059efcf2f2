"""What each open region of a continuous review promises. Pages and progress both go by it."""

import threading
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.duplicates import pairs_between
from benthoscope.geometry.same_animal import BESIDE_ANNOTATION
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.continuous.chances import Curve, Signs, fit_curve
from benthoscope_gateway.review.pool import Pool, load_pool
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.state import QueueState
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# Passed-over proposals come likeliest first, so only the latest answers tell what the next hold.
# Their chance is taken to fall by a factor of e with so many more.
_LATEST_PASSED_OVER, _PASSED_OVER_DEPTH = 100, 400
# All the examples of a label weigh as much as this many, so that a rare one is not drowned out.
_LABEL_WEIGHT, _EXAMPLE_WEIGHT = 10, 3
# Of so many regions that are next in line, those beside an annotation keep this share of a chance.
_LOOKED_AROUND, _BESIDE_SHARE = 1500, 0.2


@dataclass(frozen=True)
class Prospects:
    """The arrays have an entry for each row of the pool."""

    curve: Curve
    signs: Signs  # One that would inherit an accept has those of its track's best.
    # What is left of the curve's chance: 0 for a closed region, and less than 1 for a poor one.
    weights: Floats
    chances: Floats  # 0 for a sighting that another stands for
    is_closed: Bools
    passed_over: Ints  # the rows of the open ones that lie beside no annotation, likeliest first


def _cache_key(_: Session, round_: Round, state: QueueState) -> tuple[object, ...]:
    return state.key, round_.regions_version, state.members.version, state.last_change_id


@cached(LRUCache(64), key=_cache_key, condition=threading.Condition())
def prospects_of(session: Session, round_: Round, state: QueueState) -> Prospects:
    pool = load_pool(session, round_, state.members)
    summary = state.summary.only(pool.region_ids)
    rows, is_example = pool.rows_of(summary.region_ids), summary.is_example()

    def of_rows(which: Bools) -> Bools:
        return np.isin(np.arange(len(pool.region_ids)), rows[which])

    accepted = summary.has(Fact.ACCEPTED)[is_example]
    likeness = ranking.likeness(pool.features, rows[is_example], accepted)
    own = Signs(pool.scores, likeness, of_rows(summary.is_due_again()), pool.sightings.persistence)
    curve = _fitted_curve(summary, Signs(*(each[rows] for each in own)))
    is_closed = of_rows(summary.has(CLOSED)) & ~own.was_rejected
    # A second look is at another sighting if there is one, since the first may be a poor view.
    is_unseen = own.was_rejected & of_rows(summary.has(Fact.INHERITED))
    is_spared = ~is_unseen & np.isin(pool.sightings.tracks, pool.sightings.tracks[is_unseen])
    is_closed |= own.was_rejected & is_spared
    leaders = pool.sightings.leaders(~is_closed)
    leads = leaders == np.arange(len(leaders))
    signs = Signs(*(np.where(pool.sightings.is_doubtful, each, each[leaders]) for each in own))
    is_passed_over = (pool.scores == 0) & ~is_closed
    passed_over = _likeliest_first(pool, summary, np.flatnonzero(is_passed_over & leads))
    weights = (~is_closed & ~is_passed_over).astype(float)
    weights[passed_over] = np.exp(-np.arange(len(passed_over)) / _PASSED_OVER_DEPTH)

    chances = curve.chances(signs) * leads
    best = np.argsort(-chances * weights)[:_LOOKED_AROUND]
    in_line = np.union1d(best, passed_over[: _LOOKED_AROUND // 3])
    annotations = pool.places[rows[summary.has(Fact.ANNOTATION)]]
    beside = in_line[pairs_between(BESIDE_ANNOTATION, pool.places[in_line], annotations)[:, 0]]
    weights[np.unique(beside)] *= _BESIDE_SHARE
    passed_over = passed_over[~np.isin(passed_over, beside)]
    return Prospects(curve, signs, weights, chances * weights, is_closed, passed_over)


def _fitted_curve(summary: Summary, signs: Signs) -> Curve:
    """Learn from the looks since the round began. The detector knew all earlier ones."""
    is_tried, is_candidate = summary.has(Fact.TRIED), signs.scores > 0
    passed_over = np.flatnonzero(is_tried & ~is_candidate)[-_LATEST_PASSED_OVER:]
    first = np.append(np.flatnonzero(is_tried & is_candidate), passed_over)
    second = np.flatnonzero(summary.has(Fact.RETRIED) & is_candidate)
    looks, was_rejected = np.append(first, second), np.repeat([0, 1], [len(first), len(second)]) > 0
    hits = np.append(summary.has(Fact.HIT_AT_FIRST)[first], summary.has(Fact.ACCEPTED)[second])
    looked_at = Signs(*(each[looks] for each in signs))
    return fit_curve(looked_at._replace(was_rejected=was_rejected), hits)


def _likeliest_first(pool: Pool, summary: Summary, rows: Ints) -> Ints:
    """Rank proposals by her answers on all proposals, as the queue of Stage II does."""
    if not len(rows):
        return rows
    is_example = summary.is_example() & summary.has(Fact.PROPOSED)
    region_ids, accepted = summary.region_ids[is_example], summary.has(Fact.ACCEPTED)[is_example]
    label_of = dict(summary.labels.tolist())
    labels = [label_of.get(region_id, 0) for region_id in region_ids[accepted].tolist()]
    _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights = np.full(len(region_ids), float(_EXAMPLE_WEIGHT))
    weights[accepted] *= np.minimum(_LABEL_WEIGHT / counts[groups], 1)
    priority = ranking.priorities(pool.features, pool.rows_of(region_ids), accepted, weights)
    return np.asarray(rows[np.argsort(-priority[rows], kind="stable")])
