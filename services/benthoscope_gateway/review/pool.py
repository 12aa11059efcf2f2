"""The regions that a queue ranks. They are bounded, so a page costs the same on any volume."""

import math
import threading
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.arrays import Floats, from_halves
from benthoscope.geometry.duplicates import Places
from benthoscope.images.patches import patch_side
from benthoscope_gateway.annotations.neighbours import CIRCLE_COLUMNS, circles_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.scores import BEST_FIRST, scores_of
from benthoscope_gateway.volumes.zones import in_a_zone, zones_of

_UNANSWERED = 10_000
_GROWTH = 2000
_CACHED_BYTES = 256 << 20


@dataclass(frozen=True)
class Pool:
    """The best scored regions of a round, best first."""

    region_ids: list[int]
    rows: dict[int, int]  # by region id
    features: Floats
    places: Places
    patch_sides: Floats


def queued_scores(job: t.Job, round_number: int) -> Select[t.Score]:
    return scores_of(job.id, round_number).where(~in_a_zone())


def _state(session: Session, job: t.Job, round_number: int) -> Hashable:
    """Changes when the round gains regions or a zone comes or goes, on any gateway."""
    tasks = session.scalars(select(t.Task).filter_by(job_id=job.id, round=round_number))
    # While a task runs, only a tenth more counts, or every page would load the pool anew.
    progress = frozenset(
        (
            task.id,
            task.state,
            task.phase,
            int(math.log(task.done + 1, 1.1)) if task.state in ACTIVE_STATES else task.done,
        )
        for task in tasks
    )
    zones = tuple(zone.id for zone in zones_of(session, job.volume_id))
    return job.volume.collection, progress, zones


@cached(LRUCache(256), key=_state, lock=threading.Lock())
def queue_length(session: Session, job: t.Job, round_number: int) -> int:
    scores = queued_scores(job, round_number)
    if not zones_of(session, job.volume_id):  # then an index has the answer, and no region is read
        scores = select(t.Score).filter_by(job_id=job.id, round=round_number)
    return session.scalars(scores.with_only_columns(func.count(t.Score.region_id))).one()


def pool_of(session: Session, job: t.Job, round_number: int, answered: int) -> Pool:
    """It grows with the answers, so every region has its turn."""
    return _load(
        session, job, round_number, _UNANSWERED + _GROWTH * math.ceil((answered + 1) / _GROWTH)
    )


@cached(
    LRUCache(
        _CACHED_BYTES, getsizeof=lambda pool: pool.features.nbytes + 50 * len(pool.places) + 1000
    ),
    key=lambda session, job, round_number, size: (_state(session, job, round_number), size),
    condition=threading.Condition(),
)
def _load(session: Session, job: t.Job, round_number: int, size: int) -> Pool:
    embedding = case((t.Region.embedding_model == job.embedder_key, t.Region.embedding))
    query = queued_scores(job, round_number).with_only_columns(
        t.Score.region_id,
        t.Score.value,
        t.Region.patch_side,
        t.Region.points,
        embedding,
        *CIRCLE_COLUMNS,
    )
    rows = session.execute(query.order_by(*BEST_FIRST).limit(size)).all()
    ids = [row[0] for row in rows]
    # The size is the one that was found: a corrected one would give the answer away.
    sides = np.array([row[2] or patch_side(row[3][2]) for row in rows])
    features = ranking.features(
        from_halves([row[4] for row in rows]), np.array([row[1] for row in rows]), sides
    )
    by_id = {region_id: index for index, region_id in enumerate(ids)}
    return Pool(ids, by_id, features, circles_of(rows), sides)
