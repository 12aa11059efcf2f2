"""An expert's rulings, and turning a triage's results into verdicts or labels of images."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope.api.triage import ItemState, Manner
from benthoscope.errors import ConflictError, LossError, NotFoundError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.triage.states import STATES
from benthoscope.wording import counted
from benthoscope_gateway.annotations.consensus import consensus, is_deliberate
from benthoscope_gateway.annotations.verdicts import settle, verdicts_by_region, would_leave_exports
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database, in_chunks, insert_missing
from benthoscope_gateway.db.locks import lock, locking
from benthoscope_gateway.http.access import Caller, get, require_person
from benthoscope_gateway.labels.tree import hold_tree, taxonomy_of
from benthoscope_gateway.triage.boards import is_careful, learn
from benthoscope_gateway.triage.choices import labels_for
from benthoscope_gateway.triage.items import answers_by_item, items_by_id
from benthoscope_gateway.triage.leases import check_choice
from benthoscope_gateway.triage.results import outcomes_of

_STORED_AT_ONCE = 500


class _Voice(NamedTuple):
    agent_id: int
    choice: int
    confidence: float | None  # none for a person who speaks for herself alone
    is_rapid: bool = False


def rule(
    session: Session, caller: Caller, triage: t.Triage, item_id: int, choice: int | None
) -> None:
    item = session.get(t.TriageItem, item_id)
    if item is None or item.triage_id != triage.id:
        raise NotFoundError(f"There is no item {item_id} in triage {triage.id}")
    require_person(session, caller, "rule")
    if item.known is not None and item.ruled_by_id is None:
        raise ConflictError("That item was judged before the triage. Change it in the grid")
    check_choice(triage, choice)
    item.known, item.ruled_by_id = choice, None if choice is None else caller.agent_id
    session.execute(delete(t.TriageLease).filter_by(item_id=item.id))


def finish(db: Database, caller: Caller, triage_id: int, allow_loss: int) -> None:
    """In small transactions. If it is cut short, doing it again stores the rest."""
    with db.writing() as session:
        triage = lock(session, t.Triage, get(session, caller, t.Triage, triage_id).id)
        if triage.finished_at:
            return
        if not triage.closed_at:
            _close(session, triage)
            _check_loss(session, caller, triage, allow_loss)
        asked = select(t.TriageItem.id).filter_by(triage_id=triage.id).order_by(t.TriageItem.id)
        item_ids = session.scalars(asked.where(t.TriageItem.state != ItemState.GOLD)).all()
    for start in range(0, len(item_ids), _STORED_AT_ONCE):
        with db.writing() as session:
            store = _store_verdicts if triage.job_id else _store_labels
            store(session, caller, triage, list(item_ids[start : start + _STORED_AT_ONCE]))
    with db.writing() as session:
        lock(session, t.Triage, triage.id).finished_at = now()


def _close(session: Session, triage: t.Triage) -> None:
    session.execute(update(t.Seat).filter_by(triage_id=triage.id).values(seen_at=None))
    learn(session, triage, exactly=True)
    item_ids, results = outcomes_of(session, triage)
    columns = (column.tolist() for column in (item_ids, *results))
    rows = [
        {"id": item_id, "state": STATES[state], "confidence": confidence}
        | {"choice": choice if choice >= 0 else None}
        for item_id, state, choice, confidence in zip(*columns, strict=True)
    ]
    session.execute(update(t.TriageItem), rows)
    seats = select(t.Seat.id).filter_by(triage_id=triage.id)
    session.execute(delete(t.TriageLease).where(t.TriageLease.seat_id.in_(seats)))
    triage.closed_at = now()


def _check_loss(session: Session, caller: Caller, triage: t.Triage, allow_loss: int) -> None:
    """Someone may have accepted an item in the grid while the triage was running."""
    item, taxonomy = t.TriageItem, taxonomy_of(session, caller.project_id)
    accepted = select(item.id).join(item.region).where(t.Region.status == Status.ACCEPTED)
    accepted = accepted.where(item.triage_id == triage.id, item.state != ItemState.GOLD)
    lost = sum(
        len(would_leave_exports(session, _verdict_rows(session, triage, ids, taxonomy), taxonomy))
        for ids in in_chunks(session.scalars(accepted).all())
    )
    if lost > allow_loss:
        raise LossError(
            f"This would take {counted(lost, 'annotation')} out of the exports, because the "
            "triage's answers differ from what was accepted in the grid meanwhile",
            lost,
        )


def _voices(
    session: Session, triage: t.Triage, item_ids: Sequence[int]
) -> Iterator[tuple[t.TriageItem, _Voice]]:
    """Those who stand for each result. Without a result, people's careful answers are kept."""
    answers = answers_by_item(session, item_ids)
    for item in items_by_id(session, item_ids):
        voices = {}
        # Of a person's two answers, the careful one comes last, and counts.
        for each in sorted(answers[item.id], key=lambda answer: is_careful(answer.seat)):
            agent_id, is_rapid = each.seat.agent_id, each.seat.manner == Manner.RAPID
            if each.choice is None:
                continue
            if item.state not in (ItemState.SETTLED, ItemState.RULED):
                if is_careful(each.seat):
                    voices[agent_id] = _Voice(agent_id, each.choice, None)
            elif item.state == ItemState.SETTLED and each.choice == item.choice:
                voices[agent_id] = _Voice(agent_id, each.choice, item.confidence, is_rapid)
            elif is_careful(each.seat):
                voices.pop(agent_id, None)
        if item.ruled_by_id and item.known is not None:
            voices[item.ruled_by_id] = _Voice(item.ruled_by_id, item.known, 1)
        # Unlike a region, an image cannot be left in dispute.
        if triage.job_id or len({voice.choice for voice in voices.values()}) == 1:
            yield from ((item, voice) for voice in voices.values())


def _store_labels(session: Session, _: Caller, triage: t.Triage, item_ids: list[int]) -> None:
    rows = [
        {"image_id": item.image_id, "agent_id": voice.agent_id, "label_id": label_id}
        for item, voice in _voices(session, triage, item_ids)
        for label_id in labels_for(triage, voice.choice)
    ]
    insert_missing(session, t.ImageLabel, rows)


def _store_verdicts(
    session: Session, caller: Caller, triage: t.Triage, item_ids: list[int]
) -> None:
    taxonomy = hold_tree(session, caller.project_id)
    items = select(t.TriageItem.image_id).where(t.TriageItem.id.in_(item_ids))
    images = select(t.Image.id).where(t.Image.id.in_(items)).order_by(t.Image.id)
    session.execute(locking(images, t.Image))
    rows = _verdict_rows(session, triage, item_ids, taxonomy)
    insert_missing(session, t.Verdict, rows)
    settle(session, {row["region_id"] for row in rows}, taxonomy)


def _verdict_rows(
    session: Session, triage: t.Triage, item_ids: Sequence[int], taxonomy: Taxonomy
) -> list[dict[str, Any]]:
    voices = list(_voices(session, triage, item_ids))
    earlier = verdicts_by_region(session, {item.region_id or 0 for item, _ in voices})
    rows: list[dict[str, Any]] = []
    for item, voice in voices:
        content, said = _content(triage, voice), earlier[item.region_id or 0]
        own = consensus((v for v in said if v.agent_id == voice.agent_id), taxonomy)
        # What she has said in the grid meanwhile stays, unless this is her ruling.
        if any(map(is_deliberate, own.standing)) and voice.confidence != 1:
            continue
        if voice.choice and not triage.label_ids:
            content["label_ids"] = own.label_ids
        rows.append(
            {"volume_id": triage.volume_id, "job_id": triage.job_id, "agent_id": voice.agent_id}
            | {"region_id": item.region_id, "key": f"triage {triage.id} item {item.id}"}
            | content
        )
    return rows


def _content(triage: t.Triage, voice: _Voice) -> dict[str, Any]:
    kind = RejectKind.NOT_TARGET if triage.label_ids else RejectKind.BACKGROUND
    return {
        "decision": Decision.ACCEPT if voice.choice else Decision.REJECT,
        "reject_kind": None
        if voice.choice
        else RejectKind.LEFT_ON_PAGE
        if voice.is_rapid
        else kind,
        "label_ids": labels_for(triage, voice.choice),
        "confidence": voice.confidence,
    }
