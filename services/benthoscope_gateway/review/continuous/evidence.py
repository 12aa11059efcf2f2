"""Gathers from a queue's summary what the chances and the share found are worked out from."""

import threading

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import func
from sqlalchemy.orm import Session

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.review.continuous.chances import Chances, fit_chances
from benthoscope_gateway.review.continuous.share_found import Agreement, Waiting
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# Scores are grouped in so many steps, so that an estimate costs the same on any volume.
_STEPS = 500
_MOST_LOOKS = 5000
# Passed-over proposals come likeliest first, so only the latest answers tell what the next hold.
# All that are left are taken to hold as many animals as would so many more at that rate.
_LATEST_PASSED_OVER, PASSED_OVER_DEPTH = 100, 400
# Their trial lasts until so many have been rejected, and in each round for so many looks.
_FIRST_TRIAL, _TRIAL_IN_A_ROUND = 300, 30


def chances_of(summary: Summary) -> Chances:
    """Learn from the latest looks since the round began. The detector knew all earlier ones."""
    is_tried, is_candidate = summary.has(Fact.TRIED), summary.scores > 0
    candidates = np.flatnonzero(is_tried & is_candidate)[-_MOST_LOOKS:]
    first = np.append(candidates, np.flatnonzero(is_tried & ~is_candidate)[-_LATEST_PASSED_OVER:])
    second = np.flatnonzero(summary.has(Fact.RETRIED) & is_candidate)[-_MOST_LOOKS:]
    return fit_chances(
        np.concatenate([summary.scores[first], summary.scores[second]]),
        np.repeat([False, True], [len(first), len(second)]),
        np.concatenate([summary.has(Fact.HIT_AT_FIRST)[first], summary.has(Fact.ACCEPTED)[second]]),
    )


def is_first_trial(summary: Summary) -> bool:
    is_rejected = summary.has(Fact.QUEUED) & summary.has(Fact.REJECTED)
    return bool(np.count_nonzero(is_rejected & (summary.scores == 0)) < _FIRST_TRIAL)


def is_on_trial(summary: Summary) -> bool:
    """Return whether the proposals that the detector has passed over are owed further looks."""
    looks = np.count_nonzero(summary.has(Fact.TRIED) & (summary.scores == 0))
    return bool(looks < _TRIAL_IN_A_ROUND) or is_first_trial(summary)


def agreement_of(summary: Summary) -> Agreement:
    is_find = summary.has(Fact.NEW_ANNOTATION) & (summary.scores > 0)
    is_comparable = is_find & summary.has(Fact.SEARCHED_BEFORE)
    is_missed = is_comparable & ~summary.has(Fact.FOUND_BEFORE)
    return Agreement(int(is_find.sum()), int(is_comparable.sum()), int(is_missed.sum()))


def waiting_in(session: Session, round_: Round, summary: Summary) -> Waiting:
    """Return the round's regions less the closed ones, and those that are due a second look."""
    keys, counts = _all_groups(session, round_)
    is_closed = summary.has(CLOSED) & summary.has(Fact.QUEUED)
    closed, again = (
        _keys(summary.scores[which], summary.predicted_ids[which], was_rejected)
        for which, was_rejected in ((is_closed, False), (summary.is_due_again(), True))
    )
    keys, groups = np.unique(np.concatenate([keys, closed, again]), return_inverse=True)
    signed = np.concatenate([counts, -np.ones(len(closed)), np.ones(len(again))])
    # A running search has added regions since the groups were counted.
    counts = np.maximum(np.bincount(groups, signed), 0).astype(int)
    label_ids, steps = np.divmod(keys // 2, _STEPS + 1)
    counts[steps == 0] = np.minimum(counts[steps == 0], PASSED_OVER_DEPTH)
    return Waiting(np.maximum(steps - 0.5, 0) / _STEPS, keys % 2 == 1, label_ids, counts)


def _keys(scores: Floats, label_ids: Ints, was_rejected: Bools | bool) -> Ints:
    steps = np.ceil(np.clip(scores, 0, 1) * _STEPS).astype(np.int64)
    return (label_ids * (_STEPS + 1) + steps) * 2 + was_rejected


@cached(LRUCache(64), key=lambda _, round_: round_.regions_version, lock=threading.Lock())
def _all_groups(session: Session, round_: Round) -> tuple[Ints, Ints]:
    columns = t.Score.value, func.coalesce(t.Score.label_id, 0)
    rows = session.connection().execute(round_.queued().with_only_columns(*columns)).all()
    passed_over = session.scalars(round_.passed_over().with_only_columns(func.count())).one()
    scores = np.array([score for score, _ in rows] + [0] * passed_over, float)
    label_ids = np.array([label_id for _, label_id in rows] + [0] * passed_over, np.int64)
    return np.unique(_keys(scores, label_ids, False), return_counts=True)
