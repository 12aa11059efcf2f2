"""Counts, audits and abundances."""

from typing import Annotated

from fastapi import APIRouter, Query

from benthoscope.api import ecology as api
from benthoscope.api.catalogue import Comparison
from benthoscope.api.fields import Page
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology import audits, counts, marking, summary
from benthoscope_gateway.ecology.detector_results import compare_models
from benthoscope_gateway.frames.derived import DerivedFrame
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryLevel
from benthoscope_gateway.http.long_requests import LONG

router = APIRouter(tags=["ecology"])

_Precision = Annotated[
    float, Query(ge=0.001, le=1, description="The interval's longer side, as a share of the total.")
]


@router.get("/volumes/{volume_id}/counts", dependencies=LONG)
def list_counts(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    level: QueryLevel = None,
) -> Page[api.FrameCounts]:
    """Every image in the order of the path, with what has been found in it."""
    with backends.db.snapshot() as session:
        return counts.count_page(session, get(session, caller, t.Volume, volume_id), level, paging)


@router.get("/volumes/{volume_id}/summary", dependencies=LONG)
def get_summary(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
    precision: _Precision = summary.PRECISION,
) -> api.Summary:
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return summary.summarise(
            session, volume, counts.count_volume(session, volume, level), precision
        )


@router.post("/volumes/{volume_id}/audits", status_code=201, dependencies=LONG)
def create_audit(
    volume_id: PathId, new: api.NewAudit, backends: BackendsDep, caller: Annotator
) -> api.Audit:
    """Freezes what has been found, and draws a sample. It takes the place of an earlier audit."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        earlier, units = audits.latest_audit(session, volume), audits.freeze(session, volume)
    with backends.db.writing() as session:
        audit_id = audits.draw(
            session, volume_id, units, new.size, earlier.id if earlier else None
        ).id
    return get_audit(audit_id, backends, caller)


@router.get("/audits/{audit_id}")
def get_audit(audit_id: PathId, backends: BackendsDep, caller: Viewer) -> api.Audit:
    with backends.db.snapshot() as session:
        return audits.show_audit(session, get(session, caller, t.Audit, audit_id))


@router.patch("/audits/{audit_id}")
def resize_audit(
    audit_id: PathId, new: api.NewAudit, backends: BackendsDep, caller: Annotator
) -> api.Audit:
    """A larger sample goes on in the drawn order, with the same frozen counts."""
    with backends.db.writing() as session:
        get(session, caller, t.Audit, audit_id).size = new.size
    return get_audit(audit_id, backends, caller)


@router.get("/audits/{audit_id}/units")
def list_audit_units(
    audit_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.AuditUnit]:
    """List the audit's sample, in the order in which it is to be marked."""
    with backends.db.snapshot() as session:
        return marking.unit_page(session, get(session, caller, t.Audit, audit_id), paging)


@router.put("/audits/{audit_id}/units/{unit_id}")
def mark_audit_unit(
    audit_id: PathId,
    unit_id: PathId,
    new: api.Marking,
    backends: BackendsDep,
    caller: Annotator,
) -> api.AuditUnit:
    """Replaces all marks. They serve only to estimate misses, and do not appear in exports."""
    frame, passed = _standing(backends, caller, audit_id, unit_id, new.is_done)
    with backends.db.writing() as session:
        audit = get(session, caller, t.Audit, audit_id)
        audits.pass_over(session, passed)
        return marking.replace_marks(session, caller, audit, unit_id, frame, new)


@router.patch("/audits/{audit_id}/units/{unit_id}")
def change_audit_marks(
    audit_id: PathId,
    unit_id: PathId,
    change: api.MarkChange,
    backends: BackendsDep,
    caller: Annotator,
) -> api.AuditUnit:
    """Adds, changes and removes single marks. The others stay. It is safe to send this twice."""
    frame, passed = _standing(backends, caller, audit_id, unit_id, change.is_done)
    with backends.db.writing() as session:
        audit = get(session, caller, t.Audit, audit_id)
        audits.pass_over(session, passed)
        return marking.change_marks(session, caller, audit, unit_id, frame, change)


def _standing(
    backends: Backends, caller: Caller, audit_id: int, unit_id: int, is_done: bool
) -> tuple[DerivedFrame, list[int]]:
    """Return a unit's frame, and the units that finishing it passes over."""
    # Finding the frames' parts may take a while, and must not hold up other writers.
    with backends.db.snapshot() as session:
        audit = get(session, caller, t.Audit, audit_id)
        frame = marking.frame_of_unit(session, audit, unit_id)
        return frame, audits.units_passed_over(session, audit, unit_id) if is_done else []


@router.get("/volumes/{volume_id}/comparison")
def get_comparison(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> Comparison:
    """Compare the models that have searched the volume. To add one, start a job with it."""
    with backends.db.reading() as session:
        return Comparison(items=compare_models(session, get(session, caller, t.Volume, volume_id)))
