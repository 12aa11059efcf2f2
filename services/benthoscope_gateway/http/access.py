"""Who is asking, and which records are theirs to see."""

import re
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import ForbiddenError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import insert_missing

Row = TypeVar("Row", bound=Base)

# For each table, the one that names its project, and the joins that lead there.
_PATH_TO_PROJECT: dict[type[Base], tuple[Any, tuple[Any, ...]]] = {
    t.Volume: (t.Volume, ()),
    t.Model: (t.Model, ()),
    t.Agent: (t.Membership, (t.Membership,)),
    t.Label: (t.LabelTree, (t.LabelTree,)),
    t.Image: (t.Volume, (t.Image.volume,)),
    t.Job: (t.Volume, (t.Job.volume,)),
    t.Task: (t.Task, ()),
    t.Triage: (t.Volume, (t.Triage.volume,)),
    t.Audit: (t.Volume, (t.Audit.volume,)),
    t.TestSet: (t.Volume, (t.TestSet.volume,)),
    t.Entry: (t.Volume, (t.TestSet, t.TestSet.volume)),
    t.BulkCheck: (t.Volume, (t.Volume,)),
    t.CoverSurvey: (t.Volume, (t.CoverSurvey.volume,)),
    t.Zone: (t.Volume, (t.Volume,)),
    t.Video: (t.Volume, (t.Volume,)),
    t.Verdict: (t.Volume, (t.Volume,)),
    t.Region: (t.Volume, (t.Image, t.Volume)),
}


@dataclass(frozen=True)
class Identity:
    """The user who sent a request, and what her credential allows."""

    user_id: int
    agent_id: int
    is_operator: bool
    credential_id: int | None = None  # It is None for the server's token.
    project_id: int | None = None  # If set, the credential opens only this project.


@dataclass(frozen=True)
class Caller:
    """Who acts in a project: a user, or a program or model that she acts as."""

    project_id: int
    agent_id: int
    role: Role = Role.CREDITED
    is_operator: bool = False
    lane: str = ""  # The user's share of the task queues, whichever program she acts as.
    level: str | None = None  # The finest level at which she may give labels.

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise ForbiddenError(
                f"That takes the role {role} in this project; yours is {self.role}"
            )


def memberships_of(identity: Identity) -> Select[t.Membership]:
    own = select(t.Membership).filter_by(agent_id=identity.agent_id)
    if identity.project_id:
        own = own.filter_by(project_id=identity.project_id)
    return own.where(t.Membership.role != Role.CREDITED)


def caller_in(session: Session, identity: Identity, project_id: int | None) -> Caller:
    """Return the user as a caller in that project, or by default in her first one.

    A project that she is not in is reported as missing, so that its existence stays hidden.
    """
    own = memberships_of(identity).order_by(t.Membership.project_id).limit(1)
    member = session.scalar(own.filter_by(project_id=project_id) if project_id else own)
    if member is None and project_id:
        raise NotFoundError(f"There is no project {project_id}, or you are not a member of it")
    if member is None:
        raise ForbiddenError("You are in no project yet. Make one, or ask an admin to add you")
    lane = f"user {identity.user_id}"
    role = Role(member.role)
    return Caller(
        member.project_id, member.agent_id, role, identity.is_operator, lane, member.level
    )


def visible(project_id: int, table: type[Row]) -> Select[Row]:
    """Return a query for the project's rows of a table, without those of deleted volumes."""
    query = select(table)
    owner, joins = _PATH_TO_PROJECT[table]
    for target in joins:
        query = query.join(target)
    if owner is t.Task:  # A task may have no volume.
        query = query.outerjoin(t.Task.volume_or_none)
    if owner in (t.Volume, t.Task):
        query = query.where(t.Volume.deleted_at.is_(None))
    if table is t.CoverSurvey:
        query = query.where(~t.CoverSurvey.is_deleted)
    return query.where(owner.project_id == project_id)


def get(session: Session, caller: Caller, table: type[Row], row_id: int) -> Row:
    """Return a row of the caller's project, or raise `NotFoundError`."""
    row = session.scalar(visible(caller.project_id, table).where(table.id == row_id))
    if row is None:
        noun = re.sub(r"\B(?=[A-Z])", " ", table.__name__).lower()
        raise NotFoundError(f"There is no {noun} {row_id}")
    return row


def agent_named(session: Session, name: str, kind: AgentKind) -> t.Agent:
    insert_missing(session, t.Agent, [{"name": name, "kind": kind}])
    return session.scalars(select(t.Agent).filter_by(name=name, kind=kind)).one()


def ensure_agent(session: Session, caller: Caller, name: str, kind: AgentKind) -> t.Agent:
    """Return the agent, credited as an author in the caller's project. That gives no access."""
    agent = agent_named(session, name, kind)
    member = {"project_id": caller.project_id, "agent_id": agent.id, "role": Role.CREDITED}
    insert_missing(session, t.Membership, [member])
    return agent


def require_person(session: Session, caller: Caller, to: str) -> None:
    """Refuse programs and models an action that others will take for a person's judgement."""
    if session.get_one(t.Agent, caller.agent_id).kind != AgentKind.PERSON:
        raise ForbiddenError(f"Only a person can {to}")


def acting_as(session: Session, caller: Caller, agent_id: int) -> Caller:
    agent = get(session, caller, t.Agent, agent_id)
    if agent.kind == AgentKind.PERSON and agent.id != caller.agent_id:
        raise ForbiddenError("Nobody may answer in another person's name")
    return replace(caller, agent_id=agent.id)
