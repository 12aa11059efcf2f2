from fastapi import APIRouter, Response

from benthoscope.api import bulk as api
from benthoscope_gateway.bulk import checks, offer, sample
from benthoscope_gateway.bulk.tasks import ACCEPT, TAKE_BACK, CheckParameters
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep

router = APIRouter(tags=["bulk"])


@router.get("/jobs/{job_id}/bulk")
def get_bulk_status(job_id: PathId, backends: BackendsDep, caller: Viewer) -> api.BulkStatus:
    """Whether confirming in bulk is worth your while, and the checks so far."""
    with backends.db.snapshot() as session:
        return offer.status_of(session, caller, get(session, caller, t.Job, job_id))


@router.post("/jobs/{job_id}/bulk-checks", status_code=201)
def start_bulk_check(
    job_id: PathId, new: api.NewBulkCheck, backends: BackendsDep, caller: Annotator
) -> api.BulkCheck:
    """Start a check of the latest detector's waiting candidates. A job has one at a time."""
    with backends.db.writing() as session:
        job = get(session, caller, t.Job, job_id)
        return checks.show_check(session, checks.start_check(session, caller, job, new))


@router.get("/bulk-checks/{check_id}")
def get_bulk_check(check_id: PathId, backends: BackendsDep, caller: Viewer) -> api.BulkCheck:
    with backends.db.snapshot() as session:
        return checks.show_check(session, get(session, caller, t.BulkCheck, check_id))


@router.post("/bulk-checks/{check_id}/page")
def next_sample_page(
    check_id: PathId, request: api.SampleRequest, backends: BackendsDep, caller: Annotator
) -> api.SamplePage:
    """The next regions of the sample. Answer them with ordinary verdicts, or they come again."""
    while True:
        # Choosing takes a while on a large survey, and must not hold up other writers.
        with backends.db.snapshot() as session:
            check = get(session, caller, t.BulkCheck, check_id)
            checks.require_judge(session, caller)
            checks.require_open(check)
            plan = sample.plan_page(session, check, request.limit)
        with backends.db.writing() as session:
            check = lock(session, t.BulkCheck, check_id)
            checks.require_open(check)
            if page := sample.hand_out(session, caller, check, plan):
                return page


@router.post("/bulk-checks/{check_id}/close")
def close_bulk_check(check_id: PathId, backends: BackendsDep, caller: Annotator) -> api.BulkCheck:
    """End an open check without accepting anything. The answers on its sample stay."""
    with backends.db.writing() as session:
        check = lock(session, t.BulkCheck, get(session, caller, t.BulkCheck, check_id).id)
        checks.close_check(session, check)
        return checks.show_check(session, check)


@router.post("/bulk-checks/{check_id}/accept", response_model=api.BulkCheck, responses=ACCEPTED)
def accept_in_bulk(
    check_id: PathId, backends: BackendsDep, caller: Annotator, work: WorkDep
) -> Response:
    """End the check, and accept what has passed so far in the detector's name."""
    with backends.db.reading() as session:
        checks.require_judge(session, caller)
        volume = session.get_one(t.Volume, get(session, caller, t.BulkCheck, check_id).volume_id)
    return work.run(ACCEPT, caller, CheckParameters(check_id=check_id), volume=volume)


@router.post("/bulk-checks/{check_id}/take-back", response_model=api.BulkCheck, responses=ACCEPTED)
def take_back_bulk(
    check_id: PathId, backends: BackendsDep, caller: Annotator, work: WorkDep
) -> Response:
    """Take back all that the check has accepted. What someone has answered since stays."""
    with backends.db.reading() as session:
        volume = session.get_one(t.Volume, get(session, caller, t.BulkCheck, check_id).volume_id)
    return work.run(TAKE_BACK, caller, CheckParameters(check_id=check_id), volume=volume)
