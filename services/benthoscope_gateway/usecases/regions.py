"""Listing regions, and their patches."""

from sqlalchemy import Select, func, select, tuple_
from sqlalchemy.orm import Session, contains_eager

from benthoscope.api import review as api
from benthoscope.api.fields import Page
from benthoscope.errors import ConflictError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.patches import cut_patch
from benthoscope.images.stored import load_image
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.paging import Paging

BEST_FIRST = (t.Score.value.desc(), t.Score.region_id.desc())


def current_outline(region: t.Region) -> list[float] | None:
    """A detector's outline no longer holds once its circle has been corrected."""
    return region.outline if [region.x, region.y, region.r] == region.points else None


def show_region(region: t.Region, score: t.Score | None = None) -> api.Region:
    return api.Region(
        id=region.id,
        image_id=region.image_id,
        filename=region.image.filename,
        x=region.x,
        y=region.y,
        r=region.r,
        outline=current_outline(region),
        patch=api.Square(x=region.points[0], y=region.points[1], side=region.patch_side),
        status=region.status,
        label_ids=region.label_ids,
        score=score.value if score else None,
        predicted_label_id=score.label_id if score else None,
    )


def round_of(session: Session, job: t.Job, stage: api.ReviewStage) -> int:
    """Proposals are round 0. Candidates are those of the latest round that has a detector."""
    if stage == api.ReviewStage.PROPOSALS:
        return 0
    rounds = select(func.max(t.Task.round)).where(
        t.Task.job_id == job.id, t.Task.model_id.is_not(None)
    )
    if (latest := session.scalar(rounds)) is None:
        raise ConflictError("The job has no candidates yet. Train a detector first")
    return latest


def scores_of(job_id: int, round_number: int) -> Select[t.Score]:
    scores = select(t.Score).filter_by(job_id=job_id, round=round_number)
    return scores.join(t.Score.region).options(contains_eager(t.Score.region))


def ranked_page(session: Session, scores: Select[t.Score], paging: Paging) -> Page[api.Region]:
    if after := paging.after:
        scores = scores.where(tuple_(t.Score.value, t.Score.region_id) < (after[1], after[0]))
    rows = session.scalars(scores.order_by(*BEST_FIRST).limit(paging.limit + 1)).all()
    rows, cursor = paging.cut(rows, lambda score: (score.region_id, score.value))
    return Page(items=[show_region(score.region, score) for score in rows], next_cursor=cursor)


def patch(store: ObjectStore, region: t.Region) -> bytes:
    if region.patch_key:
        return store.get(region.patch_key, region.patch_offset or 0, region.patch_length)
    # No service has seen a region that a person added, so its patch is cut on first use.
    key = f"{region.image.volume.key}/patches/{region.id}.jpg"
    if not store.exists(key):
        pixels = load_image(store, region.image.key, region.image.sha256)
        store.put(
            key,
            encode_jpeg(cut_patch(pixels, region.points[0], region.points[1], region.patch_side)),
        )
    return store.get(key)
