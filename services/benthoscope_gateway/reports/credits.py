"""The names under which a report credits people and machines."""

from collections.abc import Mapping

from benthoscope.api.catalogue import AgentKind
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t

# On a laptop, a person starts out with the name of the computer's account. These name nobody.
_ACCOUNTS_OF_MACHINES = {"root", "admin", "administrator", "owner", "user", "ubuntu", "nobody"}
_MOST_NAMED = 5


def name_of(agent: t.Agent) -> str | None:
    """Return the agent's name, or None for a person who has not given one."""
    is_unnamed = agent.kind == AgentKind.PERSON and agent.name.casefold() in _ACCOUNTS_OF_MACHINES
    return None if is_unnamed else agent.name


def credit(agent: t.Agent) -> str | None:
    """Return the name, with the kind of anyone who is not a person here."""
    return name_of(agent) if agent.kind == AgentKind.PERSON else f"{agent.name} ({agent.kind})"


def by_kind(counts: Mapping[t.Agent, int]) -> str:
    """Describe counts by their authors, such as "12 by 1 person (Ada) and 3 by 2 models (a, b)"."""
    phrases = []
    for kind in AgentKind:
        if own := {agent: n for agent, n in counts.items() if agent.kind == kind and n}:
            noun = "imported author" if kind == AgentKind.IMPORTED else str(kind)
            who = counted(len(own), noun).replace("persons", "people")
            if names := [*filter(None, map(name_of, own))]:
                among = "" if len(names) == len(own) else "among them "
                who += f" ({among}{listed(names, _MOST_NAMED)})"
            phrases.append(f"{sum(own.values()):,} by {who}")
    return " and ".join(phrases)
