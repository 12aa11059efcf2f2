"""What has become of a check's members: the answers on those drawn, and which others still wait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, and_, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Origin, Status
from benthoscope.arrays import Ints
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.bulk.bound import Terms, Walk
from benthoscope_gateway.bulk.candidates import (
    CANDIDATE_COLUMNS,
    Candidate,
    apart_from,
    is_unannotated,
    is_untouched,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.review.answers import POSSIBLE_SLIPS


class _Outcome(Enum):
    RIGHT = auto()
    WRONG = auto()
    UNANSWERED = auto()
    REJECTED_ONCE = auto()  # it counts as wrong, unless a second look accepts it


@dataclass(frozen=True)
class Members:
    region_ids: Ints  # 0 for one that has been deleted
    whole_walk: Walk
    unanswered_ids: list[int]
    rejected_once_ids: list[int]

    @property
    def walk(self) -> Walk:
        """The part before the first drawn member that has no answer yet."""
        unanswered = np.flatnonzero(np.isin(self.region_ids, self.unanswered_ids))
        return self.whole_walk.first(unanswered[0]) if len(unanswered) else self.whole_walk

    @property
    def sampled(self) -> int:
        return int(self.whole_walk.is_drawn.sum()) - len(self.unanswered_ids)

    @property
    def wrong(self) -> int:
        return int(self.whole_walk.is_wrong.sum()) - len(self.unanswered_ids)

    def accepting_only(self, region_ids: Sequence[int]) -> "Members":
        is_acceptable = self.whole_walk.is_acceptable & np.isin(self.region_ids, region_ids)
        return replace(self, whole_walk=replace(self.whole_walk, is_acceptable=is_acceptable))


def terms_of(check: t.BulkCheck) -> Terms:
    return Terms(check.precision, check.confidence, check.stake)


def load_members(session: Session, check: t.BulkCheck) -> Members:
    member = t.BulkMember
    columns = member.region_id, member.chance, member.is_drawn, _is_acceptable()
    rows = session.execute(_members(check, *columns).order_by(member.position)).all()
    region_ids = np.array([row[0] or 0 for row in rows], np.int64)
    is_drawn = np.array([row[2] for row in rows], bool)
    outcomes = _outcomes(session, check)

    def having(wanted: _Outcome) -> list[int]:
        return [key for key, outcome in outcomes.items() if outcome == wanted]

    walk = Walk(
        chances=np.array([row[1] for row in rows], float),
        is_drawn=is_drawn,
        is_wrong=is_drawn & ~np.isin(region_ids, having(_Outcome.RIGHT)),
        is_acceptable=np.array([bool(row[3]) for row in rows], bool),
    )
    return Members(region_ids, walk, having(_Outcome.UNANSWERED), having(_Outcome.REJECTED_ONCE))


def acceptable(
    session: Session, check: t.BulkCheck, *conditions: ColumnElement[bool]
) -> list[Candidate]:
    """Return the members that could be accepted now, each with its predicted `label_id`."""
    members = _members(check, *CANDIDATE_COLUMNS, t.Score.label_id)
    rows = session.execute(members.where(_is_acceptable(), *conditions).order_by(t.Region.id))
    return apart_from(session, rows.all(), t.Region.status == Status.ACCEPTED)


def predicted_labels(label_id: int | None, taxonomy: Taxonomy) -> list[int]:
    """Return the labels that a candidate would be accepted with."""
    return [*map(taxonomy.valid, taxonomy.without_tags([label_id] if label_id else []))]


def _members(check: t.BulkCheck, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from the members, with the region and the score of each that still has them."""
    is_its_score = and_(
        t.Score.region_id == t.Region.id,
        t.Score.job_id == check.job_id,
        t.Score.round == check.round,
    )
    members = select(*columns).select_from(t.BulkMember).where(t.BulkMember.check_id == check.id)
    members = members.outerjoin(t.Region, t.Region.id == t.BulkMember.region_id)
    return members.outerjoin(t.Score, is_its_score)


def _is_acceptable() -> ColumnElement[bool]:
    """The sample says nothing about a circle that has changed since its coin was tossed."""
    member, region = t.BulkMember, t.Region
    is_unchanged = member.x == region.x, member.y == region.y, member.r == region.r
    is_waiting = t.Score.id.is_not(None), *is_untouched(), is_unannotated()
    return and_(~member.is_drawn, *is_unchanged, *is_waiting)


def _outcomes(session: Session, check: t.BulkCheck) -> dict[int, _Outcome]:
    """Return those of the drawn members by their regions' ids, in the order of the walk."""
    drawn = _members(check, t.BulkMember, t.Region, t.Score.label_id).where(
        t.BulkMember.is_drawn, t.Score.id.is_not(None)
    )
    rows = session.execute(drawn.order_by(t.BulkMember.position)).all()
    verdicts = verdicts_by_region(session, [region.id for _, region, _ in rows])
    taxonomy = taxonomy_of(session, session.get_one(t.Volume, check.volume_id).project_id)
    return {
        region.id: _outcome(
            member, region, predicted_labels(label_id, taxonomy), verdicts[region.id], taxonomy
        )
        for member, region, label_id in rows
    }


def _outcome(
    member: t.BulkMember,
    region: t.Region,
    predicted: list[int],
    verdicts: Sequence[t.Verdict],
    taxonomy: Taxonomy,
) -> _Outcome:
    # What a model or a file says of it is no check of the detector.
    looks = [v for v in verdicts if v.origin == Origin.REVIEW and v.agent.kind != AgentKind.MODEL]
    latest = {verdict.agent_id: verdict for verdict in looks}.values()
    if all(verdict.decision == Decision.CLEAR for verdict in latest):
        return _Outcome.WRONG if region.on_annotation else _Outcome.UNANSWERED
    if region.status == Status.REJECTED and not region.on_annotation:
        rejects = [verdict for verdict in looks if verdict.decision == Decision.REJECT]
        if len(rejects) == 1 and rejects[0].reject_kind in POSSIBLE_SLIPS:
            return _Outcome.REJECTED_ONCE
    is_right = (
        region.status == Status.ACCEPTED
        and any(verdict.decision == Decision.ACCEPT for verdict in latest)
        and has_labels(region.label_ids, predicted, taxonomy)
        # She may have moved the circle to another animal.
        and match_greedily(as_array([member]), as_array([region]))[0] == 0
    )
    return _Outcome.RIGHT if is_right else _Outcome.WRONG


def has_labels(given: Sequence[int], predicted: Sequence[int], taxonomy: Taxonomy) -> bool:
    """Return whether an annotation has the predicted labels, or finer ones."""
    return all(any(taxonomy.covers(label, own) for own in given) for label in predicted)
