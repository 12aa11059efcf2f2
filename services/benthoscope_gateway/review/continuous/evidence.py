"""Gathers what the share found is worked out from."""

import threading

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import func
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats, Ints
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.review.continuous.chances import SLIPS, Signs
from benthoscope_gateway.review.continuous.label_shares import Confusion
from benthoscope_gateway.review.continuous.prospects import Prospects
from benthoscope_gateway.review.continuous.share_found import Agreement, Waiting
from benthoscope_gateway.review.pool import load_pool
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.state import QueueState
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# Candidates below the pool are grouped in so many steps of score, so that an estimate costs the
# same on any volume. They are taken to look like so many of the pool's weakest.
_STEPS, _WEAKEST = 500, 1000
_UNLEARNT_WEIGHT = 5


def agreement_of(summary: Summary) -> Agreement:
    is_candidate = summary.scores > 0
    is_miss = summary.has(Fact.TRIED) & ~summary.has(Fact.HIT_AT_FIRST | Fact.ACCEPTED)
    # Her slips are no animals, and no earlier search has found them. Her rejects tell how many.
    finds = is_candidate * (summary.has(Fact.NEW_ANNOTATION) - is_miss * SLIPS / (1 - SLIPS))
    searches = []
    for searched, found in (
        (Fact.IN_STAGE_I, Fact.PROPOSED),
        (Fact.SEARCHED_BEFORE, Fact.FOUND_BEFORE),
    ):
        if (comparable := float(finds[summary.has(searched)].sum())) > 0:
            missed = finds[summary.has(searched) & ~summary.has(found)].sum()
            searches.append((comparable, float(np.clip(missed, 0, comparable))))
    return Agreement(max(float(finds.sum()), 0), searches)


def confusion_of(summary: Summary, taxonomy: Taxonomy) -> Confusion:
    """Compare her labels with the detector's. Those that it has not learnt from count for more."""
    is_find = summary.has(Fact.ACCEPTED) & summary.has(Fact.ANNOTATION) & (summary.scores > 0)
    weights = np.where(summary.has(Fact.NEW_ANNOTATION), _UNLEARNT_WEIGHT, 1)[is_find]
    given = dict(summary.labels.tolist())
    pairs, confusion = Confusion(), Confusion()
    finds = summary.region_ids[is_find].tolist(), summary.predicted_ids[is_find].tolist()
    for region_id, predicted_id, weight in zip(*finds, weights.tolist(), strict=True):
        pairs[predicted_id, given[region_id]] += weight
    for (predicted_id, given_id), count in pairs.items():
        confusion[valid_or_0(taxonomy, predicted_id), valid_or_0(taxonomy, given_id)] += count
    return confusion


def valid_or_0(taxonomy: Taxonomy, label_id: int) -> int:
    return label_id and taxonomy.valid(label_id)


def waiting_in(session: Session, round_: Round, state: QueueState, prospects: Prospects) -> Waiting:
    """Return the pool's open regions, and the groups of open candidates below it."""
    pool, summary = load_pool(session, round_, state.members), state.summary
    is_outside = ~np.isin(summary.region_ids, pool.region_ids)
    is_closed = is_outside & summary.has(CLOSED) & summary.has(Fact.QUEUED)
    known = np.append(
        _keys(pool.scores, pool.predicted_ids),
        _keys(summary.scores[is_closed], summary.predicted_ids[is_closed]),
    )
    every, counts = _all_groups(session, round_)
    keys, groups = np.unique(np.append(every, known), return_inverse=True)
    counts = np.bincount(groups, np.append(counts, -np.ones(len(known))))
    label_ids, steps = np.divmod(keys[counts > 0], _STEPS + 1)

    is_open, signs = ~prospects.is_closed, prospects.signs
    weakest = signs.likeness[is_open & (pool.scores > 0)][-_WEAKEST:]
    below = Signs(
        (steps - 0.5) / _STEPS,
        np.full(len(steps), weakest.sum() / max(len(weakest), 1)),
        np.zeros(len(steps), bool),
        np.zeros(len(steps)),
    )
    return Waiting(
        Signs(*(np.append(own[is_open], more) for own, more in zip(signs, below, strict=True))),
        np.append(pool.predicted_ids[is_open], label_ids),
        np.append(_with_all_overlooked(summary, prospects)[is_open], counts[counts > 0]),
    )


def _with_all_overlooked(summary: Summary, prospects: Prospects) -> Floats:
    """Return weights by which the rejects hold all the animals that she has probably overlooked.

    Their own chances are too low, since the detector has been taught that they are background.
    """
    rate, is_hit = prospects.curve.overlooked, summary.has(Fact.HIT_AT_FIRST)
    is_accept = summary.has(Fact.QUEUED) & summary.has(Fact.ACCEPTED)
    is_own = is_accept & ~summary.has(Fact.INHERITED)
    overlooked = is_hit.sum() * rate / (1 - rate) - (is_own & ~is_hit).sum()
    # An animal that she has overlooked has as many sightings as those that she has found.
    overlooked *= is_accept.sum() / max(is_own.sum(), 1)
    was_rejected = prospects.signs.was_rejected
    factor = max(overlooked / max(prospects.chances[was_rejected].sum(), 1e-6), 1)
    return np.where(was_rejected, factor, 1) * prospects.weights


def _keys(scores: Floats, label_ids: Ints) -> Ints:
    steps = np.ceil(np.clip(scores, 0, 1) * _STEPS).astype(np.int64)
    return np.asarray(label_ids * (_STEPS + 1) + steps)


@cached(LRUCache(64), key=lambda _, round_: round_.regions_version, lock=threading.Lock())
def _all_groups(session: Session, round_: Round) -> tuple[Ints, Ints]:
    columns = t.Score.value, func.coalesce(t.Score.label_id, 0)
    rows = session.connection().execute(round_.queued().with_only_columns(*columns)).all()
    scores = np.array([score for score, _ in rows], float)
    label_ids = np.array([label_id for _, label_id in rows], np.int64)
    return np.unique(_keys(scores, label_ids), return_counts=True)
