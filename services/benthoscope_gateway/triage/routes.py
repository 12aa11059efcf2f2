"""Review that is shared among people, models and outside programs."""

from itertools import chain

from fastapi import APIRouter, BackgroundTasks, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import delete, select

from benthoscope.api import triage as api
from benthoscope.api.fields import Page
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import AllowLoss, BackendsDep, Paged, PathId, file_reply
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep
from benthoscope_gateway.triage import leases, matrices, results, rulings, starting
from benthoscope_gateway.triage.tasks import FINISH, FinishParameters

router = APIRouter(tags=["triage"])


@router.post("/volumes/{volume_id}/triages", status_code=201, dependencies=LONG)
def create_triage(
    volume_id: PathId, new: api.NewTriage, backends: BackendsDep, caller: Admin
) -> api.StartedTriage:
    with backends.db.reading() as session:
        plan = starting.plan(session, caller, get(session, caller, t.Volume, volume_id), new)
    with backends.db.writing() as session:
        started = results.show_triage(session, caller, starting.start(session, caller, plan))
    return api.StartedTriage(**dict(started), notes=plan.notes)


@router.get("/volumes/{volume_id}/triages")
def list_triages(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.Triage]:
    with backends.db.reading() as session:
        own = select(t.Triage).filter_by(volume_id=get(session, caller, t.Volume, volume_id).id)
        return page_by_id(
            session, own, paging, lambda row: results.show_triage(session, caller, row)
        )


@router.get("/triages/{triage_id}")
def get_triage(triage_id: PathId, backends: BackendsDep, caller: Viewer) -> api.Triage:
    with backends.db.reading() as session:
        return results.show_triage(session, caller, get(session, caller, t.Triage, triage_id))


@router.delete("/triages/{triage_id}", status_code=204, dependencies=LONG)
def discard_triage(triage_id: PathId, backends: BackendsDep, caller: Admin) -> None:
    """Discard an open triage with its answers. A finished one cannot be discarded."""
    with backends.db.writing() as session:
        triage = leases.lock_open_triage(session, caller, triage_id)
        session.execute(delete(t.Triage).filter_by(id=triage.id))


@router.get("/triages/{triage_id}/progress")
def get_triage_progress(
    triage_id: PathId, backends: BackendsDep, caller: Viewer
) -> api.TriageProgress:
    with backends.db.reading() as session:
        return results.progress_of(session, get(session, caller, t.Triage, triage_id))


@router.post("/triages/{triage_id}/lease")
def lease_items(
    triage_id: PathId, request: api.LeaseRequest, backends: BackendsDep, caller: Annotator
) -> api.Lease:
    """Your next items. Leasing or answering renews your hold on all that you have."""

    def lease() -> api.Lease:
        with backends.db.writing() as session:
            return leases.lease(
                session, caller, leases.lock_open_triage(session, caller, triage_id), request
            )

    # After a restart the matrix is loaded here, where other writers need not wait for it.
    with backends.db.reading() as session:
        triage = get(session, caller, t.Triage, triage_id)
        with matrices.live_matrix(session, triage):
            pass
    if (leased := lease()).items:
        return leased
    with backends.db.reading() as session:
        has_estimated = matrices.estimate_skills(session, triage)
    return lease() if has_estimated else leased


@router.delete("/triages/{triage_id}/lease", status_code=204)
def leave_triage(
    triage_id: PathId,
    backends: BackendsDep,
    caller: Annotator,
    manner: api.Manner = api.Manner.CAREFUL,
) -> None:
    """Gives back what you hold. Nobody waits for you until you lease again."""
    with backends.db.writing() as session:
        leases.leave(session, caller, triage_id, manner)


@router.post("/triages/{triage_id}/answers")
def answer_items(
    triage_id: PathId,
    batch: api.AnswerBatch,
    backends: BackendsDep,
    caller: Annotator,
    afterwards: BackgroundTasks,
) -> api.Receipts:
    """An answer is final. An unknown item or choice refuses the whole batch."""
    with backends.db.writing() as session:
        triage = leases.lock_triage(session, caller, triage_id)
        receipts = leases.take_answers(session, caller, triage, batch)

    def estimate_skills() -> None:
        with backends.db.reading() as session:
            matrices.estimate_skills(session, triage)

    afterwards.add_task(estimate_skills)
    return receipts


@router.get("/triages/{triage_id}/items")
def list_triage_items(
    triage_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    state: api.ItemState | None = None,
) -> Page[api.TriageItem]:
    """The least sure first. For admins alone until the triage is over."""
    with backends.db.reading() as session:
        triage = get(session, caller, t.Triage, triage_id)
        results.require_may_see_answers(caller, triage)
        return results.item_page(session, triage, state, paging)


@router.put("/triages/{triage_id}/items/{item_id}/ruling")
def rule_on_item(
    triage_id: PathId, item_id: PathId, ruling: api.Ruling, backends: BackendsDep, caller: Admin
) -> api.TriageItem:
    """No answers outweigh it, and it helps to measure the agents."""
    with backends.db.writing() as session:
        triage = leases.lock_open_triage(session, caller, triage_id)
        rulings.rule(session, caller, triage, item_id, ruling.choice)
    with backends.db.reading() as session:
        return results.show_items(session, results.outcomes_of(session, triage), [item_id])[0]


@router.post("/triages/{triage_id}/finish", response_model=api.Triage, responses=ACCEPTED)
def finish_triage(
    triage_id: PathId,
    backends: BackendsDep,
    work: WorkDep,
    caller: Admin,
    allow_loss: AllowLoss = 0,
) -> Response:
    """Stores the results as verdicts, or as labels of images. It is safe to repeat."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Triage, triage_id).volume
    parameters = FinishParameters(caller=caller, triage_id=triage_id, allow_loss=allow_loss)
    return work.run(FINISH, caller, parameters, volume=volume)


@router.get(
    "/triages/{triage_id}/export",
    response_class=Response,
    responses=file_reply("text/csv"),
    dependencies=LONG,
)
def export_triage(triage_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    """Each item's result, its confidence, and who said what. For admins alone until it is over."""
    with backends.db.reading() as session:
        triage = get(session, caller, t.Triage, triage_id)
    results.require_may_see_answers(caller, triage)
    lines = results.result_table(backends.db, caller, triage)
    headers = {"Content-Disposition": f'attachment; filename="triage-{triage.id}.csv"'}
    return StreamingResponse(chain([next(lines)], lines), headers=headers, media_type="text/csv")
