"""What a region's verdicts add up to."""

from collections.abc import Iterable
from dataclasses import dataclass

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope_gateway.db import tables as t


@dataclass(frozen=True)
class Consensus:
    status: Status
    label_ids: list[int]
    circle: dict[str, float] | None  # the latest correction that has not been taken back
    standing: list[t.Verdict]  # each agent's latest


def is_overruled(reject_kind: RejectKind | None, standing: Decision | None) -> bool:
    """Leaving a region on a page does not replace an answer that its author gave elsewhere."""
    return reject_kind == RejectKind.LEFT_ON_PAGE and standing not in (None, Decision.CLEAR)


def consensus(verdicts: Iterable[t.Verdict]) -> Consensus:
    """`verdicts` come oldest first. Disagreement on the decision or the labels is a dispute."""
    latest: dict[int, t.Verdict] = {}
    corrections: dict[int, dict[str, float]] = {}
    for verdict in verdicts:
        earlier = latest.get(verdict.agent_id)
        if is_overruled(verdict.reject_kind, earlier.decision if earlier else None):
            continue
        latest[verdict.agent_id] = verdict
        if verdict.circle or verdict.decision == Decision.CLEAR:
            corrections.pop(verdict.agent_id, None)
        if verdict.circle:
            corrections[verdict.agent_id] = verdict.circle
    standing, labellings = _weighed([v for v in latest.values() if v.decision != Decision.CLEAR])
    decisions = {verdict.decision for verdict in standing}

    if {Decision.ACCEPT, Decision.REJECT} <= decisions or len(set(map(frozenset, labellings))) > 1:
        status = Status.DISPUTED
    elif Decision.ACCEPT in decisions:
        status = Status.ACCEPTED
    elif Decision.REJECT in decisions:
        status = Status.REJECTED
    else:
        status = Status.UNSURE if decisions else Status.UNREVIEWED
    label_ids = labellings[0] if labellings and status == Status.ACCEPTED else []
    return Consensus(status, label_ids, next(reversed(corrections.values()), None), standing)


def _weighed(verdicts: list[t.Verdict]) -> tuple[list[t.Verdict], list[list[int]]]:
    """Those that stand, and their labellings.

    Imported authors are not here to settle a dispute. Their labels add up, as they did in their own
    tool, and give way to a person who has looked and disagrees.
    """
    imported = [verdict for verdict in verdicts if verdict.agent.kind == AgentKind.IMPORTED]
    own = [verdict for verdict in verdicts if verdict not in imported]
    # The grid shows another's accept as accepted, so leaving it on the page is no objection.
    if imported or any(verdict.decision == Decision.ACCEPT for verdict in own):
        own = [verdict for verdict in own if verdict.reject_kind != RejectKind.LEFT_ON_PAGE]
    for ruling in (verdict for verdict in own if verdict.agent.kind == AgentKind.PERSON):
        if ruling.decision == Decision.REJECT:
            imported = []
        elif ruling.label_ids:
            imported = [v for v in imported if set(v.label_ids) <= set(ruling.label_ids)]
    labellings = [verdict.label_ids for verdict in own if verdict.label_ids]
    theirs = list(dict.fromkeys(key for verdict in imported for key in verdict.label_ids))
    if theirs and not (labellings and set(theirs) <= set(labellings[0])):
        labellings.append(theirs)
    return [verdict for verdict in verdicts if verdict in own or verdict in imported], labellings
