"""An expert's ruling on an item, which no answers outweigh."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from benthoscope.errors import ConflictError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, require_person
from benthoscope_gateway.triage.leases import check_choice


def rule(
    session: Session, caller: Caller, triage: t.Triage, item_id: int, choice: int | None
) -> None:
    """Store the caller's ruling. A choice of None takes it back."""
    item = session.get(t.TriageItem, item_id)
    if item is None or item.triage_id != triage.id:
        raise NotFoundError(f"There is no item {item_id} in triage {triage.id}")
    require_person(session, caller, "rule")
    if item.known is not None and item.ruled_by_id is None:
        raise ConflictError("That item was judged before the triage. Change it in the grid")
    check_choice(triage, choice)
    item.known, item.ruled_by_id = choice, None if choice is None else caller.agent_id
    session.execute(delete(t.TriageLease).filter_by(item_id=item.id))
