"""Records which regions an agent has been handed."""

from collections.abc import Sequence

from sqlalchemy import update
from sqlalchemy.orm import Session

from benthoscope.api.review import Region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.http.access import Caller


def record_views(
    session: Session,
    caller: Caller,
    job_id: int,
    round_number: int,
    items: Sequence[Region],
    second_look_ids: Sequence[int],
) -> None:
    """Note each region with the circle that she is shown, and those that she is shown again."""
    viewer = {"agent_id": caller.agent_id, "job_id": job_id, "round": round_number}
    if second_look_ids:
        earlier = update(t.View).filter_by(**viewer).where(t.View.region_id.in_(second_look_ids))
        session.execute(earlier.values(is_repeated=True))
    views = [{**viewer, "region_id": i.id, "x": i.x, "y": i.y, "r": i.r} for i in items]
    # In one order, or two tabs could each wait for the other's rows.
    insert_missing(session, t.View, sorted(views, key=lambda view: view["region_id"]))
