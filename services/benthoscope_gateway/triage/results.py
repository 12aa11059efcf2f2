"""How a triage stands: its progress, its items' results, and the table of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import triage as api
from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import Agent, AgentKind
from benthoscope.api.fields import MAX_PAGE, Page
from benthoscope.api.triage import ItemState, Manner
from benthoscope.arrays import Ints
from benthoscope.errors import ForbiddenError
from benthoscope.formats.marks import credit_of
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.triage.board import Board
from benthoscope.triage.states import STATES, Results
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.triage.boards import Standing, learn, seats_of, standing_of
from benthoscope_gateway.triage.choices import choices_of
from benthoscope_gateway.triage.items import answers_by_item, items_by_id, sights_of

# Only a ruling or a gold label is certain.
_ALMOST = 0.9999
_COLUMNS = (
    *("item", "filename", "region_id", "x", "y", "r", "result", "confidence", "state"),
    *("seen_by_a_person", "ruled_by", "answers"),
)


class Outcomes(NamedTuple):
    item_ids: Ints
    results: Results


def show_triage(session: Session, caller: Caller, triage: t.Triage) -> api.Triage:
    choices = choices_of(triage, taxonomy_of(session, caller.project_id))
    own = {name: getattr(triage, name) for name in api.Triage.model_fields.keys() - {"choices"}}
    return api.Triage(choices=choices, **own)


def require_unblinded(caller: Caller, triage: t.Triage) -> None:
    if not triage.closed_at and caller.role != Role.ADMIN:
        raise ForbiddenError("Until a triage is over, only an admin sees its answers")


def outcomes_of(session: Session, triage: t.Triage) -> Outcomes:
    if triage.closed_at:
        item = t.TriageItem
        fixed = select(item.id, item.state, item.choice, item.confidence).order_by(item.id)
        rows = session.execute(fixed.filter_by(triage_id=triage.id)).all()
        table = np.array(
            [(i, STATES.index(s or ItemState.OPEN), -1 if c is None else c) for i, s, c, _ in rows]
        ).reshape(-1, 3)
        confidence = np.array([row.confidence or 0 for row in rows])
        return Outcomes(table[:, 0], Results(table[:, 1], table[:, 2], confidence))
    with standing_of(session, triage) as standing:
        return current_outcomes(standing, triage)


def current_outcomes(standing: Standing, triage: t.Triage) -> Outcomes:
    results = standing.results(triage.policy)
    limit = np.where(standing.board.known < 0, _ALMOST, 1)
    confidence = np.minimum(results.confidence.round(4), limit)
    return Outcomes(standing.item_ids, results._replace(confidence=confidence))


def progress_of(session: Session, triage: t.Triage) -> api.TriageProgress:
    learn(session, triage)
    results, seats = outcomes_of(session, triage).results, seats_of(session, triage)
    with standing_of(session, triage) as standing:
        board = standing.board
        is_seen = (board.cells[~board.is_machine] >= 0).any(axis=0)
        participants = [_participant(board, *each) for each in enumerate(seats)]
    decided = results.choices[results.are(ItemState.SETTLED, ItemState.RULED)]
    return api.TriageProgress(
        **{state: results.are(state).sum() for state in ItemState if state != ItemState.GOLD},
        unseen=(results.are(ItemState.SETTLED) & ~is_seen).sum(),
        by_choice=np.bincount(decided, minlength=triage.choice_count).tolist(),
        participants=participants,
    )


def _participant(board: Board, agent: int, seat: t.Seat) -> api.Participant:
    fusion, count = board.fusion, int(board.answer_counts[agent])
    return api.Participant(
        agent=Agent.model_validate(seat.agent),
        manner=seat.manner,
        is_present=bool(board.is_present[agent]),
        answers=count,
        # Our own models had answered before the triage began.
        seconds_per_answer=round(board.paces[agent], 4) or None if count else None,
        reliability=fusion.reliability[agent] if count else None,
        sensitivity=fusion.sensitivity[agent].tolist() if count else None,
        specificity=fusion.specificity[agent].tolist() if count else None,
        shares_vote=bool(fusion.is_alike[agent]),
    )


def item_page(
    session: Session, triage: t.Triage, state: ItemState | None, paging: Paging
) -> Page[api.TriageItem]:
    learn(session, triage)
    item_ids, results = outcomes = outcomes_of(session, triage)
    confidence = results.confidence
    is_wanted = results.are(state) if state else ~results.are(ItemState.GOLD)
    if after := paging.after:
        is_wanted &= (confidence > after[1]) | (confidence == after[1]) & (item_ids > after[0])
    wanted = np.flatnonzero(is_wanted)
    first = wanted[np.argsort(confidence[wanted], kind="stable")[: paging.limit + 1]].tolist()
    page, cursor = paging.cut(first, lambda at: (int(item_ids[at]), float(confidence[at])))
    return Page(
        items=show_items(session, outcomes, item_ids[list(page)].tolist()), next_cursor=cursor
    )


def show_items(
    session: Session, outcomes: Outcomes, item_ids: Sequence[int]
) -> list[api.TriageItem]:
    answers, shown = answers_by_item(session, item_ids), []
    items = items_by_id(session, item_ids)
    for item, sight in zip(items, sights_of(session, items), strict=True):
        at = np.searchsorted(outcomes.item_ids, item.id)
        state, choice, confidence = (column[at].item() for column in outcomes.results)
        given = [
            api.GivenAnswer(
                agent=Agent.model_validate(a.seat.agent), manner=a.seat.manner, choice=a.choice
            )
            for a in answers[item.id]
        ]
        by_people = (a for a in given if a.agent.kind == AgentKind.PERSON and a.choice is not None)
        ruler = item.ruled_by and Agent.model_validate(item.ruled_by)
        shown.append(
            api.TriageItem(
                **dict(sight),
                state=STATES[state],
                choice=choice if choice >= 0 else None,
                confidence=confidence if choice >= 0 else None,
                is_seen=any(by_people) or bool(ruler and ruler.kind == AgentKind.PERSON),
                answers=given,
                ruled_by=ruler,
            )
        )
    return shown


def result_table(db: Database, caller: Caller, triage: t.Triage) -> Iterator[str]:
    with db.reading() as session:
        learn(session, triage, exactly=True)
        outcomes = outcomes_of(session, triage)
        names = [each.name for each in choices_of(triage, taxonomy_of(session, caller.project_id))]
    item_ids = outcomes.item_ids[~outcomes.results.are(ItemState.GOLD)].tolist()
    yield from table_lines([_COLUMNS])
    for start in range(0, len(item_ids), MAX_PAGE):
        with db.reading() as session:
            items = show_items(session, outcomes, item_ids[start : start + MAX_PAGE])
        yield "".join(table_lines(_cells(item, names) for item in items))


def _cells(item: api.TriageItem, names: list[str]) -> tuple[Cell, ...]:
    answers = (
        f"{credit_of(a.agent.name, a.agent.kind)}{' (rapid)' * (a.manner == Manner.RAPID)}: "
        + ("cannot tell" if a.choice is None else names[a.choice])
        for a in item.answers
    )
    circle = [round(value, 2) for _, value in item.circle] if item.circle else [None] * 3
    return (
        *(item.id, item.filename, item.region_id, *circle),
        *(None if item.choice is None else names[item.choice], item.confidence, item.state),
        *(
            "yes" if item.is_seen else "no",
            item.ruled_by.name if item.ruled_by else None,
            "; ".join(answers),
        ),
    )
