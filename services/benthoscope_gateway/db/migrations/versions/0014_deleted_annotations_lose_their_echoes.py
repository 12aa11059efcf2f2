"""An annotation that was pushed, pulled and then deleted here no longer counts

The pull had stored a copy of it as an imported verdict, which kept it accepted, though invisible.
"""

import uuid
from datetime import UTC, datetime
from itertools import groupby, takewhile
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_HISTORIES = """
    SELECT v.region_id, v.volume_id, v.agent_id, v.key, v.decision, a.kind, r.points
    FROM verdicts v JOIN agents a ON a.id = v.agent_id JOIN regions r ON r.id = v.region_id
    WHERE r.status = 'accepted' AND r.patch_key IS NULL
        AND r.id IN (SELECT region_id FROM remote_links)
        AND r.id IN (SELECT region_id FROM verdicts WHERE decision = 'clear')
        AND r.id NOT IN (SELECT into_id FROM merges)
    ORDER BY v.region_id, v.id
"""
_CLEAR = """
    INSERT INTO verdicts (volume_id, region_id, agent_id, key, decision, label_ids, created_at)
    VALUES (:volume_id, :region_id, :agent_id, :key, 'clear', '[]', :now)
"""
# Regions that were withheld because they lay on it are offered again.
_RELEASE = """
    UPDATE regions SET on_annotation = FALSE
    WHERE status != 'merged' AND EXISTS (
        SELECT 1 FROM regions gone WHERE gone.id = :id AND gone.image_id = regions.image_id
            AND abs(gone.x - regions.x) < gone.r AND abs(gone.y - regions.y) < gone.r
    )
"""
_UNREVIEW = """
    UPDATE regions SET status = 'unreviewed', refined = FALSE, x = :x, y = :y, r = :r WHERE id = :id
"""


def upgrade() -> None:
    db = op.get_bind()
    clear = sa.text(_CLEAR).bindparams(sa.bindparam("now", type_=sa.DateTime(timezone=True)))
    verdicts = db.execute(sa.text(_HISTORIES).columns(points=sa.JSON())).all()
    for region_id, own in groupby(verdicts, lambda verdict: verdict.region_id):
        if not (echoes := _orphaned_echoes(list(own))):
            continue
        for echo in echoes:
            key = f"{echo.key[:32]}-{uuid.uuid4().hex}"
            db.execute(clear, echo._asdict() | {"key": key, "now": datetime.now(UTC)})
        region = {"id": region_id, **dict(zip("xyr", echoes[0].points, strict=True))}
        for statement in (_RELEASE, _UNREVIEW, "DELETE FROM region_labels WHERE region_id = :id"):
            db.execute(sa.text(statement), region)


def _orphaned_echoes(history: list[Any]) -> list[Any]:
    def standing(verdicts: Any) -> list[Any]:
        latest = {verdict.agent_id: verdict for verdict in verdicts}
        return [verdict for verdict in latest.values() if verdict.decision != "clear"]

    before_the_pull = standing(takewhile(lambda verdict: verdict.kind != "imported", history))
    began_here = any(verdict.decision == "accept" for verdict in before_the_pull)
    left = standing(history)
    return left if began_here and all(verdict.kind == "imported" for verdict in left) else []
