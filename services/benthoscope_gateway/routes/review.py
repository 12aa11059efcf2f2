from fastapi import APIRouter, BackgroundTasks
from sqlalchemy import select

from benthoscope.api.fields import Page
from benthoscope.api.review import (
    Effort,
    QueuePage,
    QueueRequest,
    Radii,
    RadiiRequest,
    ReviewProgress,
    ReviewStage,
    StoredVerdicts,
    Verdict,
    VerdictBatch,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.callers import Annotator, Viewer
from benthoscope_gateway.routes.dependencies import Paged, PathId, Using
from benthoscope_gateway.usecases import queue, verdicts
from benthoscope_gateway.usecases.access import get
from benthoscope_gateway.usecases.effort import effort_of
from benthoscope_gateway.usecases.finishing import finish_exhausted_reviews
from benthoscope_gateway.usecases.opinions import outcomes_of
from benthoscope_gateway.usecases.paging import page_by_id
from benthoscope_gateway.usecases.patches import cut_while_decoded
from benthoscope_gateway.usecases.progress import progress
from benthoscope_gateway.usecases.radii import suggested_radii
from benthoscope_gateway.usecases.regions import round_of

router = APIRouter(tags=["review"])


@router.post("/jobs/{job_id}/queue")
def next_page(job_id: PathId, request: QueueRequest, using: Using, caller: Annotator) -> QueuePage:
    """Your next regions to judge, ranked by your answers so far. They stay until you answer.

    A region on an animal that is annotated is left out. One on the same animal as a region that
    you hold waits for your answer on that.
    """
    while True:
        # Ranking takes a while, and must not hold up other writers.
        with using.db.reading() as session:
            job = get(session, caller, t.Job, job_id)
            round_number = round_of(session, job, request.stage)
            choice = queue.choose_page(session, caller, job, round_number, request)
        with using.db.writing() as session:
            page = queue.hand_out(session, caller, job, round_number, choice)
        # If all that were chosen have turned out to lie on annotations, others take their place.
        if page.items or page.remaining == 0 or not choice.radii:
            return page


@router.get("/jobs/{job_id}/progress")
def get_progress(
    job_id: PathId, stage: ReviewStage, using: Using, caller: Viewer
) -> ReviewProgress:
    with using.db.reading() as session:
        return progress(session, caller, get(session, caller, t.Job, job_id), stage)


@router.post("/jobs/{job_id}/radii")
def suggest_radii(job_id: PathId, request: RadiiRequest, using: Using, caller: Viewer) -> Radii:
    """The radii that the circles fitted so far suggest for these regions. Nothing is changed."""
    with using.db.reading() as session:
        job = get(session, caller, t.Job, job_id)
        rounds = (
            suggested_radii(session, job, n, request.region_ids) for n in range(job.round + 1)
        )
        return Radii(by_region_id={i: r for radii in rounds for i, r in radii.items()})


@router.get("/jobs/{job_id}/effort")
def get_effort(job_id: PathId, using: Using, caller: Viewer) -> Effort:
    """Of all reviewers together. The times are modelled, not measured."""
    with using.db.reading() as session:
        return effort_of(session, get(session, caller, t.Job, job_id))


@router.post("/verdicts")
def submit_verdicts(
    batch: VerdictBatch, using: Using, caller: Annotator, afterwards: BackgroundTasks
) -> StoredVerdicts:
    with using.db.writing() as session:
        stored = verdicts.submit(session, caller, batch)
        finish_exhausted_reviews(session, caller, stored)
        outcomes = outcomes_of(session, caller, {verdict.region_id for verdict in stored})

    def cut_patches(region_ids: set[int]) -> None:
        with using.db.reading() as session:
            regions = session.scalars(select(t.Region).where(t.Region.id.in_(region_ids)))
            cut_while_decoded(using.store, regions)

    if placed := {verdict.region_id for verdict in stored if verdict.circle}:
        afterwards.add_task(cut_patches, placed)
    items = [Verdict.model_validate(verdict) for verdict in stored]
    return StoredVerdicts(items=items, outcomes=outcomes)


@router.get("/regions/{region_id}/verdicts")
def list_verdicts(region_id: PathId, using: Using, caller: Viewer, paging: Paged) -> Page[Verdict]:
    with using.db.reading() as session:
        query = select(t.Verdict).filter_by(region_id=get(session, caller, t.Region, region_id).id)
        return page_by_id(session, query, paging, Verdict.model_validate)
