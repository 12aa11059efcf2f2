"""What the answers on a sample point add up to. They are weighed as verdicts on a region are.

The rest of cover surveys is in `cover/`. This part is here since editing the label tree needs it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Status
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import PlainVerdict, consensus
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import in_chunks, update_rows
from benthoscope_gateway.db.id_lists import among

# Whoever another tool names as an author is a person, unless it says that she is its classifier.
PEOPLE = AgentKind.PERSON, AgentKind.IMPORTED


@dataclass(frozen=True)
class PointOutcome:
    label_id: int | None  # as an answer has it, so that separating merged labels restores it
    is_disputed: bool
    machine_label_id: int | None
    opinions: list[t.PointAnswer]  # each agent's latest answer, unless that takes hers back
    standing: list[t.PointAnswer]  # the people's opinions that give way to no other
    ruled_by: list[int]

    def columns(self) -> dict[str, Any]:
        """Return the columns of the point."""
        return {name: getattr(self, name) for name in _SETTLED}


_SETTLED = "label_id", "is_disputed", "machine_label_id"


def answers_by_point(
    session: Session, point_ids: Collection[int]
) -> dict[int, list[t.PointAnswer]]:
    """Return each point's answers, oldest first."""
    answers = select(t.PointAnswer).where(among(t.PointAnswer.point_id, point_ids))
    grouped = defaultdict(list)
    for answer in session.scalars(answers.order_by(t.PointAnswer.created_at, t.PointAnswer.id)):
        grouped[answer.point_id].append(answer)
    return grouped


def time_after(history: Sequence[t.PointAnswer]) -> datetime:
    """Return the time for a new answer. It comes last even if another server's clock was ahead."""
    return max(now(), history[-1].created_at + timedelta(microseconds=1)) if history else now()


def outcome_of(history: Sequence[t.PointAnswer], taxonomy: Taxonomy) -> PointOutcome:
    """Return what a point's answers, oldest first, add up to.

    A disputed point keeps its earliest label until an admin rules. Without one it would drop out
    of the sample, and the labels that are hard to tell would get too little cover.
    """
    latest = {answer.agent_id: answer for answer in history}
    opinions = [each for each in history if each.label_id and latest[each.agent_id] is each]
    machines = [each.label_id for each in opinions if each.agent.kind not in PEOPLE]
    machine_label_id = machines[-1] if machines else None
    # A point has one label, so of other tools' people only the last to speak is heard.
    imported = [each for each in history if each.agent.kind == AgentKind.IMPORTED][-1:]
    heard = [each for each in history if each.agent.kind == AgentKind.PERSON or each in imported]
    if len(heard) < 2:
        standing = [each for each in heard if each.label_id]
        label_id = standing[0].label_id if standing else None
        return PointOutcome(label_id, False, machine_label_id, opinions, standing, [])
    agreed = consensus(map(_as_verdict, range(len(heard)), heard), taxonomy)
    standing = [heard[place] for place in sorted(verdict.id for verdict in agreed.standing)]
    given = [each.label_id for each in standing if each.label_id]
    finest = [key for key in given if taxonomy.valid(key) in agreed.label_ids]
    label_id, is_disputed = next(iter(finest or given), None), agreed.status == Status.DISPUTED
    return PointOutcome(
        label_id, is_disputed, machine_label_id, opinions, standing, agreed.ruled_by
    )


def _as_verdict(place: int, answer: t.PointAnswer) -> PlainVerdict:
    return PlainVerdict(
        answer.agent,
        answer.agent_id,
        place,
        Decision.ACCEPT if answer.label_id else Decision.CLEAR,
        [answer.label_id] if answer.label_id else [],
        answer.created_at,
        level=answer.level,
        overrules=answer.overrules,
    )


def settle_points(session: Session, point_ids: Collection[int], taxonomy: Taxonomy) -> None:
    """Give points the labels that their answers add up to.

    The caller has locked the label tree, and then the surveys unless it is editing the tree.
    """
    point = t.SamplePoint
    stored = select(point.id, point.survey_id, *(getattr(point, name) for name in _SETTLED))
    for ids in in_chunks(point_ids):
        history, changed, survey_ids = answers_by_point(session, ids), {}, set()
        for point_id, survey_id, *before in session.execute(stored.where(among(point.id, ids))):
            columns = outcome_of(history[point_id], taxonomy).columns()
            if [*columns.values()] != before:
                changed[point_id] = columns
                survey_ids.add(survey_id)
        update_rows(session, point, changed)
        revise(session, survey_ids)


def revise(session: Session, survey_ids: Collection[int] | Select[int]) -> None:
    """Note that these surveys' points or labels have changed."""
    surveys = update(t.CoverSurvey).where(t.CoverSurvey.id.in_(survey_ids))
    session.execute(surveys.values(revision=t.CoverSurvey.revision + 1))


def surveys_in(project_id: int) -> Select[int]:
    """Return a query of the ids of all the project's surveys, deleted ones too."""
    return select(t.CoverSurvey.id).join(t.Volume).where(t.Volume.project_id == project_id)


def follow_tree(session: Session, project_id: int, taxonomy: Taxonomy) -> None:
    """After an edit of the label tree, settle the points whose answers name several labels."""
    answer = t.PointAnswer
    own = select(answer.point_id).where(answer.survey_id.in_(surveys_in(project_id)))
    several = own.group_by(answer.point_id).having(func.count(answer.label_id.distinct()) > 1)
    settle_points(session, session.scalars(several).all(), taxonomy)
