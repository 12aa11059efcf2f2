"""Starting, showing and closing checks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api import bulk as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.review import Author, Decision, Status
from benthoscope.errors import ConflictError, ForbiddenError
from benthoscope.models.detector_folder import Manifest
from benthoscope.wording import counted
from benthoscope_gateway.bulk.bound import Passed, Terms, Walk
from benthoscope_gateway.bulk.candidates import pool
from benthoscope_gateway.bulk.members import load_members, terms_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, ensure_agent
from benthoscope_gateway.jobs.jobs import detector_round, settings_of

# A good detector gets about two fifths of its candidates through a check.
WORTH_A_CHECK = 1000


class Search(NamedTuple):
    """A job's latest round that has a detector."""

    job: t.Job
    round: int
    tasks: list[t.Task]  # oldest first
    model: t.Model
    manifest: Manifest

    def has_had(self, check: t.BulkCheck) -> bool:
        is_own = (check.job_id, check.round) == (self.job.id, self.round)
        return is_own and check.created_at > self.tasks[-1].created_at

    def count_candidates(self, session: Session) -> dict[int | None, int]:
        """Count the waiting candidates of each predicted label, the commonest first."""
        waiting, size = pool(self.job.id, self.round, self.manifest.min_score, None), func.count()
        counts = waiting.with_only_columns(t.Score.label_id, size).group_by(t.Score.label_id)
        rows = session.execute(counts.order_by(size.desc(), t.Score.label_id)).all()
        # A check without a label covers all, so it is only for a detector that gives none.
        return {label_id: count for label_id, count in rows if label_id or len(rows) == 1}


def checks_of(session: Session, job: t.Job) -> list[t.BulkCheck]:
    """Return the job's checks, and those of deleted jobs, which can still be taken back."""
    own = (t.BulkCheck.job_id == job.id) | t.BulkCheck.job_id.is_(None)
    checks = select(t.BulkCheck).filter_by(volume_id=job.volume_id).where(own)
    return [*session.scalars(checks.order_by(t.BulkCheck.id))]


def state_of(check: t.BulkCheck) -> api.CheckState:
    """Deleting a job deletes its waiting candidates, which ends an open check."""
    is_orphan = check.job_id is None and check.state == api.CheckState.OPEN
    return api.CheckState.CLOSED if is_orphan else check.state


def search_to_check(session: Session, job: t.Job) -> Search:
    """Return the search that a new check would cover, or raise why there can be none now."""
    if (number := detector_round(session, job)) is None:
        raise ConflictError("No detector of this job has searched yet")
    own = select(t.Task).filter_by(job_id=job.id, round=number).order_by(t.Task.id)
    tasks = [*session.scalars(own)]
    states = {state_of(check) for check in checks_of(session, job) if check.job_id}
    if states & {api.CheckState.OPEN, api.CheckState.ACCEPTING, api.CheckState.TAKING_BACK}:
        raise ConflictError("The job has a check that is not finished. Finish that one first")
    # The walk goes from the best candidate down, so it needs them all.
    if any(task.state in ACTIVE_STATES for task in tasks):
        raise ConflictError("The detector is still searching. A check can start when it is done")
    model = session.get_one(t.Model, next(task.model_id for task in tasks if task.model_id))
    return Search(job, number, tasks, model, Manifest.model_validate(model.manifest))


def label_to_check(
    search: Search, sizes: dict[int | None, int], checks: Sequence[t.BulkCheck]
) -> int | None:
    """Return the commonest label that is worth a first check, or else the commonest of all.

    A check covers one label. Among the sure finds of a common one, a rare one could be all wrong.
    """
    checked = {check.label_id for check in checks if search.has_had(check)}
    due = (key for key, size in sizes.items() if key not in checked and size >= WORTH_A_CHECK)
    return next(due, next(iter(sizes), None))


def start_check(session: Session, caller: Caller, job: t.Job, new: api.NewBulkCheck) -> t.BulkCheck:
    require_judge(session, caller)
    lock(session, t.Job, job.id)
    search = search_to_check(session, job)
    sizes = search.count_candidates(session)
    label_id = new.label_id or label_to_check(search, sizes, checks_of(session, job))
    if new.label_id and label_id not in sizes:
        raise ConflictError("No candidate that is waiting has that predicted label")
    size = sizes.get(label_id, 0)
    terms = Terms.for_pool(max(size, 1), new.precision, new.confidence)
    if not terms.can_pass(size):
        raise ConflictError(
            f"A sample of {counted(size, 'candidate')} cannot show a precision of "
            f"{100 * new.precision:g}%. Review them one by one, or ask for less"
        )
    # Each check of a volume has fresh coins, and a job that is run again has the same ones.
    earlier = select(func.count(t.BulkCheck.id)).filter_by(volume_id=job.volume_id)
    seeds = np.random.default_rng([settings_of(job).seed, session.scalars(earlier).one()])
    check = t.BulkCheck(
        volume_id=job.volume_id,
        job_id=job.id,
        round=search.round,
        detector=ensure_agent(session, caller, f"Detector {search.model.id}", AgentKind.MODEL),
        label_id=label_id,
        min_score=search.manifest.min_score,
        precision=terms.precision,
        confidence=terms.confidence,
        stake=terms.stake,
        seed=int(seeds.integers(2**31)),
    )
    session.add(check)
    session.flush()
    return check


def require_judge(session: Session, caller: Caller) -> None:
    if session.get_one(t.Agent, caller.agent_id).kind == AgentKind.MODEL:
        raise ForbiddenError("A model cannot check a detector's candidates")


def require_open(check: t.BulkCheck) -> None:
    if state_of(check) != api.CheckState.OPEN:
        raise ConflictError("This check has ended. Start another one")


def close_check(session: Session, check: t.BulkCheck) -> None:
    """End a locked check without accepting anything. Doing it again changes nothing."""
    if state_of(check) != api.CheckState.CLOSED:
        require_open(check)
        members = load_members(session, check)
        check.state, check.is_walk_over = api.CheckState.CLOSED, True
        check.sampled, check.wrong = members.sampled, members.wrong


def pass_check(check: t.BulkCheck, walk: Walk, passed: Passed) -> None:
    """Fix what a locked check accepts. The bound rests only on the sample down to there."""
    walk = walk.first(passed.length)
    check.state, check.is_walk_over = api.CheckState.ACCEPTING, True
    check.sampled, check.wrong = int(walk.is_drawn.sum()), int(walk.is_wrong.sum())
    check.length, check.most_wrong = passed.length, passed.most_wrong


def precision_bound(count: int, most_wrong: int) -> float | None:
    return max(1 - most_wrong / count, 0) if count else None


def show_check(session: Session, check: t.BulkCheck) -> api.BulkCheck:
    sampled, wrong, is_done = check.sampled, check.wrong, True
    count, most_wrong, standing = check.accepted, check.most_wrong, 0
    if state_of(check) == api.CheckState.OPEN:
        members, terms = load_members(session, check), terms_of(check)
        sampled, wrong = members.sampled, members.wrong
        _, count, most_wrong = terms.passed(members.walk) or (0, 0, 0)
        is_over = check.is_walk_over or terms.is_hopeless(members.walk)
        is_done = is_over and not (members.unanswered_ids or members.rejected_once_ids)
    elif count:
        standing = count_standing(session, check)
    return api.BulkCheck(
        id=check.id,
        job_id=check.job_id,
        round=check.round,
        state=state_of(check),
        created_at=check.created_at,
        detector=Author.model_validate(check.detector),
        label_id=check.label_id,
        precision=check.precision,
        confidence=check.confidence,
        seed=check.seed,
        sampled=sampled,
        wrong=wrong,
        is_sample_done=is_done,
        count=count,
        precision_bound=precision_bound(count, most_wrong),
        standing=standing,
    )


def count_standing(session: Session, check: t.BulkCheck) -> int:
    """Count the animals that the check has accepted, and that nobody has answered since."""
    if check.state == api.CheckState.TAKEN_BACK:
        return 0
    accepts = select(func.count(t.Verdict.region_id.distinct())).filter_by(
        volume_id=check.volume_id, source=check.name, decision=Decision.ACCEPT
    )
    standing = accepts.join(t.Region).where(t.Region.is_bulk, t.Region.status == Status.ACCEPTED)
    members = select(t.BulkMember.region_id).filter_by(check_id=check.id)
    return session.scalars(standing.where(t.Region.id.in_(members))).one()
