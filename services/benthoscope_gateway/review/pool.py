"""The regions that a queue ranks. Their number is bounded, so a page costs the same everywhere."""

import hashlib
import math
import threading
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import and_, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Bools, Floats, Ints, from_halves
from benthoscope.geometry.duplicates import Places
from benthoscope.images.patches import patch_side
from benthoscope_gateway.annotations.neighbours import CIRCLE_COLUMNS, circles_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.review import ranking
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.scores import BEST_FIRST
from benthoscope_gateway.review.sightings import Sightings
from benthoscope_gateway.review.summary import CLOSED, Fact, Summary

# A pool has at least this many open regions, and takes in more after each step of answers.
_OPEN_REGIONS = 10_000
_STEP = 2000
# In a continuous review it also has so many passed-over proposals, rejects for a second look, and
# annotations for the regions beside them to wait.
_PASSED_OVER, _SECOND_LOOKS, _ANNOTATIONS = 3000, 2000, 6000
_CACHED_BYTES = 256 << 20


@dataclass(frozen=True)
class Members:
    """Which regions are in a pool, with their scores, best first.

    Passed-over proposals have the score 0. They stand before the others, since the unusual regions
    are sought among the first, and the animals that a detector has never been taught are there.
    """

    version: str
    region_ids: Ints
    scores: Floats


@dataclass(frozen=True)
class Pool:
    """What the ranking needs of the members, with a row for each."""

    region_ids: Ints
    rows_by_id: Ints  # the rows, sorted by their regions' ids
    scores: Floats
    predicted_ids: Ints  # 0 without a label
    features: Floats
    places: Places
    patch_sides: Floats
    cues: Bools  # a column for each cue
    sightings: Sightings

    def rows_of(self, region_ids: Ints) -> Ints:
        """Return the row of each of the regions, all of which are in the pool."""
        return self.rows_by_id[np.searchsorted(self.region_ids, region_ids, sorter=self.rows_by_id)]


def version_of(round_: Round, summary: Summary) -> str:
    """Return a text that changes when the members have to be chosen again."""
    return f"{round_.regions_version} {_depth(summary)}"


def choose_members(session: Session, round_: Round, summary: Summary) -> Members:
    """Choose the best scored open regions, and the latest answers, which the ranking uses."""
    scores = round_.queued().with_only_columns(t.Score.region_id, t.Score.value)
    rows = session.connection().execute(scores.order_by(*BEST_FIRST).limit(_depth(summary))).all()
    passed_over = []
    if round_.offers_proposals_too:
        proposals = round_.passed_over().with_only_columns(t.Score.region_id)
        passed_over = [*session.scalars(proposals.order_by(*BEST_FIRST).limit(_PASSED_OVER))]
    region_ids = np.array(passed_over + [region_id for region_id, _ in rows], np.int64)
    values = np.array([0.0] * len(passed_over) + [value for _, value in rows])
    is_reached = np.isin(summary.region_ids, region_ids)
    closed = summary.region_ids[is_reached & summary.has(CLOSED)]
    examples = summary.region_ids[is_reached & summary.is_example()]
    too_old = np.setdiff1d(closed[: -ranking.MAX_EXAMPLES], examples[-ranking.MAX_EXAMPLES :])
    due = np.flatnonzero(summary.is_due_again())
    likeliest = summary.region_ids[due[np.argsort(summary.scores[due])[-_SECOND_LOOKS:]]]
    annotations = summary.region_ids[summary.has(Fact.QUEUED) & summary.has(Fact.ANNOTATION)]
    kept = np.concatenate([likeliest, annotations[-_ANNOTATIONS:]])
    is_member = ~np.isin(region_ids, np.setdiff1d(too_old, kept))
    return Members(version_of(round_, summary), region_ids[is_member], values[is_member])


def _depth(summary: Summary) -> int:
    """Return how far down the scores the pool reaches. It grows, so every region has its turn."""
    return _OPEN_REGIONS + _STEP * math.ceil((summary.count(CLOSED) + 1) / _STEP)


def _cache_key(_: Session, round_: Round, members: Members) -> tuple[str, bytes]:
    # Reviewers whose pools have the same members share one in memory.
    return round_.regions_version, hashlib.sha256(members.region_ids.tobytes()).digest()


def _size_in_bytes(pool: Pool) -> int:
    return pool.features.nbytes + 110 * len(pool.region_ids) + 1000


@cached(LRUCache(_CACHED_BYTES, _size_in_bytes), key=_cache_key, condition=threading.Condition())
def load_pool(session: Session, round_: Round, members: Members) -> Pool:
    regions = select(
        t.Region.id,
        t.Region.patch_side,
        t.Region.points,
        t.Region.track,
        t.Region.clarity,
        t.Region.is_doubtful,
        t.Region.persistence,
        t.Embedding.vector,
        t.Detection.cue,
        t.Detection.score,
        t.Score.label_id,
        *CIRCLE_COLUMNS,
    )
    regions = regions.outerjoin_from(t.Region, t.Embedding, embeddings.of_patch(round_.job))
    in_round = and_(
        t.Detection.region_id == t.Region.id,
        t.Detection.job_id == round_.job.id,
        t.Detection.round == (0 if round_.is_continuous else round_.number),
    )
    regions = regions.outerjoin_from(t.Region, t.Detection, in_round)
    is_its_score = (t.Score.job_id == round_.job.id) & (t.Score.round == round_.number)
    regions = regions.outerjoin_from(
        t.Region, t.Score, (t.Score.region_id == t.Region.id) & is_its_score
    )
    regions = regions.where(among(t.Region.id, members.region_ids.tolist()))
    by_id = {row.id: row for row in session.connection().execute(regions).all()}
    # Regions vanish while their volume is being deleted.
    exists = np.isin(members.region_ids, np.fromiter(by_id, np.int64))
    region_ids = members.region_ids[exists]
    rows = [by_id[region_id] for region_id in region_ids.tolist()]
    # The size is the one that was found: a corrected one would give the answer away.
    sides = np.array([row.patch_side or patch_side(row.points[2]) for row in rows])
    vectors = from_halves([row.vector for row in rows])
    cues = ranking.cue_flags([row.cue for row in rows])
    scores = members.scores[exists]
    predicted_ids = np.array([row.label_id or 0 for row in rows], np.int64)
    ranked_by = scores
    # Its features rank the passed-over proposals, so they have the scores of Stage I.
    if round_.offers_proposals_too:
        least = min((row.score for row in rows if row.score is not None), default=1)
        ranked_by = np.array([row.score or least for row in rows])
    sightings = Sightings.of(rows)
    features = ranking.features(vectors, sightings.weighted(ranked_by), sides, cues)
    return Pool(
        region_ids,
        np.argsort(region_ids),
        scores,
        predicted_ids,
        features,
        circles_of(rows),
        sides,
        cues,
        sightings,
    )
