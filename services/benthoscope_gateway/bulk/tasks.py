"""Accepting what has passed a check, and taking it back, as tasks.

Neither needs a checkpoint: each attempt looks for what is left to do. So after a cancelled task,
asking again goes on, and taking back undoes what it had done.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.accounts import Role
from benthoscope.api.bulk import CheckState
from benthoscope.api.review import Decision, Origin
from benthoscope.errors import ConflictError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.pulled_copies import withdraw_pulled_copies
from benthoscope_gateway.annotations.sightings import in_tracks_of
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.bulk.candidates import other_sightings
from benthoscope_gateway.bulk.checks import pass_check, require_open, show_check
from benthoscope_gateway.bulk.members import acceptable, load_members, predicted_labels, terms_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.db.batches import batched, lock_all
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.labels.tree import lock_tree
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind

# On SQLite, every other writer waits for the batch that is being written.
_REGIONS_A_BATCH = 200


class CheckParameters(BaseModel):
    check_id: int


ACCEPT = TaskKind(
    name="accept_in_bulk",
    title="Accepting candidates in bulk",
    queue=Queue.REQUEST,
    role=Role.ANNOTATOR,
    parameters=CheckParameters,
    checkpoint=Nothing,
    is_temporary=True,
)
TAKE_BACK = TaskKind(
    name="take_back_bulk",
    title="Taking back what was accepted in bulk",
    queue=Queue.REQUEST,
    role=Role.ANNOTATOR,
    parameters=CheckParameters,
    checkpoint=Nothing,
    is_temporary=True,
)


@ACCEPT.step("accept")
def accept(attempt: Attempt) -> None:
    with attempt.transaction() as (session, task):
        check = lock(session, t.BulkCheck, ACCEPT.parameters_of(task).check_id)
    if check.state not in (CheckState.ACCEPTING, CheckState.ACCEPTED):
        check = _decide(attempt, check)
    has_passed = t.BulkMember.position < check.length
    left = []
    if check.state == CheckState.ACCEPTING:
        with attempt.backends.db.reading() as session:
            left = [each.id for each in acceptable(session, check, has_passed)]
    total = check.accepted + len(left)
    for region_ids in batched(left, _REGIONS_A_BATCH):
        with attempt.transaction() as (session, task):
            check = _lock_while_accepting(session, check.id)
            taxonomy = _lock_regions(session, task, region_ids)
            # Someone may have been handed one of them, or have answered it, in the meantime.
            rows = acceptable(session, check, has_passed, t.BulkMember.region_id.in_(region_ids))
            labels = {row.id: predicted_labels(row.label_id, taxonomy) for row in rows}
            sightings = other_sightings(session, labels) | labels
            _give(session, check, Decision.ACCEPT, sightings)
            settle(session, sightings, taxonomy)
            check.accepted += len(labels)
            attempt.report(task, min(check.accepted, total), total)
    with attempt.transaction() as (session, task):
        check = _lock_while_accepting(session, check.id)
        check.state = CheckState.ACCEPTED
        attempt.finish_phase(task, show_check(session, check))


def _decide(attempt: Attempt, check: t.BulkCheck) -> t.BulkCheck:
    """End the check, and fix how far down its members are accepted."""
    require_open(check)
    with attempt.backends.db.snapshot() as session:
        waiting_ids = [each.id for each in acceptable(session, check)]
        members = load_members(session, check).accepting_only(waiting_ids)
    if not (passed := terms_of(check).passed(members.walk)):
        raise ConflictError(
            f"The sample does not show a precision of {100 * check.precision:g}% for any of the "
            "candidates, so none was accepted. Your answers on the sample stay"
        )
    with attempt.transaction() as (session, _):
        check = lock(session, t.BulkCheck, check.id)
        if check.state not in (CheckState.ACCEPTING, CheckState.ACCEPTED):
            require_open(check)
            pass_check(check, members.walk, passed)
    return check


def _lock_while_accepting(session: Session, check_id: int) -> t.BulkCheck:
    check = lock(session, t.BulkCheck, check_id)
    if check.state not in (CheckState.ACCEPTING, CheckState.ACCEPTED):
        raise ConflictError("Someone has taken this confirmation back")
    return check


@TAKE_BACK.step("take_back")
def take_back(attempt: Attempt) -> None:
    with attempt.transaction() as (session, task):
        check = lock(session, t.BulkCheck, TAKE_BACK.parameters_of(task).check_id)
        if check.state in (CheckState.OPEN, CheckState.CLOSED):
            raise ConflictError("This check has accepted nothing, so there is nothing to take back")
        check.state = CheckState.TAKING_BACK
    with attempt.backends.db.reading() as session:
        left = session.scalars(_still_accepted(check).order_by(t.Verdict.region_id)).all()
    done = 0
    for region_ids in batched(left, _REGIONS_A_BATCH):
        with attempt.transaction() as (session, task):
            taxonomy = _lock_regions(session, task, region_ids)
            chosen = _still_accepted(check).where(t.Verdict.region_id.in_(region_ids))
            cleared = {key: list[int]() for key in session.scalars(chosen)}
            given = t.Verdict.id.in_(_give(session, check, Decision.CLEAR, cleared))
            withdraw_pulled_copies(session, session.scalars(select(t.Verdict).where(given)).all())
            settle(session, cleared, taxonomy)
            done += len(region_ids)
            attempt.report(task, done, len(left))
    with attempt.transaction() as (session, task):
        check = lock(session, t.BulkCheck, check.id)
        check.state = CheckState.TAKEN_BACK
        attempt.finish_phase(task, show_check(session, check))


def _still_accepted(check: t.BulkCheck) -> Select[int]:
    """Select the regions on which the check's accept is the detector's latest verdict."""
    verdict, later = t.Verdict, aliased(t.Verdict)
    is_replaced = exists().where(
        later.region_id == verdict.region_id,
        later.agent_id == verdict.agent_id,
        later.id > verdict.id,
    )
    accepts = select(verdict.region_id).filter_by(source=check.name, decision=Decision.ACCEPT)
    return accepts.where(~is_replaced)


def _lock_regions(session: Session, task: t.Task, region_ids: Sequence[int]) -> Taxonomy:
    """Take the locks that a verdict on these regions takes, and return the label tree."""
    taxonomy = lock_tree(session, task.project_id)
    images = select(t.Region.image_id).where(t.Region.id.in_(region_ids) | in_tracks_of(region_ids))
    lock_all(session, t.Image, session.scalars(images))
    return taxonomy


def _give(
    session: Session, check: t.BulkCheck, decision: Decision, label_ids: dict[int, list[int]]
) -> list[int]:
    """Store the detector's verdict on each of the regions, and return the verdicts' ids."""
    prefix = f"bulk-{unique_name()}"
    rows: list[dict[str, Any]] = [
        {"region_id": key, "key": f"{prefix}-{key}", "label_ids": labels}
        for key, labels in label_ids.items()
    ]
    return insert_rows(
        session,
        t.Verdict,
        rows,
        volume_id=check.volume_id,
        job_id=check.job_id,
        agent_id=check.detector_id,
        origin=Origin.BULK,
        source=check.name,
        decision=decision,
        created_at=now(),
    )
