"""A check's pages: the drawn members, and then once more those that were rejected."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from benthoscope.api.bulk import SamplePage
from benthoscope.api.review import PatchAnnotation, Region, Status
from benthoscope.geometry.duplicates import Places, pairs_in_view
from benthoscope_gateway.annotations.neighbours import circles_of
from benthoscope_gateway.bulk import bound
from benthoscope_gateway.bulk.candidates import CANDIDATE_COLUMNS, next_candidates
from benthoscope_gateway.bulk.members import load_members, terms_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.review.scores import load_scores, scores_of, show_scored
from benthoscope_gateway.review.views import record_views


class Plan(NamedTuple):
    """The next page, with the members that must be added for it."""

    region_ids: list[int]
    is_second_look: bool = False
    new_members: Sequence[dict[str, Any]] = ()
    ends_the_walk: bool = False


def plan_page(session: Session, check: t.BulkCheck, limit: int) -> Plan:
    """Choose the next page. Nothing is written, and the same answers give the same page."""
    members, terms = load_members(session, check), terms_of(check)
    if members.unanswered_ids:
        return Plan(members.unanswered_ids[:limit])
    if members.rejected_once_ids:
        return Plan(members.rejected_once_ids[:limit], is_second_look=True)
    if check.is_walk_over or terms.is_hopeless(members.walk):
        return Plan([], ends_the_walk=True)
    start, chance = len(members.region_ids), terms.next_chance(members.walk)
    coins = bound.toss(chance, limit, np.random.default_rng([check.seed, start])).tolist()
    rows: list[dict[str, Any]] = [
        {"position": start + index, "region_id": each.id, "x": each.x, "y": each.y, "r": each.r}
        | {"chance": chance, "is_drawn": coins[index]}
        for index, each in enumerate(next_candidates(session, check, len(coins)))
    ]
    drawn_ids = [row["region_id"] for row in rows if row["is_drawn"]]
    return Plan(drawn_ids, new_members=rows, ends_the_walk=len(rows) < len(coins))


def hand_out(session: Session, caller: Caller, check: t.BulkCheck, plan: Plan) -> SamplePage | None:
    """Carry out the plan on a locked check. Return None if another request has overtaken it."""
    if plan.new_members:
        first = t.BulkMember.position == plan.new_members[0]["position"]
        if session.scalar(select(exists().where(t.BulkMember.check_id == check.id, first))):
            return None
        insert_rows(session, t.BulkMember, [*plan.new_members], check_id=check.id)
    check.is_walk_over |= plan.ends_the_walk
    scores = load_scores(session, scores_of(check.job_id or 0, check.round), plan.region_ids)
    items = show_scored(session, caller, scores)
    _show_better_members(session, check, items)
    again = plan.region_ids if plan.is_second_look else []
    record_views(session, caller, check.job_id or 0, check.round, items, again)
    return SamplePage(items=items, is_second_look=plan.is_second_look)


def _show_better_members(session: Session, check: t.BulkCheck, items: Sequence[Region]) -> None:
    """Ring the earlier members in each patch, or a second circle on an animal would look right."""
    members = select(*CANDIDATE_COLUMNS, t.Region.status, t.BulkMember.position).join_from(
        t.Region, t.BulkMember, t.BulkMember.region_id == t.Region.id
    )
    on_their_images = t.Region.image_id.in_({item.image_id for item in items})
    near = session.execute(members.where(t.BulkMember.check_id == check.id, on_their_images)).all()
    positions = {row.id: row.position for row in near}
    patches = Places.of((i.image_id, i.patch.x, i.patch.y, i.r, False) for i in items)
    sides = np.array([item.patch.side for item in items])
    for own, other in pairs_in_view(patches, sides, circles_of(near)).tolist():
        item, row = items[own], near[other]
        if row.status == Status.UNREVIEWED and row.position < positions[item.id]:
            ring = PatchAnnotation(region_id=row.id, x=row.x, y=row.y, r=row.r, label_ids=[])
            item.annotations.append(ring)
