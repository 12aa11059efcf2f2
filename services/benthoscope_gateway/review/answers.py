"""Works out from a region's verdicts what it means to one agent's queue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import Select, SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Origin, RejectKind, Status
from benthoscope_gateway.annotations.settling.consensus import is_overruled
from benthoscope_gateway.annotations.sightings import in_tracks_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.jobs.portions import done_images
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.summary import Entry, Fact, Summary
from benthoscope_gateway.volumes.zones import in_a_zone

# A detector that was taught the reject, and still scores it this high, may have caught a slip.
_SECOND_LOOK_SCORE = 0.9
POSSIBLE_SLIPS = (RejectKind.BACKGROUND, RejectKind.LEFT_ON_PAGE)


class _Source(IntEnum):
    """Who answered. Added to a verdict's id, it sorts the agent's own answers last."""

    IMPORT = 1 << 60
    TRIAGE = 2 << 60
    OWN = 3 << 60


class _Region(NamedTuple):
    id: int
    status: Status
    refined: bool
    is_bulk: bool
    track: str | None
    is_inherited: bool
    is_doubtful: bool
    on_annotation: bool
    in_a_zone: bool
    has_patch_of_round: bool
    score: float | None  # None if the round did not find it
    found_again_at: datetime | None  # when the first later round began that also found it
    predicted_id: int | None
    # These hold only for the candidates of a continuous review.
    is_proposal: bool = False
    was_searched_before: bool = False
    was_found_before: bool = False
    was_in_stage_i: bool = False


class _Verdict(NamedTuple):
    id: int
    agent_id: int
    agent_kind: AgentKind
    job_id: int | None
    decision: Decision
    reject_kind: RejectKind | None
    confidence: float | None
    created_at: datetime
    origin: Origin


class _Answer(NamedTuple):
    decision: Decision
    position: int
    verdict: _Verdict | None = None  # the agent's own, which made the decision


def summarise_volume(session: Session, round_: Round, agent_id: int) -> Summary:
    """Read every region that bears on the queue. The cost grows with the volume's verdicts."""
    volume_id = round_.job.volume_id
    judged = select(t.Verdict.region_id).filter_by(volume_id=volume_id)
    images = select(t.Image.id).filter_by(volume_id=volume_id)
    regions = select(t.Region.id).where(t.Region.image_id.in_(images))
    queries = [
        judged if round_.is_continuous else judged.filter_by(agent_id=agent_id),
        regions.filter_by(status=Status.ACCEPTED),
        regions.filter_by(on_annotation=True),
    ]
    if round_.has_triage:
        queries.append(judged.where(t.Verdict.confidence > 0))
    region_ids = {region_id for query in queries for region_id in session.scalars(query)}
    return summarise(session, round_, agent_id, region_ids)


def summarise(session: Session, round_: Round, agent_id: int, region_ids: Iterable[int]) -> Summary:
    """Read these regions and the verdicts on them and on their tracks, and no others."""
    entries = []
    for ids in in_chunks(region_ids):
        verdicts, label_ids = _read_verdicts(session, ids), _read_labels(session, ids)
        regions = _read_regions(session, round_, ids)
        tracked = [each.id for each in regions if each.track and round_.offers_proposals_too]
        on_tracks = _read_verdicts_on_tracks(session, tracked)
        for region in regions:
            history = verdicts[region.id]
            on_track = on_tracks.get(region.track, history)
            entries.append(
                _entry(round_, agent_id, region, history, on_track, label_ids[region.id])
            )
    return Summary.of(entries)


def _entry(
    round_: Round,
    agent_id: int,
    region: _Region,
    verdicts: Sequence[_Verdict],
    on_track: Sequence[_Verdict],
    label_ids: Sequence[int],
) -> Entry:
    own = [verdict for verdict in verdicts if verdict.agent_id == agent_id]
    answer, is_queued = None, False
    if region.score is not None or region.is_proposal:
        is_queued = not region.in_a_zone
        answer = _own_answer(round_, region.score or 0, own)
        if answer is None and is_queued:
            answer = _answer_from_elsewhere(round_, region, verdicts)
    decision = answer.decision if answer else None
    deciding = answer.verdict if answer else None
    is_annotation = region.status == Status.ACCEPTED
    was_accepted_before = any(
        verdict.decision == Decision.ACCEPT and verdict.created_at < round_.started_at
        for verdict in verdicts
    )
    decisions_in_job = [verdict.decision for verdict in own if verdict.job_id == round_.job.id]
    holds = {
        Fact.ANSWERED: answer is not None,
        Fact.ACCEPTED: decision == Decision.ACCEPT and not region.is_bulk,
        Fact.REJECTED: decision == Decision.REJECT,
        Fact.ANSWERED_LATELY: deciding is not None
        and _tells_the_yield(round_, region, deciding, verdicts),
        Fact.WITHHELD: is_queued and region.on_annotation,
        Fact.DONE: is_queued
        and region.score is not None
        and (answer is not None or region.on_annotation),
        Fact.ANNOTATION: is_annotation,
        Fact.NEW_ANNOTATION: is_annotation and not was_accepted_before,
        Fact.FITTED: is_annotation and region.refined and region.has_patch_of_round,
        Fact.INHERITED: region.is_inherited,
        Fact.JUDGED_IN_JOB: bool(decisions_in_job),
        Fact.ACCEPTED_IN_JOB: Decision.ACCEPT in decisions_in_job,
    }
    if round_.offers_proposals_too and is_queued and any(holds.values()):
        holds |= _evidence(round_, region, verdicts, on_track)
    return Entry(
        region_id=region.id,
        facts=sum(fact for fact, is_true in holds.items() if is_true),
        position=answer.position if answer else region.id,
        last_verdict_id=verdicts[-1].id if verdicts else 0,
        label_ids=label_ids,
        score=region.score or 0,
        predicted_id=region.predicted_id or 0,
    )


def _looks(verdicts: Sequence[_Verdict]) -> list[_Verdict]:
    """Return the verdicts that somebody gave on seeing a patch, and has not taken back."""
    looks: list[_Verdict] = []
    for verdict in verdicts:
        if verdict.decision == Decision.CLEAR:
            looks = [look for look in looks if look.agent_id != verdict.agent_id]
        elif verdict.origin == Origin.REVIEW:
            looks.append(verdict)
    return looks


def _evidence(
    round_: Round, region: _Region, verdicts: Sequence[_Verdict], on_track: Sequence[_Verdict]
) -> dict[Fact, bool]:
    """Return the facts from which a continuous review estimates what is left.

    A track gets one second look, on whichever of its sightings.
    """
    own, at_track = _looks(verdicts), _looks(on_track)
    may_be_a_slip = bool(at_track) and at_track[0].reject_kind in POSSIBLE_SLIPS
    is_second = may_be_a_slip and bool(own) and own[0] != at_track[0]
    looks = [at_track[0], *own] if is_second else own
    # A reject on an annotated animal says nothing about the regions that are still offered.
    is_fresh = [
        look.created_at >= round_.started_at
        and look.job_id == round_.job.id
        and look.decision != Decision.UNSURE
        and not region.on_annotation
        for look in looks[:2]
    ]
    is_worth_a_look = region.status == Status.REJECTED and bool(own or not region.is_doubtful)
    return {
        Fact.QUEUED: True,
        Fact.TRIED: any(is_fresh[:1]) and not is_second,
        Fact.HIT_AT_FIRST: bool(looks) and looks[0].decision == Decision.ACCEPT,
        Fact.REJECTED_ONCE: may_be_a_slip and len(at_track) == 1 and is_worth_a_look,
        Fact.RETRIED: may_be_a_slip and any(is_fresh[1:]),
        Fact.SEARCHED_BEFORE: region.was_searched_before,
        Fact.FOUND_BEFORE: region.was_found_before,
        Fact.IN_STAGE_I: region.was_in_stage_i,
        Fact.PROPOSED: region.is_proposal,
    }


def _tells_the_yield(
    round_: Round, region: _Region, own: _Verdict, verdicts: Sequence[_Verdict]
) -> bool:
    """Return whether her answer says anything about what this round's queue still holds.

    It does not if she met the region in another job or a later round, or after it was imported.
    """
    if own.origin == Origin.TRACK:
        return False
    if own.created_at < round_.extended_at or own.job_id not in (None, round_.job.id):
        return False
    if region.found_again_at and own.created_at >= region.found_again_at:
        return False
    return not any(v.agent_kind == AgentKind.IMPORTED and v.id < own.id for v in verdicts)


def _own_answer(round_: Round, score: float, verdicts: Sequence[_Verdict]) -> _Answer | None:
    """Return the agent's answer. There is none if it was taken back, or is due a second look."""
    answer, looks = None, 0
    for verdict in verdicts:
        looks += 1
        if verdict.decision == Decision.CLEAR:
            answer, looks = None, 0
        elif answer is None:
            answer = _Answer(verdict.decision, _Source.OWN + verdict.id, verdict)
        elif verdict.decision != answer.decision and not is_overruled(
            verdict.reject_kind, answer.decision
        ):
            answer = answer._replace(decision=verdict.decision, verdict=verdict)
    # A continuous review weighs each second look against the first looks that are left.
    is_doubted = round_.number > 0 and not round_.is_continuous and score >= _SECOND_LOOK_SCORE
    if is_doubted and looks == 1 and _may_be_a_slip(round_, verdicts):
        return None
    return answer


def _may_be_a_slip(round_: Round, verdicts: Sequence[_Verdict]) -> bool:
    """Return whether the verdicts end in a reject from before the round, and hold a hasty one."""
    latest = verdicts[-1]
    is_own_reject = latest.decision == Decision.REJECT and latest.origin != Origin.TRACK
    if not is_own_reject or latest.created_at >= round_.started_at:
        return False
    return any(
        verdict.reject_kind in POSSIBLE_SLIPS and verdict.created_at < round_.started_at
        for verdict in verdicts
    )


def _answer_from_elsewhere(
    round_: Round, region: _Region, verdicts: Sequence[_Verdict]
) -> _Answer | None:
    """Return an answer that spares the agent her own: an import's, a triage's or one in bulk.

    In a continuous review, so does a colleague's.
    """
    status, score = region.status, region.score or 0
    if status not in (Status.ACCEPTED, Status.REJECTED):
        return None
    decision = Decision.ACCEPT if status == Status.ACCEPTED else Decision.REJECT
    for verdict in verdicts:
        is_imported = decision == Decision.ACCEPT and verdict.agent_kind == AgentKind.IMPORTED
        if round_.is_continuous or is_imported or region.is_bulk:
            return _Answer(decision, _Source.IMPORT + verdict.id)
    if not round_.has_triage:
        return None
    is_doubted = decision == Decision.REJECT and score >= _SECOND_LOOK_SCORE
    for verdict in verdicts:
        if not verdict.confidence:
            continue
        # Only an expert's ruling has a confidence of 1, and it gets no second look.
        may_be_a_slip = verdict.confidence < 1 and verdict.created_at < round_.started_at
        if not (is_doubted and may_be_a_slip):
            return _Answer(decision, _Source.TRIAGE + verdict.id)
    return None


def _read_regions(session: Session, round_: Round, region_ids: Sequence[int]) -> list[_Region]:
    score = select(t.Score.value).filter_by(
        region_id=t.Region.id, job_id=round_.job.id, round=round_.number
    )
    later_tasks = (
        select(func.min(t.Task.created_at))
        .join(t.Score, (t.Score.job_id == t.Task.job_id) & (t.Score.round == t.Task.round))
        .where(t.Score.region_id == t.Region.id, t.Score.job_id == round_.job.id)
        .where(t.Score.round > round_.number)
    )
    regions = select(
        t.Region.id,
        t.Region.status,
        t.Region.refined,
        t.Region.is_bulk,
        t.Region.track,
        t.Region.is_inherited,
        t.Region.is_doubtful,
        t.Region.on_annotation,
        in_a_zone(),
        round_.has_cut_the_patch(),
        score.scalar_subquery(),
        later_tasks.scalar_subquery(),
        score.with_only_columns(t.Score.label_id).scalar_subquery(),
    )
    if round_.offers_proposals_too:
        found = select(t.Score.id).filter_by(region_id=t.Region.id, job_id=round_.job.id)
        its_image = t.TaskImage.image_id == t.Region.image_id
        regions = regions.add_columns(
            found.filter_by(round=0).exists(),
            done_images(round_.job, round_.previous).where(its_image).exists(),
            found.filter_by(round=round_.previous).exists(),
            done_images(round_.job, 0).where(its_image).exists(),
        )
    rows: Iterable[Sequence[Any]] = session.execute(regions.where(t.Region.id.in_(region_ids)))
    return [_Region(*row) for row in rows]


def _read_verdicts(session: Session, region_ids: Sequence[int]) -> dict[int, list[_Verdict]]:
    """Return each region's verdicts, oldest first."""
    verdicts = _select_verdicts(t.Verdict.region_id).where(t.Verdict.region_id.in_(region_ids))
    return _grouped(session, verdicts.order_by(t.Verdict.region_id, t.Verdict.id))


def _read_verdicts_on_tracks(
    session: Session, region_ids: Sequence[int]
) -> dict[str | None, list[_Verdict]]:
    """Return the verdicts that reviewers have given on each of these regions' tracks."""
    verdicts = _select_verdicts(t.Region.track).join_from(t.Verdict, t.Region)
    verdicts = verdicts.where(in_tracks_of(region_ids), t.Verdict.origin == Origin.REVIEW)
    return _grouped(session, verdicts.order_by(t.Verdict.id)) if region_ids else {}


def _select_verdicts(key: SQLColumnExpression[Any]) -> Select[*tuple[Any, ...]]:
    v = t.Verdict
    said = v.decision, v.reject_kind, v.confidence, v.created_at, v.origin
    columns: list[Any] = [key, v.id, v.agent_id, t.Agent.kind, v.job_id, *said]
    return select(*columns).join_from(v, t.Agent)


def _grouped(session: Session, verdicts: Select[*tuple[Any, ...]]) -> dict[Any, list[_Verdict]]:
    groups = defaultdict(list)
    for key, *columns in session.connection().execute(verdicts):
        groups[key].append(_Verdict._make(columns))
    return groups


def _read_labels(session: Session, region_ids: Sequence[int]) -> dict[int, list[int]]:
    labels = select(t.RegionLabel.region_id, t.RegionLabel.label_id)
    by_region = defaultdict(list)
    for region_id, label_id in session.execute(
        labels.where(t.RegionLabel.region_id.in_(region_ids)).order_by(t.RegionLabel.id)
    ):
        by_region[region_id].append(label_id)
    return by_region
