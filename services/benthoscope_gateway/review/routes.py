from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query
from pydantic import FiniteFloat
from sqlalchemy import select

from benthoscope.api.fields import MAX_PATCHES, Id, Page
from benthoscope.api.progress import Effort, ReviewProgress
from benthoscope.api.review import (
    QueuePage,
    QueueRequest,
    Radii,
    RadiiRequest,
    Region,
    ReviewStage,
    Status,
    StoredVerdicts,
    Verdict,
    VerdictBatch,
)
from benthoscope_gateway.annotations import regions, verdicts
from benthoscope_gateway.annotations.opinions import outcomes_of
from benthoscope_gateway.annotations.patches import cut_while_decoded
from benthoscope_gateway.annotations.sightings import is_best_found
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BackendsDep,
    Paged,
    PathId,
)
from benthoscope_gateway.jobs.effort import effort_of
from benthoscope_gateway.jobs.finishing import finish_exhausted_reviews
from benthoscope_gateway.jobs.jobs import first_task
from benthoscope_gateway.review import queue, radii
from benthoscope_gateway.review.continuous.fitting import regions_to_fit
from benthoscope_gateway.review.continuous.steering import steer
from benthoscope_gateway.review.progress import progress
from benthoscope_gateway.review.rounds import load_round
from benthoscope_gateway.review.scores import (
    latest_scores_of,
    listed_scores,
    ranked_page,
    round_of,
    scores_of,
    similar_page,
)
from benthoscope_gateway.review.state import current_state, follow_verdicts, save_checkpoint
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tracks.linking import link_drawings

router = APIRouter(tags=["review"])


@router.post("/jobs/{job_id}/queue")
def next_page(
    job_id: PathId,
    request: QueueRequest,
    backends: BackendsDep,
    runner: RunnerDep,
    caller: Annotator,
    afterwards: BackgroundTasks,
) -> QueuePage:
    """Your next regions to judge, ranked by your answers so far. They stay until you answer.

    A region on an animal that is annotated is left out. One on the same animal as a region that
    you hold waits for your answer on that.
    """
    while True:
        # Ranking takes a while, and must not hold up other writers.
        with backends.db.snapshot() as session:
            job = get(session, caller, t.Job, job_id)
            round_ = load_round(session, job, round_of(session, job, request.stage))
            state = current_state(session, round_, caller.agent_id)
            chosen = queue.choose_page(session, round_, state, request)
        with backends.db.writing() as session:
            page = queue.hand_out(session, caller, round_, chosen)
        # If all that were chosen have turned out to lie on annotations, others take their place.
        if page.items or page.remaining == 0 or not chosen.radii:
            afterwards.add_task(save_checkpoint, backends.db, state)
            if not page.items:  # Images or annotations may have been added since the last verdict.
                steer(runner, caller, job_id)
            return page


@router.get("/jobs/{job_id}/progress")
def get_progress(
    job_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    afterwards: BackgroundTasks,
    stage: ReviewStage | None = None,
) -> ReviewProgress:
    with backends.db.snapshot() as session:
        job = get(session, caller, t.Job, job_id)
        round_ = load_round(session, job, round_of(session, job, stage))
        state = current_state(session, round_, caller.agent_id)
        afterwards.add_task(save_checkpoint, backends.db, state)
        return progress(session, round_, state)


@router.get("/jobs/{job_id}/to-fit")
def list_regions_to_fit(job_id: PathId, backends: BackendsDep, caller: Viewer) -> Page[Region]:
    """The few annotations whose circles a continuous review asks for now. Fitting is optional."""
    with backends.db.reading() as session:
        region_ids = regions_to_fit(session, get(session, caller, t.Job, job_id))
        return Page(items=regions.regions_by_id(session, caller, region_ids), next_cursor=None)


@router.post("/jobs/{job_id}/radii")
def suggest_radii(
    job_id: PathId, request: RadiiRequest, backends: BackendsDep, caller: Viewer
) -> Radii:
    """The radii that the circles fitted so far suggest for these regions. Nothing is changed."""
    by_region_id = {}
    with backends.db.snapshot() as session:
        job = get(session, caller, t.Job, job_id)
        for number in range(job.round + 1):
            round_ = load_round(session, job, number)
            if wanted := radii.resizable(session, round_, request.region_ids):
                summary = current_state(session, round_, caller.agent_id).summary
                by_region_id.update(radii.suggest(session, round_, summary, wanted))
    return Radii(by_region_id=by_region_id)


@router.get("/jobs/{job_id}/effort")
def get_effort(job_id: PathId, backends: BackendsDep, caller: Viewer) -> Effort:
    """Return the effort of all reviewers together. The times are modelled, not measured."""
    with backends.db.reading() as session:
        return effort_of(session, get(session, caller, t.Job, job_id))


@router.post("/verdicts")
def submit_verdicts(
    batch: VerdictBatch,
    backends: BackendsDep,
    runner: RunnerDep,
    caller: Annotator,
    afterwards: BackgroundTasks,
) -> StoredVerdicts:
    with backends.db.writing() as session:
        stored = verdicts.submit(session, caller, batch)
        finish_exhausted_reviews(session, caller, stored)
        outcomes = outcomes_of(session, caller, {verdict.region_id for verdict in stored})
    link_drawings(backends.db, {new.image_id for new in batch.verdicts if new.image_id})
    if batch.job_id:
        steer(runner, caller, batch.job_id)

    def cut_patches(region_ids: set[int]) -> None:
        with backends.db.reading() as session:
            regions = session.scalars(select(t.Region).where(t.Region.id.in_(region_ids)))
            cut_while_decoded(backends.store, regions)

    if placed := {verdict.region_id for verdict in stored if verdict.circle}:
        afterwards.add_task(cut_patches, placed)
    afterwards.add_task(
        follow_verdicts, backends.db, caller.agent_id, {verdict.region_id for verdict in stored}
    )
    items = [Verdict.model_validate(verdict) for verdict in stored]
    return StoredVerdicts(items=items, outcomes=outcomes)


_Finer = Annotated[bool, Query(description="Also the labels below `label_id`, or in that group.")]


@router.get("/jobs/{job_id}/regions")
def list_job_regions(
    job_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    stage: ReviewStage | None = None,
    status: Status | None = None,
    label_id: Annotated[Id | None, Query(description="Given, or predicted if unreviewed.")] = None,
    finer: _Finer = False,
    min_score: FiniteFloat | None = None,
    max_score: FiniteFloat | None = None,
    ids: Annotated[list[Id] | None, Query(max_length=MAX_PATCHES)] = None,
    like: Annotated[Id | None, Query(description="Sort by similarity to this region.")] = None,
    once: Annotated[bool | None, Query(description="Each track only by its best sighting.")] = None,
) -> Page[Region]:
    """Proposals (stage 2) or the latest candidates (stage 4), best first.

    `once` is the default only for the proposals of a classifier.
    """
    with backends.db.reading() as session:
        job = get(session, caller, t.Job, job_id)
        number = round_of(session, job, stage)
        if once is None:
            once = number == 0 and first_task(session, job).classifier_id is not None
        # A page of the one queue may be from the round before, and may have proposals.
        of_round = latest_scores_of if ids and stage is None else scores_of
        scores = listed_scores(
            of_round(job.id, number),
            status,
            regions.labels_meant(session, caller, label_id, finer),
            min_score,
            max_score,
            ids,
        )
        if once and not ids:
            scores = scores.where(is_best_found(job.id, number))
        if like is None:
            return ranked_page(session, caller, scores, paging)
        example = get(session, caller, t.Region, like)
        return similar_page(session, caller, job, scores, example, paging)
