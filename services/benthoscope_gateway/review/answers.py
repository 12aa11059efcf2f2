"""What one agent has answered among a round's regions."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ScalarSelect, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope_gateway.annotations.consensus import is_overruled
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.review.pool import queue_length
from benthoscope_gateway.volumes.zones import in_a_zone

# A detector that was taught the reject, and still scores it this high, may have caught a slip.
_SECOND_LOOK_SCORE = 0.9
_POSSIBLE_SLIPS = (RejectKind.BACKGROUND, RejectKind.LEFT_ON_PAGE)


@dataclass(frozen=True)
class Answers:
    standing: dict[int, Decision]  # by region id, oldest first
    round_started_at: datetime
    # Those since the round last gained images, which alone tell what is left to find.
    current: list[Decision]
    on_annotations: set[int]  # the ids of the regions that need none, as their animal is annotated
    due: int  # how many regions still wait for one


def answers_of(session: Session, caller: Caller, job: t.Job, round_number: int) -> Answers:
    """Imports and a triage's results count as answered. A reject due its second look does not."""
    score = (
        select(t.Score.value)
        .filter_by(region_id=t.Verdict.region_id, job_id=job.id, round=round_number)
        .scalar_subquery()
    )
    starts = session.scalars(
        select(t.Task.created_at).filter_by(job_id=job.id, round=round_number)
    ).all()
    first_start, last_start = (
        min(starts, default=job.created_at),
        max(starts, default=job.created_at),
    )
    verdicts = (
        select(t.Verdict.region_id, t.Verdict.decision, t.Verdict.reject_kind)
        .filter_by(volume_id=job.volume_id, agent_id=caller.agent_id)
        .add_columns(score, t.Verdict.created_at, in_a_zone())
        .join(t.Region)
        .where(score.is_not(None))
        .order_by(t.Verdict.id)
    )
    standing: dict[int, Decision] = {}
    looks: Counter[int] = Counter()
    decided_at: dict[int, datetime] = {}
    doubted, excluded = set(), set()
    for region_id, decision, kind, value, given_at, in_zone in session.execute(verdicts):
        earlier = given_at < first_start
        looks[region_id] += 1
        if decision == Decision.CLEAR:
            standing.pop(region_id, None)
            looks[region_id] = 0
        elif not is_overruled(kind, standing.get(region_id)):
            if standing.get(region_id) != decision:
                decided_at[region_id] = given_at
            standing[region_id] = decision
        if round_number and earlier and kind in _POSSIBLE_SLIPS and value >= _SECOND_LOOK_SCORE:
            doubted.add(region_id)
        if in_zone:
            excluded.add(region_id)
    for region_id in doubted & standing.keys():
        unchanged = looks[region_id] == 1 and decided_at[region_id] < first_start
        if unchanged and standing[region_id] == Decision.REJECT:
            del standing[region_id]
    current = [decision for i, decision in standing.items() if decided_at[i] >= last_start]
    settled = _settled_elsewhere(session, job, score, first_start)
    standing = {i: d for i, d in settled.items() if i not in standing} | standing
    on_annotations = _on_annotations(session, job, round_number)
    done = (standing.keys() - excluded) | on_annotations
    due = queue_length(session, job, round_number) - len(done)
    return Answers(standing, first_start, current, on_annotations, max(due, 0))


def _on_annotations(session: Session, job: t.Job, round_number: int) -> set[int]:
    # The query starts from these few regions, and not from the round's many scores.
    score = select(t.Score.value).filter_by(job_id=job.id, round=round_number)
    is_scored = score.where(t.Score.region_id == t.Region.id).scalar_subquery().is_not(None)
    images = select(t.Image.id).filter_by(volume_id=job.volume_id)
    regions = select(t.Region.id).filter_by(on_annotation=True).where(t.Region.image_id.in_(images))
    return set(session.scalars(regions.where(is_scored, ~in_a_zone())))


def _settled_elsewhere(
    session: Session, job: t.Job, score: ScalarSelect[float], round_started_at: datetime
) -> dict[int, Decision]:
    """The round's regions that came as annotations from another tool, or that a triage decided."""
    agents = session.scalars(select(t.Agent.id).filter_by(kind=AgentKind.IMPORTED)).all()
    theirs = select(t.Verdict.region_id, t.Region.status).filter_by(volume_id=job.volume_id)
    theirs = theirs.join(t.Region).where(score.is_not(None), ~in_a_zone()).order_by(t.Verdict.id)
    rows: list[tuple[int, Status]] = []
    if agents:
        is_imported = t.Verdict.agent_id.in_(agents), t.Region.status == Status.ACCEPTED
        rows += session.execute(theirs.where(*is_imported)).all()
    if session.scalar(select(t.Triage.id).filter_by(volume_id=job.volume_id).limit(1)):
        is_doubted = (t.Verdict.created_at < round_started_at) & (score >= _SECOND_LOOK_SCORE)
        is_doubted &= (t.Region.status == Status.REJECTED) & (t.Verdict.confidence < 1)
        rows += session.execute(theirs.where(t.Verdict.confidence > 0, ~is_doubted)).all()
    decisions = {Status.ACCEPTED: Decision.ACCEPT, Status.REJECTED: Decision.REJECT}
    return {region_id: decisions[status] for region_id, status in rows if status in decisions}
