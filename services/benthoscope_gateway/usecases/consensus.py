"""What a region's verdicts add up to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import permutations

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope.taxonomy import Taxonomy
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


def consensus(verdicts: Iterable[t.Verdict], taxonomy: Taxonomy) -> Consensus:
    """`verdicts` come oldest first. Disagreement on the decision or the labels is a dispute.

    A finer label agrees with a coarser one, and is the one that counts.
    """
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
    standing = _weighed([v for v in latest.values() if v.decision != Decision.CLEAR], taxonomy)
    agreed = _agreed_labels(standing, taxonomy)
    decisions = {verdict.decision for verdict in standing}

    if {Decision.ACCEPT, Decision.REJECT} <= decisions or agreed is None:
        status = Status.DISPUTED
    elif Decision.ACCEPT in decisions:
        status = Status.ACCEPTED
    elif Decision.REJECT in decisions:
        status = Status.REJECTED
    else:
        status = Status.UNSURE if decisions else Status.UNREVIEWED
    label_ids = agreed if agreed and status == Status.ACCEPTED else []
    return Consensus(status, label_ids, next(reversed(corrections.values()), None), standing)


def _weighed(verdicts: list[t.Verdict], taxonomy: Taxonomy) -> list[t.Verdict]:
    """Those that stand.

    Imported authors are not here to settle a dispute. Their labels add up, as they did in their own
    tool, and give way to a person who has looked and disagrees.
    """
    verdicts = [v for v in verdicts if not _gives_way(v, verdicts, taxonomy)]
    imported = [verdict for verdict in verdicts if verdict.agent.kind == AgentKind.IMPORTED]
    own = [verdict for verdict in verdicts if verdict not in imported]
    # The grid shows another's accept as accepted, so leaving it on the page is no objection.
    if imported or any(verdict.decision == Decision.ACCEPT for verdict in own):
        own = [verdict for verdict in own if verdict.reject_kind != RejectKind.LEFT_ON_PAGE]
    for ruling in (verdict for verdict in own if verdict.agent.kind == AgentKind.PERSON):
        if ruling.decision == Decision.REJECT:
            imported = []
        elif ruling.label_ids:
            # Whoever was shown a coarse level has not objected to a finer label.
            agree = taxonomy.are_akin if ruling.level else taxonomy.covers
            imported = [v for v in imported if _fits(v.label_ids, ruling.label_ids, agree)]
    return [verdict for verdict in verdicts if verdict in own or verdict in imported]


def is_deliberate(verdict: t.Verdict) -> bool:
    return verdict.decision != Decision.UNSURE and verdict.reject_kind != RejectKind.LEFT_ON_PAGE


def _gives_way(verdict: t.Verdict, verdicts: list[t.Verdict], taxonomy: Taxonomy) -> bool:
    return any(
        other.decision != verdict.decision
        or bool(
            other.label_ids and not _fits(verdict.label_ids, other.label_ids, taxonomy.are_akin)
        )
        for other in verdicts
        if _outranks(other, verdict)
    )


def _outranks(own: t.Verdict, other: t.Verdict) -> bool:
    """A ruling does all but a person's later word. Her own word does a triage's joint result."""
    if own.confidence == 1:
        return other.id < own.id or other.agent.kind != AgentKind.PERSON
    is_her_own = own.confidence is None and own.agent.kind == AgentKind.PERSON
    return is_her_own and is_deliberate(own) and (other.confidence or 1) < 1


def _agreed_labels(standing: list[t.Verdict], taxonomy: Taxonomy) -> list[int] | None:
    own = [v.label_ids for v in standing if v.label_ids and v.agent.kind != AgentKind.IMPORTED]
    theirs = [key for v in standing if v.agent.kind == AgentKind.IMPORTED for key in v.label_ids]
    pairs = [*permutations(own, 2), *((theirs, labels) for labels in own)]
    if not all(_fits(*pair, taxonomy.are_akin) for pair in pairs):
        return None
    labellings = [[*map(taxonomy.valid, labels)] for labels in (*own, theirs)]
    every = dict.fromkeys(label for labels in labellings for label in labels)
    # Whoever gives a label together with a finer one means both.
    replaced = {
        label
        for finer in map(set, labellings)
        for label in every.keys() - finer
        if any(taxonomy.covers(label, each) for each in finer)
    }
    return [label for label in every if label not in replaced]


def _fits(labels: list[int], others: list[int], agree: Callable[[int, int], bool]) -> bool:
    return all(any(agree(label, other) for other in others) for label in labels)
