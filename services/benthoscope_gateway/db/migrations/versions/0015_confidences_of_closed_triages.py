"""Working out again the confidences of triages that are over

0.4.0 stored confidences that were too high. Results and verdicts stay as they are. An item on which
people differed, and whose result is in doubt, is listed as disputed.
"""

import numpy as np
import sqlalchemy as sa
from alembic import op

from benthoscope.triage.answers import Answers
from benthoscope.triage.fusion import fuse

revision = "0015"
down_revision = "0014"

_ALMOST, _SURE_ENOUGH = 0.9999, 0.935


def upgrade() -> None:
    connection = op.get_bind()
    triages = sa.table("triages", sa.column("id"), sa.column("label_ids", sa.JSON))
    closed = sa.select(triages).where(sa.column("closed_at").is_not(None))
    for triage_id, label_ids in connection.execute(closed).all():
        _correct(connection, triage_id, max(len(label_ids), 1) + 1)


def _correct(connection: sa.Connection, triage_id: int, class_count: int) -> None:
    items = connection.execute(
        sa.text(
            "SELECT id, region_id, known, state, choice, confidence FROM triage_items"
            " WHERE triage_id = :id ORDER BY id"
        ),
        {"id": triage_id},
    ).all()
    given = connection.execute(
        sa.text(
            "SELECT a.item_id, a.seat_id, a.choice, g.kind <> 'person' FROM triage_answers a"
            " JOIN seats s ON s.id = a.seat_id JOIN agents g ON g.id = s.agent_id"
            " WHERE a.triage_id = :id AND a.choice IS NOT NULL ORDER BY a.seat_id, a.item_id"
        ),
        {"id": triage_id},
    )
    item_ids, seat_ids, labels, by_machine = np.array([*map(tuple, given)], int).reshape(-1, 4).T
    if not len(labels):
        return
    _, firsts, agents = np.unique(seat_ids, return_index=True, return_inverse=True)
    asked = np.asarray(np.searchsorted([item.id for item in items], item_ids))
    known = np.array([-1 if item.known is None else item.known for item in items])
    answers = Answers(
        asked, agents, labels, class_count, len(firsts), by_machine[firsts] > 0, known
    )
    chances, by_people = fuse(answers).chances, answers.tally(1.0 - by_machine)

    rows = []
    for item, own, votes in zip(items, chances, by_people, strict=True):
        if item.known is None and item.choice is not None:
            confidence = min(round(float(own[item.choice]), 4), _ALMOST)
            is_contested = votes.sum() > votes[item.choice] and confidence < _SURE_ENOUGH
            state = "disputed" if is_contested and item.state == "settled" else item.state
            rows.append(item._asdict() | {"corrected": confidence, "state": state})
    if rows:
        for statement in (
            "UPDATE triage_items SET confidence = :corrected, state = :state WHERE id = :id",
            "UPDATE verdicts SET confidence = :corrected"
            " WHERE region_id = :region_id AND confidence = :confidence",
        ):
            connection.execute(sa.text(statement), rows)
