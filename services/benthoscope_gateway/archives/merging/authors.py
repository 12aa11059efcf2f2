"""Whom an archive's work is credited to. An archive can be edited, so it needs vouching for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import MAX_NAME
from benthoscope_gateway.archives.layout import belongs_to
from benthoscope_gateway.archives.merging.verdicts import stem_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, ensure_agent, visible

_UNVOUCHED = " (from an archive)"


@dataclass
class Counterparts:
    """What the verdicts that both sides have say about the archive's agents and labels."""

    agents: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    labels: dict[int, int] = field(default_factory=dict)


def counterparts(source: Session, session: Session, volume_ids: Mapping[int, int]) -> Counterparts:
    """Compare the verdicts of both sides. `volume_ids` gives our ids of the archive's volumes."""
    found = Counterparts()
    for their_id, our_id in volume_ids.items():
        ours = dict(_answers_in(session, our_id))
        for identity, (their_agent, their_labels) in _answers_in(source, their_id) if ours else ():
            if same := ours.get(identity):
                agent_id, label_ids = same
                if agent_id not in found.agents[their_agent]:
                    found.agents[their_agent].append(agent_id)
                found.labels.update(zip(their_labels, label_ids, strict=False))
    return found


def _answers_in(
    session: Session, volume_id: int
) -> Iterator[tuple[tuple[datetime, str], tuple[int, list[int]]]]:
    """Yield the time and key of each verdict and point answer, with its author and its labels."""
    verdict, answer = t.Verdict, t.PointAnswer
    verdicts = select(verdict.created_at, verdict.key, verdict.agent_id, verdict.label_ids)
    own = verdicts.filter_by(volume_id=volume_id).order_by(verdict.id)
    for made_at, key, agent_id, label_ids in session.execute(own):
        yield (made_at, stem_of(key)), (agent_id, label_ids)
    answers = select(answer.created_at, answer.key, answer.agent_id, answer.label_id)
    answers = answers.where(belongs_to(answer, [volume_id])).order_by(answer.id)
    for made_at, key, agent_id, label_id in session.execute(answers):
        yield (made_at, stem_of(key)), (agent_id, [label_id] if label_id else [])


class Authors:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self.credited: dict[int, int] = {}  # our agent for each of the archive's
        # For one that stands in for a person whom the caller cannot vouch for, that person.
        self.stands_for: dict[int, int] = {}
        self.notes: list[str] = []

    def credit(self, session: Session, agent: t.Agent, is_me: bool, known_as: list[int]) -> None:
        """Choose our agent for one of the archive's.

        `known_as` are our agents that have its earlier verdicts.
        Its later ones go to the same agent, or a change of mind would become a dispute.
        """
        caller = self._caller
        me = session.get_one(t.Agent, caller.agent_id)
        earlier = [session.get_one(t.Agent, key) for key in known_as]
        name, kind = (me.name, me.kind) if is_me else (self._name_for(me, agent), agent.kind)
        allowed = [each for each in earlier if self.may_speak_for(session, each.id)]
        if allowed and (name, kind) not in {(each.name, each.kind) for each in allowed}:
            name, kind = allowed[-1].name, allowed[-1].kind
            if is_me:
                self.notes.append(
                    f"The exporter's verdicts are credited to {name}, who has the earlier ones"
                )
        credited = self.credited[agent.id] = ensure_agent(session, caller, name, kind).id
        namesakes = visible(caller.project_id, t.Agent).where(
            t.Agent.name == agent.name, t.Agent.kind == agent.kind
        )
        for person in [*session.scalars(namesakes), *earlier]:
            if not self.may_speak_for(session, person.id):
                self.stands_for[credited] = person.id

    def may_speak_for(self, session: Session, agent_id: int) -> bool:
        """Return whether the caller may write as this agent. An operator always may."""
        agent = session.get_one(t.Agent, agent_id)
        is_other_person = agent.kind == AgentKind.PERSON and agent.id != self._caller.agent_id
        return not is_other_person or self._caller.is_operator or agent.name.endswith(_UNVOUCHED)

    def _name_for(self, own: t.Agent, agent: t.Agent) -> str:
        is_own = (agent.name, agent.kind) == (own.name, own.kind)
        if agent.kind != AgentKind.PERSON or self._caller.is_operator or is_own:
            return agent.name
        return agent.name.removesuffix(_UNVOUCHED)[: MAX_NAME - len(_UNVOUCHED)] + _UNVOUCHED
