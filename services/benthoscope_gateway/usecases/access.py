"""Who is asking, and which records are theirs to see."""

from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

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
    t.Task: (t.Volume, (t.Task.volume,)),
    t.Zone: (t.Volume, (t.Volume,)),
    t.Region: (t.Volume, (t.Image, t.Volume)),
}


@dataclass(frozen=True)
class Caller:
    project_id: int
    agent_id: int


def visible(project_id: int, table: type[Row]) -> Select[Row]:
    query = select(table)
    owner, joins = _PATH_TO_PROJECT[table]
    for target in joins:
        query = query.join(target)
    return query.where(owner.project_id == project_id)


def get(session: Session, caller: Caller, table: type[Row], row_id: int) -> Row:
    row = session.scalar(visible(caller.project_id, table).where(table.id == row_id))
    if row is None:
        raise NotFoundError(f"There is no {table.__name__.lower()} {row_id}")
    return row


def ensure_owner(session: Session, name: str) -> Caller:
    """The first project and its person, made on the first start."""
    membership = session.scalar(select(t.Membership).order_by(t.Membership.id).limit(1))
    if membership is None:
        project, person = t.Project(name="Default"), t.Agent(name=name, kind=AgentKind.PERSON)
        session.add_all([project, person])
        session.flush()
        membership = t.Membership(project_id=project.id, agent_id=person.id, role="admin")
        session.add_all([membership, t.LabelTree(project_id=project.id, name="Labels")])
    return Caller(membership.project_id, membership.agent_id)


def ensure_agent(session: Session, caller: Caller, name: str, kind: AgentKind) -> t.Agent:
    insert_missing(session, t.Agent, [{"name": name, "kind": kind}])
    agent = session.scalars(select(t.Agent).filter_by(name=name, kind=kind)).one()
    member = {"project_id": caller.project_id, "agent_id": agent.id, "role": "annotator"}
    insert_missing(session, t.Membership, [member])
    return agent


def acting_as(session: Session, caller: Caller, agent_id: int) -> Caller:
    agent = get(session, caller, t.Agent, agent_id)
    if agent.kind == AgentKind.PERSON and agent.id != caller.agent_id:
        raise ForbiddenError("Nobody may answer in another person's name")
    return Caller(caller.project_id, agent.id)
