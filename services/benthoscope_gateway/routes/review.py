from fastapi import APIRouter, Response
from pydantic import FiniteFloat
from sqlalchemy import select

from benthoscope.api.fields import Page
from benthoscope.api.review import (
    QueuePage,
    QueueRequest,
    Region,
    ReviewStage,
    Status,
    StoredVerdicts,
    Verdict,
    VerdictBatch,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.dependencies import Calling, Paged, PathId, Using, file_reply
from benthoscope_gateway.usecases import queue, regions, verdicts
from benthoscope_gateway.usecases.access import get
from benthoscope_gateway.usecases.paging import page_by_id

router = APIRouter(tags=["review"])


@router.get("/jobs/{job_id}/regions")
def list_job_regions(
    job_id: PathId,
    stage: ReviewStage,
    using: Using,
    caller: Calling,
    paging: Paged,
    status: Status | None = None,
    min_score: FiniteFloat | None = None,
) -> Page[Region]:
    """Proposals (stage 2) or the latest candidates (stage 4), best first."""
    with using.db.reading() as session:
        job = get(session, caller, t.Job, job_id)
        scores = regions.scores_of(job.id, regions.round_of(session, job, stage))
        if status is not None:
            scores = scores.where(t.Region.status == status)
        if min_score is not None:
            scores = scores.where(t.Score.value >= min_score)
        return regions.ranked_page(session, scores, paging)


@router.get("/images/{image_id}/regions")
def list_image_regions(
    image_id: PathId, using: Using, caller: Calling, paging: Paged
) -> Page[Region]:
    with using.db.reading() as session:
        query = select(t.Region).filter_by(image_id=get(session, caller, t.Image, image_id).id)
        return page_by_id(session, query, paging, regions.show_region)


@router.get("/regions/{region_id}")
def get_region(region_id: PathId, using: Using, caller: Calling) -> Region:
    with using.db.reading() as session:
        return regions.show_region(get(session, caller, t.Region, region_id))


@router.get(
    "/regions/{region_id}/patch", response_class=Response, responses=file_reply("image/jpeg")
)
def get_patch(region_id: PathId, using: Using, caller: Calling) -> Response:
    """The square of the image that the region's `patch` describes."""
    with using.db.reading() as session:
        region = get(session, caller, t.Region, region_id)
        return Response(regions.patch(using.store, region), media_type="image/jpeg")


@router.get("/regions/{region_id}/verdicts")
def list_verdicts(region_id: PathId, using: Using, caller: Calling, paging: Paged) -> Page[Verdict]:
    with using.db.reading() as session:
        query = select(t.Verdict).filter_by(region_id=get(session, caller, t.Region, region_id).id)
        return page_by_id(session, query, paging, Verdict.model_validate)


@router.post("/jobs/{job_id}/queue")
def next_page(job_id: PathId, request: QueueRequest, using: Using, caller: Calling) -> QueuePage:
    """Your next regions to judge. They stay on your queue until you answer them."""
    with using.db.writing() as session:
        return queue.next_page(session, caller, get(session, caller, t.Job, job_id), request)


@router.post("/verdicts")
def submit_verdicts(batch: VerdictBatch, using: Using, caller: Calling) -> StoredVerdicts:
    with using.db.writing() as session:
        stored = verdicts.submit(session, caller, batch)
        return StoredVerdicts(items=[Verdict.model_validate(verdict) for verdict in stored])
