"""Works out a region's status, labels and geometry from all the verdicts on it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import permutations
from typing import Generic, TypeVar

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import Decision, Origin, OutlineSource, RejectKind, Status
from benthoscope.geometry.shapes import Geometry
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t


@dataclass(slots=True, eq=False)
class PlainVerdict:
    """Stands for a verdict's row in bulk work, since it is ten times as quick to make and read."""

    agent: t.Agent
    agent_id: int
    id: int
    decision: Decision
    label_ids: list[int]
    created_at: datetime
    reject_kind: RejectKind | None = None
    level: str | None = None
    confidence: float | None = None
    overrules: bool = False
    origin: Origin = Origin.REVIEW
    circle: dict[str, float] | None = None
    geometry: Geometry | None = None
    outline_source: OutlineSource | None = None

    @classmethod
    def of(cls, verdict: "AnyVerdict") -> "PlainVerdict":
        """Return what any verdict says, without its geometry."""
        v = verdict
        said = v.decision, v.label_ids, v.created_at, v.reject_kind, v.level, v.confidence
        return cls(v.agent, v.agent_id, v.id, *said, v.overrules, v.origin)


AnyVerdict = t.Verdict | PlainVerdict
Verdict = TypeVar("Verdict", t.Verdict, PlainVerdict)


@dataclass(frozen=True)
class Consensus(Generic[Verdict]):
    status: Status
    label_ids: list[int]
    correction: Verdict | None  # the latest that gave a geometry, and has not been taken back
    standing: list[Verdict]  # the verdicts that count: `opinions` that give way to no other
    opinions: list[Verdict]  # each agent's latest verdict, unless that takes hers back
    ruled_by: list[int]  # the admins whose latest verdict is a ruling, or repeats one
    labels_by_agent: dict[int, list[int]]  # those of each opinion, without tags

    @property
    def geometry(self) -> Geometry | None:
        return self.correction.geometry if self.correction else None

    @property
    def is_bulk(self) -> bool:
        """Whether it is an annotation by a detector's accept in bulk."""
        return self.status == Status.ACCEPTED and any(map(is_bulk_accept, self.standing))

    @property
    def is_inherited(self) -> bool:
        """Whether all the verdicts that count were given on other sightings of its track."""
        return bool(self.standing) and all(each.origin == Origin.TRACK for each in self.standing)


def is_overruled(reject_kind: RejectKind | None, standing: Decision | None) -> bool:
    """Return whether a new verdict is ignored, given its author's earlier decision.

    Leaving a region on a page does not replace an answer that its author gave elsewhere.
    """
    return reject_kind == RejectKind.LEFT_ON_PAGE and standing not in (None, Decision.CLEAR)


def consensus(verdicts: Iterable[Verdict], taxonomy: Taxonomy) -> Consensus[Verdict]:
    """Return what a region's verdicts, oldest first, add up to.

    Disagreement on the decision or the labels is a dispute, which an admin's ruling settles. A
    finer label agrees with a coarser one, and is the one that counts. Tags play no part.
    """
    history = list(verdicts)
    if not _has_tags(history, taxonomy):
        return _consensus(history, taxonomy)
    stripped = _without_tags(history, taxonomy)
    stored: dict[PlainVerdict, Verdict] = dict(zip(stripped, history, strict=True))
    outcome = _consensus(stripped, taxonomy)
    return Consensus(
        outcome.status,
        outcome.label_ids,
        latest_correction(history),
        [stored[verdict] for verdict in outcome.standing],
        [stored[verdict] for verdict in outcome.opinions],
        outcome.ruled_by,
        outcome.labels_by_agent,
    )


def _has_tags(history: Sequence[AnyVerdict], taxonomy: Taxonomy) -> bool:
    tags = taxonomy.tags
    return bool(tags) and not all(tags.isdisjoint(verdict.label_ids) for verdict in history)


def _without_tags(history: Sequence[AnyVerdict], taxonomy: Taxonomy) -> list[PlainVerdict]:
    """Return the verdicts without their tags. One that has only tags keeps its author's labels.

    An import states all of an author's labels at once, so there nothing is kept.
    """
    earlier: dict[int, list[int]] = {}
    stripped = []
    for verdict in history:
        label_ids = taxonomy.without_tags(verdict.label_ids)
        if verdict.label_ids and not label_ids and verdict.agent.kind != AgentKind.IMPORTED:
            label_ids = earlier.get(verdict.agent_id, [])
        if verdict.reject_kind != RejectKind.LEFT_ON_PAGE:
            earlier[verdict.agent_id] = label_ids
        stripped.append(replace(PlainVerdict.of(verdict), label_ids=label_ids))
    return stripped


def given_tags(history: Sequence[AnyVerdict], taxonomy: Taxonomy) -> dict[int, int]:
    """Return the tags in each agent's latest verdict, with the first agent who gave each."""
    tags: dict[int, int] = {}
    if _has_tags(history, taxonomy):
        verdicts = _effective(map(PlainVerdict.of, history))
        for verdict in {verdict.agent_id: verdict for verdict in verdicts}.values():
            for label_id in filter(taxonomy.tags.__contains__, verdict.label_ids):
                tags.setdefault(taxonomy.valid(label_id), verdict.agent_id)
    return tags


def _consensus(history: list[Verdict], taxonomy: Taxonomy) -> Consensus[Verdict]:
    opinions, standing, ruled_by = _weighed(history, taxonomy)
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
    by_agent = {verdict.agent_id: verdict.label_ids for verdict in opinions}
    correction = latest_correction(history)
    return Consensus(status, label_ids, correction, standing, opinions, ruled_by, by_agent)


def standing_verdicts(history: list[PlainVerdict], taxonomy: Taxonomy) -> list[PlainVerdict]:
    """Return the verdicts that count, without their tags. No geometry is needed for that."""
    if _has_tags(history, taxonomy):
        history = _without_tags(history, taxonomy)
    if len(history) == 1 and history[0].decision != Decision.CLEAR:
        return history
    return _weighed(history, taxonomy)[1]


def _weighed(
    history: list[Verdict], taxonomy: Taxonomy
) -> tuple[list[Verdict], list[Verdict], list[int]]:
    """Return the opinions, the standing ones among them, and the admins who have ruled."""
    latest: dict[int, Verdict] = {}
    # For each admin whose ruling holds, oldest first: what everyone had said when she gave it.
    rulings: dict[int, dict[int, Verdict]] = {}
    for verdict in _effective(history):
        earlier = latest.get(verdict.agent_id)
        if verdict.overrules or not _say_the_same(verdict, earlier, taxonomy):
            rulings.pop(verdict.agent_id, None)
        if verdict.overrules:
            rulings[verdict.agent_id] = dict(latest)
        latest[verdict.agent_id] = verdict
    opinions = [verdict for verdict in latest.values() if verdict.decision != Decision.CLEAR]
    standing = opinions
    if len(opinions) > 1:
        standing = [v for v in opinions if not _is_superseded(v, opinions, taxonomy)]
        standing = _without_outranked(_after_rulings(standing, rulings, taxonomy), taxonomy)
    return opinions, standing, [*rulings]


def is_bulk_accept(verdict: AnyVerdict) -> bool:
    return verdict.origin == Origin.BULK and verdict.decision == Decision.ACCEPT


def _is_superseded(verdict: AnyVerdict, opinions: Sequence[AnyVerdict], taxonomy: Taxonomy) -> bool:
    """Return whether it is an accept in bulk, and somebody has since answered for herself.

    An import that agrees may only be our own export coming back, so it takes nothing over.
    """

    def takes_over(other: AnyVerdict) -> bool:
        if other.origin == Origin.BULK:
            return other.id > verdict.id
        if other.origin == Origin.IMPORT:
            return not _fits(other.label_ids, verdict.label_ids, taxonomy.are_related)
        return other.reject_kind != RejectKind.LEFT_ON_PAGE

    return is_bulk_accept(verdict) and any(map(takes_over, opinions))


def latest_correction(verdicts: Iterable[Verdict]) -> Verdict | None:
    """Return the latest verdict that gave a geometry, unless its author has since cleared it."""
    corrections: dict[int, Verdict] = {}
    for verdict in _effective(verdicts):
        if verdict.circle or verdict.decision == Decision.CLEAR:
            corrections.pop(verdict.agent_id, None)
        if verdict.circle:
            corrections[verdict.agent_id] = verdict
    return next(reversed(corrections.values()), None)


def _effective(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """Skip the verdicts that only left a region on a page, after their author had answered it."""
    decisions: dict[int, Decision] = {}
    for verdict in verdicts:
        if not is_overruled(verdict.reject_kind, decisions.get(verdict.agent_id)):
            decisions[verdict.agent_id] = verdict.decision
            yield verdict


def _after_rulings(
    opinions: list[Verdict], rulings: dict[int, dict[int, Verdict]], taxonomy: Taxonomy
) -> list[Verdict]:
    """Drop the verdicts that an admin has ruled against. Of two rulings, the later one holds.

    A person who says something new after a ruling reopens the question. Repeating what was ruled
    against does not, so an undo or a corrected circle cannot bring the dispute back. Nor does
    anything that a program, a model or an import says.
    """
    left = {verdict.agent_id: verdict for verdict in opinions}
    upheld: set[int] = set()
    for admin_id, before in reversed(rulings.items()):
        if admin_id not in left:
            continue
        upheld.add(admin_id)
        for agent_id in left.keys() - upheld:
            verdict, known = left[agent_id], before.get(agent_id)
            is_new = verdict is not known and (
                _is_triage_ruling(verdict) or not _say_the_same(verdict, known, taxonomy)
            )
            reopens = is_new and verdict.agent.kind == AgentKind.PERSON
            if not reopens and _contradicts(verdict, left[admin_id], taxonomy):
                del left[agent_id]
    return list(left.values())


def _say_the_same(verdict: AnyVerdict, other: AnyVerdict | None, taxonomy: Taxonomy) -> bool:
    if other is None or verdict.decision != other.decision:
        return False
    return {*map(taxonomy.valid, verdict.label_ids)} == {*map(taxonomy.valid, other.label_ids)}


def _contradicts(verdict: AnyVerdict, ruling: AnyVerdict, taxonomy: Taxonomy) -> bool:
    """Return whether a verdict goes against an admin's ruling.

    A ruling for a coarse label replaces finer ones, unless the admin was shown only that level.
    """
    if verdict.decision != ruling.decision:
        return is_deliberate(verdict)
    if not (verdict.label_ids and ruling.label_ids):
        return False
    agree = taxonomy.are_related if ruling.level else taxonomy.covers
    return not (
        _fits(verdict.label_ids, ruling.label_ids, agree)
        and _fits(ruling.label_ids, verdict.label_ids, taxonomy.are_related)
    )


def _without_outranked(verdicts: list[Verdict], taxonomy: Taxonomy) -> list[Verdict]:
    """Return the verdicts that do not give way to another.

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
            agree = taxonomy.are_related if ruling.level else taxonomy.covers
            imported = [v for v in imported if _fits(v.label_ids, ruling.label_ids, agree)]
    return [verdict for verdict in verdicts if verdict in own or verdict in imported]


def is_deliberate(verdict: AnyVerdict) -> bool:
    """Return whether its author decided, and was neither unsure nor just turned the page."""
    return verdict.decision != Decision.UNSURE and verdict.reject_kind != RejectKind.LEFT_ON_PAGE


def _is_triage_ruling(verdict: AnyVerdict) -> bool:
    """Return whether an expert gave it to settle an item of a triage."""
    return verdict.confidence == 1


def is_triage_estimate(verdict: AnyVerdict) -> bool:
    """Return whether it is a part of a triage's joint result, which may be wrong."""
    return verdict.confidence is not None and 0 < verdict.confidence < 1


def _gives_way(verdict: AnyVerdict, verdicts: Sequence[AnyVerdict], taxonomy: Taxonomy) -> bool:
    """Return whether a verdict that outranks this one disagrees with it."""
    return any(
        other.decision != verdict.decision
        or bool(
            other.label_ids and not _fits(verdict.label_ids, other.label_ids, taxonomy.are_related)
        )
        for other in verdicts
        if _outranks(other, verdict)
    )


def _outranks(own: AnyVerdict, other: AnyVerdict) -> bool:
    """Return whether `own` prevails where one of the two came from a triage.

    A triage's ruling prevails over all but a person's later verdict. A person's own verdict
    prevails over a triage's joint result.
    """
    if _is_triage_ruling(own):
        return other.id < own.id or other.agent.kind != AgentKind.PERSON
    is_her_own = own.confidence is None and own.agent.kind == AgentKind.PERSON
    return is_her_own and is_deliberate(own) and is_triage_estimate(other)


def _agreed_labels(standing: Sequence[AnyVerdict], taxonomy: Taxonomy) -> list[int] | None:
    """Return the finest labels that the verdicts agree on, or None if they disagree."""
    own = [v.label_ids for v in standing if v.label_ids and v.agent.kind != AgentKind.IMPORTED]
    theirs = [key for v in standing if v.agent.kind == AgentKind.IMPORTED for key in v.label_ids]
    pairs = [*permutations(own, 2), *((theirs, labels) for labels in own)]
    if not all(_fits(*pair, taxonomy.are_related) for pair in pairs):
        return None
    labellings = [[*map(taxonomy.valid, labels)] for labels in (*own, theirs)]
    every = dict.fromkeys(label for labels in labellings for label in labels)
    if len(every) < 2:
        return [*every]
    # Whoever gives a label together with a finer one means both.
    replaced = {
        label
        for finer in map(set, labellings)
        for label in every.keys() - finer
        if any(taxonomy.covers(label, each) for each in finer)
    }
    return [label for label in every if label not in replaced]


def _fits(labels: list[int], others: list[int], agree: Callable[[int, int], bool]) -> bool:
    """Return whether each of the labels agrees with one of the others."""
    return all(any(agree(label, other) for other in others) for label in labels)
