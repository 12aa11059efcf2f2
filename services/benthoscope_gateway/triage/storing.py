"""Turning a closed triage's results into verdicts, or into labels of images."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Decision, Origin, RejectKind
from benthoscope.api.triage import ItemState, Manner
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import consensus, is_deliberate
from benthoscope_gateway.annotations.verdicts import settle, verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.labels.tree import lock_tree
from benthoscope_gateway.triage.choices import labels_for
from benthoscope_gateway.triage.items import answers_by_item, items_by_id
from benthoscope_gateway.triage.matrices import is_careful


class _Vote(NamedTuple):
    """An agent's part in an item's result, which is stored under that agent's name."""

    agent_id: int
    choice: int
    confidence: float | None  # none for a person who speaks for herself alone
    is_rapid: bool = False


def store_results(
    session: Session, project_id: int, triage: t.Triage, item_ids: Sequence[int]
) -> None:
    """Store the results of a batch of items. Doing it again adds nothing."""
    if triage.job_id is None:
        rows = [
            {"image_id": item.image_id, "agent_id": vote.agent_id, "label_id": label_id}
            for item, vote in _votes(session, triage, item_ids)
            for label_id in labels_for(triage, vote.choice)
        ]
        insert_missing(session, t.ImageLabel, rows)
        return
    taxonomy = lock_tree(session, project_id)
    items = select(t.TriageItem.image_id).where(t.TriageItem.id.in_(item_ids))
    lock_all(session, t.Image, session.scalars(items))
    rows = verdict_rows(session, triage, item_ids, taxonomy)
    insert_missing(session, t.Verdict, rows)
    settle(session, {row["region_id"] for row in rows}, taxonomy)


def verdict_rows(
    session: Session, triage: t.Triage, item_ids: Sequence[int], taxonomy: Taxonomy
) -> list[dict[str, Any]]:
    """Return the verdicts that these items' results become."""
    votes = list(_votes(session, triage, item_ids))
    history = verdicts_by_region(session, {item.region_id or 0 for item, _ in votes})
    rows = []
    for item, vote in votes:
        earlier = (v for v in history[item.region_id or 0] if v.agent_id == vote.agent_id)
        own = consensus(earlier, taxonomy)
        # What she has said in the grid meanwhile stays, unless this is her ruling.
        is_ruling = vote.confidence == 1
        if any(map(is_deliberate, own.standing)) and not is_ruling:
            continue
        keeps_own_labels = vote.choice and not triage.label_ids
        rows.append(
            {
                "volume_id": triage.volume_id,
                "job_id": triage.job_id,
                "agent_id": vote.agent_id,
                "region_id": item.region_id,
                "key": f"triage {triage.id} item {item.id}",
                "origin": Origin.TRIAGE,
                "decision": Decision.ACCEPT if vote.choice else Decision.REJECT,
                "reject_kind": _reject_kind(triage, vote),
                "label_ids": own.label_ids if keeps_own_labels else labels_for(triage, vote.choice),
                "confidence": vote.confidence,
            }
        )
    return rows


def _reject_kind(triage: t.Triage, vote: _Vote) -> RejectKind | None:
    if vote.choice:
        return None
    if vote.is_rapid:
        return RejectKind.LEFT_ON_PAGE
    return RejectKind.NOT_TARGET if triage.label_ids else RejectKind.BACKGROUND


def _votes(
    session: Session, triage: t.Triage, item_ids: Sequence[int]
) -> Iterator[tuple[t.TriageItem, _Vote]]:
    answers = answers_by_item(session, item_ids)
    for item in items_by_id(session, item_ids):
        votes = _votes_on(item, answers[item.id])
        # Unlike a region, an image cannot be left in dispute.
        if triage.job_id or len({vote.choice for vote in votes}) == 1:
            yield from ((item, vote) for vote in votes)


def _votes_on(item: t.TriageItem, answers: Sequence[t.TriageAnswer]) -> list[_Vote]:
    """Return the votes for the item's result, or people's careful answers if it has none."""
    votes = {}
    # Of a person's two answers, the careful one comes last, and counts.
    for answer in sorted(answers, key=lambda answer: is_careful(answer.participant)):
        agent_id, is_rapid = answer.participant.agent_id, answer.participant.manner == Manner.RAPID
        if answer.choice is None:
            continue
        if item.state not in (ItemState.SETTLED, ItemState.RULED):
            if is_careful(answer.participant):
                votes[agent_id] = _Vote(agent_id, answer.choice, None)
        elif item.state == ItemState.SETTLED and answer.choice == item.choice:
            votes[agent_id] = _Vote(agent_id, answer.choice, item.confidence, is_rapid)
        elif is_careful(answer.participant):
            votes.pop(agent_id, None)
    if item.ruled_by_id and item.known is not None:
        votes[item.ruled_by_id] = _Vote(item.ruled_by_id, item.known, 1)
    return list(votes.values())
