"""Keeps the state of each agent's queue up to date, without reading all her verdicts again.

The state is a summary of the regions, and the members of the pool. A request starts from the
latest state that it can find, in this gateway's memory or in the database's checkpoint, and reads
only the regions that the volume's log of changes names since then. All verdicts are read only for
an agent's first request in a round, and when the round's rules change, as they do with a new zone.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.arrays import from_npz, to_npz
from benthoscope.errors import NotFoundError, UnavailableError
from benthoscope_gateway.annotations.changes import changes_since, last_change_id
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.review import pool
from benthoscope_gateway.review.answers import summarise, summarise_volume
from benthoscope_gateway.review.rounds import Round, load_round, queue_length
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# Raise it whenever a summary's content changes, so that older checkpoints are built again.
_FORMAT = 4
# A gateway that has just started reads at most about this many changed regions.
_CHANGES_BETWEEN_CHECKPOINTS = 500
_CACHED_BYTES = 64 << 20


@dataclass(frozen=True)
class QueueKey:
    job_id: int
    round: int
    agent_id: int


@dataclass(frozen=True)
class QueueState:
    key: QueueKey
    summary_version: str
    summary: Summary
    members: pool.Members
    last_change_id: int
    # How far the checkpoint lags behind, in changed regions.
    unsaved_changes: int


def _size_in_bytes(state: QueueState) -> int:
    return 70 * len(state.summary.region_ids) + 16 * len(state.members.region_ids) + 1000


_states: LRUCache[QueueKey, QueueState] = LRUCache(_CACHED_BYTES, _size_in_bytes)
# The app asks for a page and for the progress at once. One waits for the other's result.
_queue_locks: WeakValueDictionary[QueueKey, threading.Lock] = WeakValueDictionary()
_memory_lock = threading.Lock()


def current_state(session: Session, round_: Round, agent_id: int) -> QueueState:
    """Return the state of the agent's queue. `session` is a snapshot, and nothing is written."""
    key = QueueKey(round_.job.id, round_.number, agent_id)
    with _memory_lock:
        queue_lock = _queue_locks.setdefault(key, threading.Lock())
    with queue_lock:
        known = _latest_known(session, round_, key)
        state = _caught_up(session, round_, known) if known else _built(session, round_, key)
        _remember(state)
    return state


def count_open(session: Session, round_: Round, state: QueueState) -> int:
    """Return how many of the round's regions still wait for the agent's answer."""
    return max(queue_length(session, round_) - state.summary.count(Fact.DONE), 0)


def save_checkpoint(db: Database, state: QueueState) -> None:
    """Store the state if its checkpoint lags far enough behind.

    Call it after the reply has been sent. A checkpoint only saves time, so a failure is no error.
    """
    if state.unsaved_changes < _CHANGES_BETWEEN_CHECKPOINTS:
        return
    with _memory_lock:
        if _states.get(state.key, state) is not state:
            return  # A later request has saved it, or is about to.
    _remember(replace(state, unsaved_changes=0))
    arrays = vars(state.summary) | {
        "member_ids": state.members.region_ids,
        "member_scores": state.members.scores,
    }
    checkpoint = t.QueueCheckpoint(
        **vars(state.key),
        summary_version=state.summary_version,
        pool_version=state.members.version,
        last_change_id=state.last_change_id,
        arrays=to_npz(**arrays),
    )
    with suppress(NotFoundError, UnavailableError), db.writing() as session:
        lock(session, t.Job, state.key.job_id)
        session.execute(delete(t.QueueCheckpoint).filter_by(**vars(state.key)))
        session.add(checkpoint)


def follow_verdicts(db: Database, agent_id: int, region_ids: set[int]) -> None:
    """Bring the agent's queues up to date after her verdicts on these regions.

    A program may send any number of verdicts without asking for a page. Its next page must not
    have to read them all.
    """
    latest_rounds = select(t.Score.job_id, func.max(t.Score.round)).group_by(t.Score.job_id)
    states = []
    with suppress(UnavailableError), db.snapshot() as session:
        found_in = session.execute(latest_rounds.where(t.Score.region_id.in_(region_ids))).all()
        for job_id, round_number in found_in:
            round_ = load_round(session, session.get_one(t.Job, job_id), round_number)
            states.append(current_state(session, round_, agent_id))
    for state in states:
        save_checkpoint(db, state)


def _remember(state: QueueState) -> None:
    with _memory_lock:
        if _size_in_bytes(state) <= _CACHED_BYTES:
            _states[state.key] = state


def _summary_version(round_: Round) -> str:
    return f"{_FORMAT} {round_.rules_version}"


def _latest_known(session: Session, round_: Round, key: QueueKey) -> QueueState | None:
    """Return the later of the states in memory and in the checkpoint, if its rules still hold."""
    version = _summary_version(round_)
    with _memory_lock:
        remembered = _states.get(key)
    if remembered and remembered.summary_version != version:
        remembered = None
    checkpoints = select(t.QueueCheckpoint).filter_by(**vars(key), summary_version=version)
    if remembered:
        checkpoints = checkpoints.where(
            t.QueueCheckpoint.last_change_id > remembered.last_change_id
        )
    checkpoint = session.scalar(checkpoints)
    if checkpoint is None:
        return remembered
    arrays = from_npz(checkpoint.arrays)
    summary = Summary(**{field.name: arrays[field.name] for field in fields(Summary)})
    members = pool.Members(checkpoint.pool_version, arrays["member_ids"], arrays["member_scores"])
    return QueueState(key, version, summary, members, checkpoint.last_change_id, unsaved_changes=0)


def _built(session: Session, round_: Round, key: QueueKey) -> QueueState:
    change_id = last_change_id(session, round_.job.volume_id)
    summary = summarise_volume(session, round_, key.agent_id)
    return QueueState(
        key=key,
        summary_version=_summary_version(round_),
        summary=summary,
        members=pool.choose_members(session, round_, summary),
        last_change_id=change_id,
        unsaved_changes=_CHANGES_BETWEEN_CHECKPOINTS,
    )


def _caught_up(session: Session, round_: Round, state: QueueState) -> QueueState:
    changed, change_id = changes_since(session, round_.job.volume_id, state.last_change_id)
    lacks_a_member = False
    if changed:
        before = state.summary
        fresh = summarise(session, round_, state.key.agent_id, changed)
        # An undo reopens a region, which may have left the pool long ago.
        was_closed = before.has(CLOSED) & np.isin(before.region_ids, [*changed])
        reopened = np.setdiff1d(before.region_ids[was_closed], fresh.region_ids[fresh.has(CLOSED)])
        lacks_a_member = not np.isin(reopened, state.members.region_ids).all()
        state = replace(
            state,
            summary=before.replacing(changed, fresh),
            last_change_id=change_id,
            unsaved_changes=state.unsaved_changes + len(changed),
        )
    if lacks_a_member or state.members.version != pool.version_of(round_, state.summary):
        members = pool.choose_members(session, round_, state.summary)
        state = replace(state, members=members, unsaved_changes=_CHANGES_BETWEEN_CHECKPOINTS)
    return state
