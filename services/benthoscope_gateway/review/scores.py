"""Listing a job's proposals and candidates, by score or by likeness."""

import heapq
from collections.abc import Sequence

from sqlalchemy import Select, select, tuple_
from sqlalchemy.orm import Session, aliased, contains_eager

from benthoscope.api import review as api
from benthoscope.api.fields import Page
from benthoscope.arrays import from_halves
from benthoscope.errors import ConflictError
from benthoscope_gateway.annotations.regions import LISTED, has_label, has_status, show_regions
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.jobs import detector_round
from benthoscope_gateway.review import ranking

BEST_FIRST = (t.Score.value.desc(), t.Score.region_id.desc())
_COMPARED_AT_ONCE = 4096


def show_scored(session: Session, caller: Caller, scores: Sequence[t.Score]) -> list[api.Region]:
    return show_regions(session, caller, [score.region for score in scores], scores)


def round_of(session: Session, job: t.Job, stage: api.ReviewStage | None) -> int:
    """Proposals are round 0. Candidates are those of the latest round that has a detector."""
    if stage == api.ReviewStage.PROPOSALS:
        return 0
    if (latest := detector_round(session, job)) is None and stage is not None:
        raise ConflictError("The job has no candidates yet. Train a detector first")
    return latest or 0


def scores_of(job_id: int, round_number: int) -> Select[t.Score]:
    return select(t.Score).filter_by(job_id=job_id, round=round_number).join(t.Score.region)


def latest_scores_of(job_id: int, round_number: int) -> Select[t.Score]:
    """Select each region's score of the latest round that found it, up to this one."""
    later = aliased(t.Score)
    is_outdated = select(later.id).filter_by(region_id=t.Score.region_id, job_id=job_id)
    is_outdated = is_outdated.where(later.round > t.Score.round, later.round <= round_number)
    scores = select(t.Score).filter_by(job_id=job_id).join(t.Score.region)
    return scores.where(t.Score.round <= round_number, ~is_outdated.exists())


def listed_scores(
    scores: Select[t.Score],
    status: api.Status | None,
    label_ids: Sequence[int] | None,
    min_score: float | None,
    max_score: float | None,
    region_ids: Sequence[int] | None,
) -> Select[t.Score]:
    scores = scores.where(LISTED)
    if status is not None:
        scores = scores.where(has_status(status))
    if label_ids is not None:
        predicted = (t.Region.status == api.Status.UNREVIEWED) & t.Score.label_id.in_(label_ids)
        scores = scores.where(has_label(label_ids) | predicted)
    if min_score is not None:
        scores = scores.where(t.Score.value >= min_score)
    if max_score is not None:
        scores = scores.where(t.Score.value <= max_score)
    return scores.where(t.Score.region_id.in_(region_ids)) if region_ids else scores


def load_scores(
    session: Session, scores: Select[t.Score], region_ids: Sequence[int]
) -> list[t.Score]:
    """Return the regions' scores with the regions loaded, in the order of `region_ids`."""
    query = scores.where(t.Score.region_id.in_(region_ids)).options(contains_eager(t.Score.region))
    by_region = {score.region_id: score for score in session.scalars(query)}
    return [by_region[region_id] for region_id in region_ids if region_id in by_region]


def ranked_page(
    session: Session, caller: Caller, scores: Select[t.Score], paging: Paging
) -> Page[api.Region]:
    if after := paging.after:
        scores = scores.where(tuple_(t.Score.value, t.Score.region_id) < (after[1], after[0]))
    query = scores.options(contains_eager(t.Score.region)).order_by(*BEST_FIRST)
    rows = session.scalars(query.limit(paging.limit + 1)).all()
    rows, cursor = paging.cut(rows, lambda score: (score.region_id, score.value))
    return Page(items=show_scored(session, caller, rows), next_cursor=cursor)


def similar_page(
    session: Session,
    caller: Caller,
    job: t.Job,
    scores: Select[t.Score],
    example: t.Region,
    paging: Paging,
) -> Page[api.Region]:
    """Return a page sorted by likeness to the example. All are compared, a chunk at a time."""
    # A later job may have found the example again, and embedded it with another embedder.
    by_job = select(t.Embedding).where(embeddings.of_patch(job), t.Region.id == example.id)
    own = session.scalar(by_job) or embeddings.patch_embedding(session, example.id)
    if own is None:
        raise ConflictError("Only regions that a job found and embedded can be compared")
    comparable = scores.with_only_columns(t.Score.region_id, t.Embedding.vector).join(
        t.Embedding, embeddings.by_embedder(own.embedder)
    )
    vector, after = from_halves([own.vector])[0], paging.after
    nearest: list[tuple[float, int]] = []
    rows = session.execute(comparable.execution_options(yield_per=_COMPARED_AT_ONCE))
    for chunk in rows.partitions():
        ids, vectors = zip(*chunk, strict=True)
        cosines = ranking.similarity(from_halves(vectors), vector).tolist()
        later = (p for p in zip(cosines, ids, strict=True) if not after or p < after[::-1])
        nearest = heapq.nlargest(paging.limit + 1, [*nearest, *later])
    page, cursor = paging.cut(nearest, lambda pair: pair[::-1])
    found = load_scores(session, scores, [region_id for _, region_id in page])
    return Page(items=show_scored(session, caller, found), next_cursor=cursor)
