"""The candidates that a check may cover, and those that it must leave to the queue."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, exists, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Status
from benthoscope.geometry.duplicates import pairs_among, pairs_between
from benthoscope.geometry.same_animal import BESIDE_ANNOTATION
from benthoscope_gateway.annotations.neighbours import CIRCLE_COLUMNS, circles_of, regions_on
from benthoscope_gateway.annotations.sightings import in_tracks_of, is_best_found
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.jobs.finishing import is_waiting
from benthoscope_gateway.review.continuous.prospects import prospects_of
from benthoscope_gateway.review.pool import load_pool
from benthoscope_gateway.review.rounds import load_round
from benthoscope_gateway.review.scores import BEST_FIRST, scores_of
from benthoscope_gateway.review.state import current_state

_LIKELY = 0.5

# A region's id, and the columns of its circle.
Candidate = Row[*tuple[Any, ...]]
CANDIDATE_COLUMNS = (t.Region.id, *CIRCLE_COLUMNS)


def is_untouched() -> tuple[ColumnElement[bool], ...]:
    """Return the conditions that a region waits for an answer, and has been on nobody's page."""
    return *is_waiting(), ~exists().where(t.View.region_id == t.Region.id).correlate(t.Region)


def is_unannotated() -> ColumnElement[bool]:
    """Return the condition that no sighting of a region's track is an annotation.

    A doubtful sighting of an annotated animal waits in the queue, but is no further animal.
    """
    other = aliased(t.Region)
    annotated = other.track == t.Region.track, other.status == Status.ACCEPTED
    return ~exists().where(*annotated).correlate_except(other)


def pool(job_id: int, round_number: int, min_score: float, label_id: int | None) -> Select[t.Score]:
    waiting = scores_of(job_id, round_number).where(t.Score.value >= min_score, *is_untouched())
    waiting = waiting.where(is_best_found(job_id, round_number), is_unannotated())
    return waiting.where(t.Score.label_id == label_id) if label_id else waiting


def is_member_of(check: t.BulkCheck) -> ColumnElement[bool]:
    own = t.BulkMember.region_id == t.Region.id, t.BulkMember.check_id == check.id
    return exists().where(*own).correlate(t.Region)


def next_candidates(session: Session, check: t.BulkCheck, count: int) -> list[Candidate]:
    """Return the best that are no members yet, without any that may repeat an animal."""
    covered = pool(check.job_id or 0, check.round, check.min_score, check.label_id)
    left = covered.where(~is_member_of(check))
    query = left.with_only_columns(*CANDIDATE_COLUMNS).order_by(*BEST_FIRST)
    may_be_annotated = (t.Region.status == Status.ACCEPTED) | (
        (t.Region.status == Status.UNREVIEWED) & is_member_of(check)
    )
    ranks = {region_id: rank for rank, region_id in enumerate(_likeliest(session, check))}
    likeliest = session.execute(query.where(among(t.Region.id, ranks))).all()
    likeliest = sorted(likeliest, key=lambda row: ranks[row.id])
    wanted = count + count // 4
    while True:
        rows = likeliest[:wanted]
        if len(rows) < wanted:
            others = query.where(~among(t.Region.id, ranks))
            rows += session.execute(others.limit(wanted - len(rows))).all()
        kept = apart_from(session, rows, may_be_annotated)
        repeats = {later for _, later in pairs_among(BESIDE_ANNOTATION, circles_of(kept))}
        kept = [row for index, row in enumerate(kept) if index not in repeats]
        if len(kept) >= count or len(rows) < wanted:
            return kept[:count]
        wanted = 2 * wanted


def _likeliest(session: Session, check: t.BulkCheck) -> list[int]:
    """Return the surest regions of a continuous review, whose chances rank better than scores."""
    round_ = load_round(session, session.get_one(t.Job, check.job_id), check.round)
    if not round_.is_continuous:
        return []
    state = current_state(session, round_, check.detector_id)
    chances = prospects_of(session, round_, state).chances
    rows = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= _LIKELY)]
    return [*load_pool(session, round_, state.members).region_ids[rows].tolist()]


def other_sightings(session: Session, labels: Mapping[int, list[int]]) -> dict[int, list[int]]:
    """Return the waiting sightings of these members' tracks, each with its member's labels."""
    named = select(t.Region.track, t.Region.id).where(among(t.Region.id, labels))
    by_track = {track: labels[key] for track, key in session.execute(named)}
    others = select(*CANDIDATE_COLUMNS, t.Region.track).where(
        in_tracks_of(labels), ~among(t.Region.id, labels), *is_untouched()
    )
    others = others.where(~t.Region.is_doubtful, t.Region.patch_key.is_not(None))
    rows = apart_from(session, session.execute(others).all(), t.Region.status == Status.ACCEPTED)
    return {row.id: by_track[row.track] for row in rows}


def apart_from(
    session: Session, candidates: Sequence[Candidate], others: ColumnElement[bool]
) -> list[Candidate]:
    """Leave out the candidates that lie beside a region that meets the condition."""
    near = regions_on(session, {each.image_id for each in candidates}, others)
    is_apart = np.ones(len(candidates), bool)
    is_apart[pairs_between(BESIDE_ANNOTATION, circles_of(candidates), circles_of(near))[:, 0]] = 0
    return [each for each, keeps in zip(candidates, is_apart, strict=True) if keeps]
