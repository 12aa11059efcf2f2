"""Whether a check would save a reviewer enough time to be offered to her."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.bulk import BulkStatus, NewBulkCheck
from benthoscope.api.review import Origin, Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.bulk.candidates import pool
from benthoscope_gateway.bulk.checks import (
    WORTH_A_CHECK,
    Search,
    checks_of,
    label_to_check,
    search_to_check,
    show_check,
)
from benthoscope_gateway.bulk.members import has_labels, predicted_labels
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.review.scores import BEST_FIRST

_LEAST_ANSWERS, _MOST_ANSWERS = 40, 200
# A first look overlooks some animals, and a page's hit rate is rough.
_HIT_RATE_ALLOWANCE = 0.08
# A continuous review soon replaces a detector that has learnt from fewer. A check of it would use
# up the surest candidates, which a check of the better one needs to make up for its errors.
_MATURE_EXAMPLES = 400


def status_of(session: Session, caller: Caller, job: t.Job) -> BulkStatus:
    checks = checks_of(session, job)
    shown = [show_check(session, check) for check in checks]
    try:
        search = search_to_check(session, job)
    except ConflictError as obstacle:
        return BulkStatus(candidates=0, obstacle=str(obstacle), is_offered=False, checks=shown)
    sizes = search.count_candidates(session)
    label_id = label_to_check(search, sizes, checks)
    size = sizes.get(label_id, 0)
    # Trying the same candidates until a sample happens to pass would undo the confidence.
    was_checked = any(search.has_had(check) and check.label_id == label_id for check in checks)
    is_offered = (
        size >= WORTH_A_CHECK
        and not was_checked
        and not _will_soon_be_replaced(search)
        and _is_mostly_right(session, caller, search, label_id, size)
    )
    return BulkStatus(
        label_id=label_id, candidates=size, obstacle=None, is_offered=is_offered, checks=shown
    )


def _will_soon_be_replaced(search: Search) -> bool:
    learns_on = settings_of(search.job).continuous and search.model.job_id == search.job.id
    return learns_on and sum(search.manifest.provenance.accepted.values()) < _MATURE_EXAMPLES


def _is_mostly_right(
    session: Session, caller: Caller, search: Search, label_id: int | None, size: int
) -> bool:
    """Judge by her latest answers on candidates that score like the better half of those left."""
    job = search.job
    waiting = pool(job.id, search.round, search.manifest.min_score, label_id).order_by(*BEST_FIRST)
    median = session.scalar(waiting.with_only_columns(t.Score.value).offset(size // 2).limit(1))
    answers = (
        select(t.Region.id, t.Region.status)
        .join_from(t.Verdict, t.Region)
        .join(t.Score, t.Score.region_id == t.Region.id)
        .where(t.Verdict.volume_id == job.volume_id, t.Verdict.agent_id == caller.agent_id)
        .where(t.Verdict.created_at >= search.tasks[0].created_at)
        .where(t.Verdict.origin == Origin.REVIEW, t.Region.status != Status.UNREVIEWED)
        .where(t.Score.job_id == job.id, t.Score.round == search.round, t.Score.value >= median)
        .where(t.Score.label_id == label_id)
    )
    rows = set(session.execute(answers.order_by(t.Verdict.id.desc()).limit(_MOST_ANSWERS)))
    if len(rows) < _LEAST_ANSWERS:
        return False
    given = defaultdict(list)
    labels = select(t.RegionLabel).where(t.RegionLabel.region_id.in_(row.id for row in rows))
    for label in session.scalars(labels):
        given[label.region_id].append(label.label_id)
    taxonomy = taxonomy_of(session, caller.project_id)
    hits = sum(
        status == Status.ACCEPTED
        and has_labels(given[key], predicted_labels(label_id, taxonomy), taxonomy)
        for key, status in rows
    )
    return hits / len(rows) >= NewBulkCheck().precision - _HIT_RATE_ALLOWANCE
