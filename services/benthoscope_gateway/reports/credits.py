"""The names under which a report credits people and machines."""

from benthoscope.api.catalogue import AgentKind
from benthoscope_gateway.db import tables as t

# On a laptop, a person starts out with the name of the computer's account. These name nobody.
_ACCOUNTS_OF_MACHINES = {"root", "admin", "administrator", "owner", "user", "ubuntu", "nobody"}


def name_of(agent: t.Agent) -> str | None:
    """Return the agent's name, or None for a person who has not given one."""
    is_unnamed = agent.kind == AgentKind.PERSON and agent.name.casefold() in _ACCOUNTS_OF_MACHINES
    return None if is_unnamed else agent.name


def credit(agent: t.Agent) -> str | None:
    """Return the name, with the kind of anyone who is not a person here."""
    return name_of(agent) if agent.kind == AgentKind.PERSON else f"{agent.name} ({agent.kind})"
