"""A pull brings back a copy of each annotation that was pushed from here, as an imported verdict.

That copy must not keep an annotation alive after its author has deleted it here.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name


def withdraw_pulled_copies(session: Session, given: Iterable[t.Verdict]) -> None:
    """Take back the pulled copies of the annotations that these new verdicts delete."""
    cleared = [verdict for verdict in given if verdict.decision == Decision.CLEAR]
    if not cleared:
        return
    linked = select(t.RemoteLink.region_id).where(
        t.RemoteLink.region_id.in_(verdict.region_id for verdict in cleared)
    )
    for region_id in set(session.scalars(linked)):
        verdicts = select(t.Verdict).filter_by(region_id=region_id).order_by(t.Verdict.id)
        for copy in _orphaned_copies(session.scalars(verdicts).all()):
            session.add(
                t.Verdict(
                    volume_id=copy.volume_id,
                    region_id=region_id,
                    agent_id=copy.agent_id,
                    key=unique_name(),
                    # With the pull's source, so that a later pull may accept the region again.
                    origin=copy.origin,
                    source=copy.source,
                    decision=Decision.CLEAR,
                    label_ids=[],
                )
            )


def began_here(history: Sequence[t.Verdict]) -> bool:
    """Return whether a region was accepted here, and still was when an import first named it."""
    before = list(takewhile(lambda verdict: not _is_imported(verdict), history))
    if len(before) < len(history):
        before = _latest(before)
    return any(verdict.decision == Decision.ACCEPT for verdict in before)


def _orphaned_copies(history: Sequence[t.Verdict]) -> list[t.Verdict]:
    """Return the imported accepts of a region that began here, if no other accept is left."""
    accepts = [verdict for verdict in _latest(history) if verdict.decision == Decision.ACCEPT]
    return accepts if began_here(history) and all(map(_is_imported, accepts)) else []


def _latest(history: Sequence[t.Verdict]) -> list[t.Verdict]:
    return list({verdict.agent_id: verdict for verdict in history}.values())


def _is_imported(verdict: t.Verdict) -> bool:
    return verdict.agent.kind == AgentKind.IMPORTED
