"""The names under which a report credits people and machines."""

from collections.abc import Mapping

from benthoscope.api.catalogue import AgentKind
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.wording import joined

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


def _file_of(agent: t.Agent) -> str | None:
    """Return the imported file whose unnamed authors the agent stands for, if it does."""
    is_file = agent.kind == AgentKind.IMPORTED and agent.name.startswith(t.Agent.IMPORT_OF)
    return agent.name.removeprefix(t.Agent.IMPORT_OF) if is_file else None


def table_name(agent: t.Agent) -> str:
    return f"The authors of {file}" if (file := _file_of(agent)) else name_of(agent) or "Unnamed"


def in_reading_order(author: str) -> str:
    """Turn "van der Berg, Anna" into "Anna van der Berg"."""
    surname, _, given = author.partition(",")
    return f"{given.strip()} {surname.strip()}".strip()


def by_whom(counts: Mapping[t.Agent, int]) -> str:
    """Name the authors of some work, with their shares if they are of several kinds."""
    files = {agent: n for agent, n in counts.items() if n and _file_of(agent)}
    by_kind = {
        kind: own
        for kind in AgentKind
        if (
            own := {
                agent: n
                for agent, n in counts.items()
                if agent.kind == kind and n and agent not in files
            }
        )
    }
    has_shares = len(by_kind) + bool(files) > 1
    phrases = []
    for kind, own in by_kind.items():
        noun = "outside annotator" if kind == AgentKind.IMPORTED else str(kind)
        who = f"one {noun}" if len(own) == 1 else counted(len(own), noun)
        details = []
        if names := [*filter(None, map(name_of, own))]:
            details.append("among them " * (len(names) < len(own)) + listed(names, _MOST_NAMED))
        if has_shares:
            details.append(f"{sum(own.values()):,} of them")
        phrases.append(who.replace("persons", "people") + f" ({'; '.join(details)})" * any(details))
    if files:
        share = f" ({sum(files.values()):,} of them)" * has_shares
        phrases.append(f"the unnamed authors of {counted(len(files), 'imported file')}{share}")
    return joined(phrases)
