"""Each triage's board, kept in memory and caught up with the database before every use.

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
from benthoscope.triage.board import PASSED, Board
from benthoscope.triage.states import Results, results_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now

_READ_AT_ONCE, _RECORDED_ONE_BY_ONE = 50_000, 5000
# An estimate that takes longer than this is followed by a pause of several times its length.
_QUICK_S, _PAUSE = 0.1, 5


@dataclass
class Standing:
    board: Board
    item_ids: Ints  # ascending, as are the seats'
    is_gold: Bools
    seat_ids: Ints
    is_careful: Bools
    last_answer_id: int = 0
    has_news: bool = False  # since the last estimate

    def results(self, policy: Policy) -> Results:
        return results_of(self.board, policy, self.is_careful, self.is_gold)

    def items(self, item_ids: Sequence[int] | Ints) -> Ints:
        return np.searchsorted(self.item_ids, np.asarray(item_ids, np.intp))

    def agents(self, seat_ids: Sequence[int] | Ints) -> Ints:
        return np.searchsorted(self.seat_ids, np.asarray(seat_ids, np.intp))


@dataclass
class _Kept:
    standing: Standing | None = None
    in_use: threading.Lock = field(default_factory=threading.Lock)
    estimating: threading.Lock = field(default_factory=threading.Lock)
    rests_until: float = 0


@cached(LRUCache(16), key=lambda triage: (triage.id, triage.created_at), lock=threading.Lock())
def _kept(triage: t.Triage) -> _Kept:
    return _Kept()


def seats_of(session: Session, triage: t.Triage) -> Sequence[t.Seat]:
    return session.scalars(select(t.Seat).filter_by(triage_id=triage.id).order_by(t.Seat.id)).all()


def is_present(seat: t.Seat, triage: t.Triage) -> bool:
    return bool(seat.seen_at and now() < seat.seen_at + timedelta(seconds=triage.lease_s))


def is_careful(seat: t.Seat) -> bool:
    return seat.agent.kind == AgentKind.PERSON and seat.manner == Manner.CAREFUL


@contextmanager
def standing_of(session: Session, triage: t.Triage) -> Iterator[Standing]:
    """Not for a transaction that has added answers or changed rulings."""
    kept = _kept(triage)
    with kept.in_use:
        # One that fails half way through is not used again.
        standing, kept.standing = kept.standing, None
        # An archive that is being merged adds a triage's items in batches.
        if standing is None or len(standing.item_ids) < triage.item_count:
            standing = _empty(session, triage)
        _catch_up(session, triage, standing)
        kept.standing = standing
        yield standing


def learn(session: Session, triage: t.Triage, exactly: bool = False) -> bool:
    """Measures the agents anew, on a copy, so that leases go on meanwhile. False if it did not."""
    kept = _kept(triage)
    is_resting = time.monotonic() < kept.rests_until or kept.estimating.locked()
    if kept.rests_until and is_resting and not exactly:
        return False
    with kept.estimating:
        with standing_of(session, triage) as standing:
            if not standing.has_news:
                return False
            fresh = copy.deepcopy(standing)
        started = time.monotonic()
        fresh.board.estimate()
        fresh.has_news, took = False, time.monotonic() - started
        kept.rests_until = time.monotonic() + _PAUSE * took if took > _QUICK_S else 0
        with kept.in_use:
            kept.standing = fresh
    return True


def _empty(session: Session, triage: t.Triage) -> Standing:
    items = select(t.TriageItem.id).filter_by(triage_id=triage.id).order_by(t.TriageItem.id)
    item_ids = np.fromiter(session.scalars(items), np.intp)
    gold = items.filter_by(ruled_by_id=None).where(t.TriageItem.known.is_not(None))
    is_gold = np.isin(item_ids, session.scalars(gold).all())
    board = Board(len(item_ids), triage.choice_count, np.zeros(1, bool))
    return Standing(board, item_ids, is_gold, np.zeros(0, np.intp), np.zeros(1, bool))


def _reseat(standing: Standing, triage: t.Triage, seats: Sequence[t.Seat]) -> bool:
    """Whether anyone has joined. A reader that began earlier sees fewer seats, and drops none."""
    board, count = standing.board, len(seats)
    if has_grown := count > len(standing.seat_ids):
        board.make_room(count)
        standing.seat_ids, standing.is_careful = np.zeros(count, np.intp), np.zeros(count, bool)
    board.is_present[:] = False
    for agent, seat in enumerate(seats):
        standing.seat_ids[agent], standing.is_careful[agent] = seat.id, is_careful(seat)
        board.is_machine[agent] = seat.agent.kind != AgentKind.PERSON
        board.is_present[agent] = is_present(seat, triage)
    return has_grown


def _catch_up(session: Session, triage: t.Triage, standing: Standing) -> None:
    board, answer = standing.board, t.TriageAnswer
    later = (
        select(answer.id, answer.seat_id, answer.item_id)
        .add_columns(func.coalesce(answer.choice, PASSED), answer.seconds)
        .where(answer.triage_id == triage.id, answer.id > standing.last_answer_id)
    )
    found = session.connection().execute(later.execution_options(yield_per=_READ_AT_ONCE))
    chunks = [np.array([*map(tuple, chunk)], float) for chunk in found.partitions()]
    rows = np.concatenate([np.zeros((0, 5)), *chunks])
    ids, seat_ids, item_ids, choices = rows[:, :4].astype(np.intp).T

    # After the answers, so that each of those has its seat.
    is_reseated = _reseat(standing, triage, seats_of(session, triage))

    known, item = np.full_like(board.known, -1), t.TriageItem
    given = select(item.id, item.known).where(item.triage_id == triage.id, item.known >= 0)
    pairs = np.array([*map(tuple, session.execute(given))], np.intp).reshape(-1, 2)
    known[standing.items(pairs[:, 0])] = pairs[:, 1]
    changed, board.known = np.flatnonzero(known != board.known), known

    answers = standing.agents(seat_ids), standing.items(item_ids), choices, rows[:, 4]
    standing.last_answer_id = int(ids.max(initial=standing.last_answer_id))
    if is_reseated or len(ids) > _RECORDED_ONE_BY_ONE or (known[changed] < 0).any():
        board.record_all(*answers)
        board.estimate()
        standing.has_news = False
    elif len(ids) or len(changed):
        for each in zip(*answers, strict=True):
            board.record(*each)
        board.fusion.chances[changed] = np.eye(board.class_count)[known[changed]]
        standing.has_news = True
