"""Each triage's answer matrix, kept in memory and caught up with the database before every use.

It takes in committed answers only, so a rollback, a restart or another gateway cannot mislead it.
"""

import copy
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.triage import Manner, Policy
from benthoscope.arrays import Bools, Ints
from benthoscope.triage.answer_matrix import PASSED, AnswerMatrix
from benthoscope.triage.states import Results, results_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now

_READ_AT_ONCE, _RECORDED_ONE_BY_ONE = 50_000, 5000
# An estimate that takes longer than this is followed by a pause of several times its length.
_QUICK_S, _PAUSE = 0.1, 5


@dataclass
class LiveMatrix:
    """An answer matrix that follows the database, with the ids of its rows and columns."""

    matrix: AnswerMatrix
    item_ids: Ints  # ascending, as are the participants'
    is_gold: Bools
    participant_ids: Ints
    is_careful: Bools
    last_answer_id: int = 0
    needs_estimate: bool = False  # since the last estimate

    def results(self, policy: Policy) -> Results:
        return results_of(self.matrix, policy, self.is_careful, self.is_gold)

    def items(self, item_ids: Sequence[int] | Ints) -> Ints:
        return np.searchsorted(self.item_ids, np.asarray(item_ids, np.intp))

    def agents(self, participant_ids: Sequence[int] | Ints) -> Ints:
        return np.searchsorted(self.participant_ids, np.asarray(participant_ids, np.intp))


@dataclass
class _CacheEntry:
    live: LiveMatrix | None = None
    in_use: threading.Lock = field(default_factory=threading.Lock)
    estimating: threading.Lock = field(default_factory=threading.Lock)
    paused_until: float = 0


@cached(LRUCache(16), key=lambda triage: (triage.id, triage.created_at), lock=threading.Lock())
def _cache_entry(triage: t.Triage) -> _CacheEntry:
    return _CacheEntry()


def participants_of(session: Session, triage: t.Triage) -> Sequence[t.Participant]:
    return session.scalars(
        select(t.Participant).filter_by(triage_id=triage.id).order_by(t.Participant.id)
    ).all()


def is_present(participant: t.Participant, triage: t.Triage) -> bool:
    return bool(
        participant.seen_at and now() < participant.seen_at + timedelta(seconds=triage.lease_s)
    )


def is_careful(participant: t.Participant) -> bool:
    return participant.agent.kind == AgentKind.PERSON and participant.manner == Manner.CAREFUL


@contextmanager
def live_matrix(session: Session, triage: t.Triage) -> Iterator[LiveMatrix]:
    """Give the triage's answer matrix, brought up to date, for the caller's use alone.

    The session must not have added answers or changed rulings, since it may yet be rolled back.
    """
    entry = _cache_entry(triage)
    with entry.in_use:
        # One that fails half way through is not used again.
        live, entry.live = entry.live, None
        # An archive that is being merged adds a triage's items in batches.
        is_partial = live is not None and len(live.item_ids) < triage.item_count
        if live is None or is_partial or _has_lost_items(session, triage, live):
            live = _empty(session, triage)
        _catch_up(session, triage, live)
        entry.live = live
        yield live


def _has_lost_items(session: Session, triage: t.Triage, live: LiveMatrix) -> bool:
    """Return whether an image has been deleted, which only a finished triage allows."""
    items = select(func.count(t.TriageItem.id)).filter_by(triage_id=triage.id)
    return bool(triage.finished_at) and session.scalars(items).one() < len(live.item_ids)


def estimate_skills(session: Session, triage: t.Triage, exactly: bool = False) -> bool:
    """Estimate the agents' skills anew, and return whether that was done.

    It works on a copy, so that leases go on meanwhile. Unless the results are needed `exactly`, it
    does nothing during the pause that follows a slow estimate.
    """
    entry = _cache_entry(triage)
    is_paused = time.monotonic() < entry.paused_until or entry.estimating.locked()
    if entry.paused_until and is_paused and not exactly:
        return False
    with entry.estimating:
        with live_matrix(session, triage) as live:
            if not live.needs_estimate:
                return False
            fresh = copy.deepcopy(live)
        started = time.monotonic()
        fresh.matrix.estimate()
        fresh.needs_estimate, took = False, time.monotonic() - started
        entry.paused_until = time.monotonic() + _PAUSE * took if took > _QUICK_S else 0
        with entry.in_use:
            entry.live = fresh
    return True


def _empty(session: Session, triage: t.Triage) -> LiveMatrix:
    items = select(t.TriageItem.id).filter_by(triage_id=triage.id).order_by(t.TriageItem.id)
    item_ids = np.fromiter(session.scalars(items), np.intp)
    gold = items.filter_by(ruled_by_id=None).where(t.TriageItem.known.is_not(None))
    is_gold = np.isin(item_ids, session.scalars(gold).all())
    matrix = AnswerMatrix(len(item_ids), triage.choice_count, np.zeros(1, bool))
    return LiveMatrix(matrix, item_ids, is_gold, np.zeros(0, np.intp), np.zeros(1, bool))


def _update_participants(
    live: LiveMatrix, triage: t.Triage, participants: Sequence[t.Participant]
) -> bool:
    """Note who takes part and who is present, and return whether anyone has joined.

    A reader that began earlier sees fewer participants, and drops none.
    """
    matrix, count = live.matrix, len(participants)
    if has_grown := count > len(live.participant_ids):
        matrix.make_room(count)
        live.participant_ids, live.is_careful = np.zeros(count, np.intp), np.zeros(count, bool)
    matrix.is_present[:] = False
    for agent, participant in enumerate(participants):
        live.participant_ids[agent], live.is_careful[agent] = (
            participant.id,
            is_careful(participant),
        )
        matrix.is_machine[agent] = participant.agent.kind != AgentKind.PERSON
        matrix.is_present[agent] = is_present(participant, triage)
    return has_grown


def _catch_up(session: Session, triage: t.Triage, live: LiveMatrix) -> None:
    matrix, answer = live.matrix, t.TriageAnswer
    later = (
        select(answer.id, answer.participant_id, answer.item_id)
        .add_columns(func.coalesce(answer.choice, PASSED), answer.seconds)
        .where(answer.triage_id == triage.id, answer.id > live.last_answer_id)
    )
    found = session.connection().execute(later.execution_options(yield_per=_READ_AT_ONCE))
    chunks = [np.array([*map(tuple, chunk)], float) for chunk in found.partitions()]
    rows = np.concatenate([np.zeros((0, 5)), *chunks])
    ids, participant_ids, item_ids, choices = rows[:, :4].astype(np.intp).T

    # After the answers, so that each of those has its participant.
    has_newcomers = _update_participants(live, triage, participants_of(session, triage))

    known, item = np.full_like(matrix.known, -1), t.TriageItem
    given = select(item.id, item.known).where(item.triage_id == triage.id, item.known >= 0)
    pairs = np.array([*map(tuple, session.execute(given))], np.intp).reshape(-1, 2)
    known[live.items(pairs[:, 0])] = pairs[:, 1]
    changed, matrix.known = np.flatnonzero(known != matrix.known), known

    answers = live.agents(participant_ids), live.items(item_ids), choices, rows[:, 4]
    live.last_answer_id = int(ids.max(initial=live.last_answer_id))
    if has_newcomers or len(ids) > _RECORDED_ONE_BY_ONE or (known[changed] < 0).any():
        matrix.record_all(*answers)
        matrix.estimate()
        live.needs_estimate = False
    elif len(ids) or len(changed):
        for each in zip(*answers, strict=True):
            matrix.record(*each)
        matrix.fusion.probabilities[changed] = np.eye(matrix.class_count)[known[changed]]
        live.needs_estimate = True
