"""How exports and reports say what was accepted in bulk."""

import math
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Origin, Status
from benthoscope.wording import counted
from benthoscope_gateway.bulk.checks import count_standing, precision_bound
from benthoscope_gateway.db import tables as t


class Confirmation(NamedTuple):
    """A check that annotations still rest on."""

    check: t.BulkCheck
    standing: int
    by_people: bool  # nobody else has answered its sample


def count_in_bulk(session: Session, volume_id: int) -> int:
    in_bulk = select(func.count(t.Region.id)).filter_by(status=Status.ACCEPTED, is_bulk=True)
    return session.scalars(in_bulk.join(t.Image).filter_by(volume_id=volume_id)).one()


def confirmations_of(session: Session, volume_id: int) -> list[Confirmation]:
    checks = select(t.BulkCheck).filter_by(volume_id=volume_id).where(t.BulkCheck.accepted > 0)
    return [
        Confirmation(check, standing, _was_checked_by_people(session, check))
        for check in session.scalars(checks.order_by(t.BulkCheck.id)).all()
        if (standing := count_standing(session, check))
    ]


def _was_checked_by_people(session: Session, check: t.BulkCheck) -> bool:
    drawn = select(t.BulkMember.region_id).filter_by(check_id=check.id, is_drawn=True)
    by_programs = select(t.Verdict.id).filter_by(origin=Origin.REVIEW).join(t.Agent)
    by_programs = by_programs.where(t.Agent.kind == AgentKind.PROGRAM)
    return session.scalar(by_programs.where(t.Verdict.region_id.in_(drawn)).limit(1)) is None


def in_a_paper(confirmation: Confirmation) -> str:
    """Return the sentences for the methods of a paper."""
    check, standing, by_people = confirmation
    # Rounded down, so that it claims no more than was shown.
    bound = math.floor(1000 * (precision_bound(check.accepted, check.most_wrong) or 0) + 1e-6) / 10
    who = "review" if by_people else "review, wholly or partly by a program,"
    text = (
        f"{counted(check.accepted, 'candidate')} of the model “{check.detector.name}” "
        f"{'was' if check.accepted == 1 else 'were'} accepted in bulk, without being looked at. "
        f"The {who} of a random sample of {check.sampled:,} others from the same range of "
        f"scores (seed {check.seed}), of which "
        f"{check.wrong:,} {'was' if check.wrong == 1 else 'were'} wrong, bounds their precision at "
        f"{bound:g}% or more, with {100 * check.confidence:g}% confidence (a martingale bound, "
        "which holds for all score thresholds at once)."
    )
    if standing < check.accepted:
        text += f" Of those accepts, {standing:,} still stand."
    return text
