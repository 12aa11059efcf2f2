"""Listing regions."""

import heapq
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, func, select, tuple_
from sqlalchemy.orm import Session, contains_eager

from benthoscope.api import review as api
from benthoscope.api.fields import Page
from benthoscope.arrays import from_halves
from benthoscope.errors import ConflictError
from benthoscope.geometry.shapes import Shape, box_of, polygon_of
from benthoscope.taxonomy import Taxonomy
from benthoscope.v1.common_pb2 import Extent
from benthoscope_gateway import ranking
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.access import Caller
from benthoscope_gateway.usecases.consensus import consensus
from benthoscope_gateway.usecases.jobs import detector_round
from benthoscope_gateway.usecases.labels import taxonomy_of
from benthoscope_gateway.usecases.merges import merges_of
from benthoscope_gateway.usecases.neighbours import annotations_in_patches
from benthoscope_gateway.usecases.opinions import opinions_of
from benthoscope_gateway.usecases.paging import Paging, rows_by_id
from benthoscope_gateway.usecases.patches import square_of
from benthoscope_gateway.usecases.verdicts import verdicts_by_region
from benthoscope_gateway.usecases.zones import in_a_zone

BEST_FIRST = (t.Score.value.desc(), t.Score.region_id.desc())
# What nobody has judged is hidden if it lies in a zone, or was added and then taken back.
LISTED = (t.Region.status != api.Status.UNREVIEWED) | (
    select(t.Score.id).where(t.Score.region_id == t.Region.id).correlate(t.Region).exists()
    & ~in_a_zone()
)
# Another region stands for the animal of a merged one, or of an unjudged one on an annotation.
DISTINCT = ~t.Region.on_annotation | t.Region.status.not_in(
    [api.Status.UNREVIEWED, api.Status.MERGED]
)
_COMPARED_AT_ONCE = 4096


def current_shape(region: t.Region) -> tuple[Shape, list[float] | None]:
    """With its outline. Neither holds any longer once the circle has been corrected."""
    is_fitted_point = region.shape == Shape.POINT and region.refined
    if [region.x, region.y, region.r] != region.points or is_fitted_point:
        return Shape.CIRCLE, None
    return Shape(region.shape), region.outline


def extent_of(region: t.Region) -> Extent | None:
    """Of a shape that has a width and a height of its own."""
    shape, outline = current_shape(region)
    if shape not in (Shape.RECTANGLE, Shape.ELLIPSE, Shape.POLYGON) or not outline:
        return None
    left, top, right, bottom = box_of(shape, outline)
    return Extent(width=right - left, height=bottom - top)


def _drawn_outline(region: t.Region) -> list[float] | None:
    shape, outline = current_shape(region)
    if shape == Shape.ELLIPSE and outline:
        outline = polygon_of(shape, outline).round(1).ravel().tolist()
    elif shape == Shape.LINE and outline:
        # There and back again, so that it stays a line when it is drawn as a polygon.
        outline = [*outline, *polygon_of(shape, outline)[-2:0:-1].ravel().tolist()]
    return outline


def show_regions(
    session: Session, caller: Caller, regions: Sequence[t.Region], scores: Sequence[t.Score] = ()
) -> list[api.Region]:
    verdicts = verdicts_by_region(session, [region.id for region in regions])
    by_region = {score.region_id: score for score in scores}
    taxonomy = taxonomy_of(session, caller.project_id)
    tracked = select(t.Region.track, func.count()).group_by(t.Region.track)
    tracks = {region.track for region in regions} - {None}
    lengths = (
        dict(session.execute(tracked.where(t.Region.track.in_(tracks))).all()) if tracks else {}
    )
    shown = [
        _show(r, caller, taxonomy, verdicts[r.id], by_region.get(r.id), lengths.get(r.track, 1))
        for r in regions
    ]
    annotations = annotations_in_patches(session, regions)
    merged = Counter(merge.into_id for merge in merges_of(session, annotations))
    for each in shown:
        each.annotations, each.merged_count = annotations[each.id], merged[each.id]
    return shown


def show_scored(session: Session, caller: Caller, scores: Sequence[t.Score]) -> list[api.Region]:
    return show_regions(session, caller, [score.region for score in scores], scores)


def _show(
    region: t.Region,
    caller: Caller,
    taxonomy: Taxonomy,
    verdicts: list[t.Verdict],
    score: t.Score | None,
    track_length: int,
) -> api.Region:
    own = consensus((v for v in verdicts if v.agent_id == caller.agent_id), taxonomy)
    added = region.patch_key is None and verdicts[0].agent_id == caller.agent_id
    return api.Region(
        id=region.id,
        image_id=region.image_id,
        filename=region.image.filename,
        image_width=region.image.width,
        image_height=region.image.height,
        x=region.x,
        y=region.y,
        r=region.r,
        outline=_drawn_outline(region),
        patch=square_of(region),
        status=region.status,
        label_ids=region.label_ids,
        own=api.Answer(
            decision=own.standing[0].decision,
            label_ids=own.label_ids,
            reject_kind=own.standing[0].reject_kind,
            level=own.standing[0].level,
            circle=api.Circle(**own.circle) if own.circle else None,
        )
        if own.standing
        else None,
        added_by_key=verdicts[0].key if added else None,
        score=score.value if score else None,
        predicted_label_id=taxonomy.valid(score.label_id) if score and score.label_id else None,
        track_length=track_length,
        opinions=opinions_of(verdicts, taxonomy),
        on_annotation=region.on_annotation,
    )


def round_of(session: Session, job: t.Job, stage: api.ReviewStage) -> int:
    """Proposals are round 0. Candidates are those of the latest round that has a detector."""
    if stage == api.ReviewStage.PROPOSALS:
        return 0
    if (latest := detector_round(session, job)) is None:
        raise ConflictError("The job has no candidates yet. Train a detector first")
    return latest


def scores_of(job_id: int, round_number: int) -> Select[t.Score]:
    return select(t.Score).filter_by(job_id=job_id, round=round_number).join(t.Score.region)


def labels_meant(
    session: Session, caller: Caller, label_id: int | None, finer: bool
) -> list[int] | None:
    """By a filter: the label's synonyms too, and with `finer` all that it covers."""
    if label_id is None:
        return None
    taxonomy = taxonomy_of(session, caller.project_id)
    valid = taxonomy.valid(label_id)
    covered = (key for key in taxonomy.nodes if taxonomy.covers(valid, key))
    return [key for key in covered if finer or taxonomy.valid(key) == valid]


def has_label(label_ids: Sequence[int]) -> ColumnElement[bool]:
    return t.Region.labels.any(t.RegionLabel.label_id.in_(label_ids))


def _has_status(status: api.Status) -> ColumnElement[bool]:
    """The unreviewed regions are those that still need an answer."""
    has_it = t.Region.status == status
    return has_it & DISTINCT if status == api.Status.UNREVIEWED else has_it


def listed_scores(
    job_id: int,
    round_number: int,
    status: api.Status | None,
    label_ids: Sequence[int] | None,
    min_score: float | None,
    max_score: float | None,
    region_ids: Sequence[int] | None,
) -> Select[t.Score]:
    scores = scores_of(job_id, round_number).where(LISTED)
    if status is not None:
        scores = scores.where(_has_status(status))
    if label_ids is not None:
        predicted = (t.Region.status == api.Status.UNREVIEWED) & t.Score.label_id.in_(label_ids)
        scores = scores.where(has_label(label_ids) | predicted)
    if min_score is not None:
        scores = scores.where(t.Score.value >= min_score)
    if max_score is not None:
        scores = scores.where(t.Score.value <= max_score)
    return scores.where(t.Score.region_id.in_(region_ids)) if region_ids else scores


def listed_in_volume(
    volume_id: int,
    status: api.Status | None,
    label_ids: Sequence[int] | None,
    refined: bool | None,
    unlabelled: bool,
) -> Select[t.Region]:
    query = select(t.Region).join(t.Image).where(t.Image.volume_id == volume_id, LISTED)
    query = query.where(DISTINCT if status is None else _has_status(status))
    if label_ids is not None:
        query = query.where(has_label(label_ids))
    if unlabelled:
        query = query.where(~t.Region.labels.any())
    return query if refined is None else query.where(t.Region.refined == refined)


def load_scores(
    session: Session, scores: Select[t.Score], region_ids: Sequence[int]
) -> list[t.Score]:
    """With their regions, in the order of `region_ids`."""
    query = scores.where(t.Score.region_id.in_(region_ids)).options(contains_eager(t.Score.region))
    by_region = {score.region_id: score for score in session.scalars(query)}
    return [by_region[region_id] for region_id in region_ids if region_id in by_region]


def latest_detections(session: Session, regions: Sequence[t.Region]) -> list[t.Score]:
    """For each region that a detector has found, the latest score."""
    scores = select(t.Score).where(t.Score.region_id.in_(r.id for r in regions), t.Score.round > 0)
    return list({s.region_id: s for s in session.scalars(scores.order_by(t.Score.id))}.values())


def regions_by_id(session: Session, caller: Caller, region_ids: Sequence[int]) -> list[api.Region]:
    """In that order."""
    rows = session.scalars(select(t.Region).where(t.Region.id.in_(region_ids)))
    regions = sorted(rows, key=lambda region: region_ids.index(region.id))
    return show_regions(session, caller, regions, latest_detections(session, regions))


def region_page(
    session: Session, caller: Caller, regions: Select[t.Region], paging: Paging
) -> Page[api.Region]:
    rows, cursor = rows_by_id(session, regions, paging)
    items = show_regions(session, caller, rows, latest_detections(session, rows))
    return Page(items=items, next_cursor=cursor)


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
    session: Session, caller: Caller, scores: Select[t.Score], example: t.Region, paging: Paging
) -> Page[api.Region]:
    """Most like the example first. All are compared, a chunk at a time."""
    if example.embedding is None:
        raise ConflictError("Only regions that a job found and embedded can be compared")
    comparable = scores.with_only_columns(t.Score.region_id, t.Region.embedding).where(
        t.Region.embedding_model == example.embedding_model
    )
    vector, after = from_halves([example.embedding])[0], paging.after
    nearest: list[tuple[float, int]] = []
    rows = session.execute(comparable.execution_options(yield_per=_COMPARED_AT_ONCE))
    for chunk in rows.partitions():
        ids, embeddings = zip(*chunk, strict=True)
        cosines = ranking.similarity(from_halves(embeddings), vector).tolist()
        later = (p for p in zip(cosines, ids, strict=True) if not after or p < after[::-1])
        nearest = heapq.nlargest(paging.limit + 1, [*nearest, *later])
    page, cursor = paging.cut(nearest, lambda pair: pair[::-1])
    found = load_scores(session, scores, [region_id for _, region_id in page])
    return Page(items=show_scored(session, caller, found), next_cursor=cursor)
