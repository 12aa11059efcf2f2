"""Projects and their members."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api import accounts as api
from benthoscope.api.accounts import Role
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from benthoscope.labels.lineages import folded
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http import credentials
from benthoscope_gateway.http.access import Identity, caller_in, memberships_of
from benthoscope_gateway.labels.tree import lock_tree

_MOST_PROJECTS = 1000


def create_project(session: Session, agent_id: int, name: str) -> t.Project:
    own = select(func.count(t.Membership.id)).filter_by(agent_id=agent_id, role=Role.ADMIN)
    if session.scalars(own).one() >= _MOST_PROJECTS:
        raise TooLargeError(f"A user may run {_MOST_PROJECTS:,} projects at most")
    project = t.Project(name=name)
    session.add(project)
    session.flush()
    session.add(t.Membership(project_id=project.id, agent_id=agent_id, role=Role.ADMIN))
    session.add(t.LabelTree(project_id=project.id, name="Labels"))
    return project


def listed_projects(identity: Identity) -> Select[t.Project]:
    own = memberships_of(identity).with_only_columns(t.Membership.project_id)
    return (
        select(t.Project)
        if identity.is_operator
        else select(t.Project).where(t.Project.id.in_(own))
    )


def managed_project(session: Session, identity: Identity, project_id: int, role: Role) -> t.Project:
    """Return the project if the user has `role` in it, or is an operator.

    An operator may manage every project, but sees the data only of those that she has joined.
    """
    if not identity.is_operator:
        caller_in(session, identity, project_id).require(role)
    if (project := session.get(t.Project, project_id)) is None:
        raise NotFoundError(f"There is no project {project_id}")
    return project


def show_project(session: Session, identity: Identity, project: t.Project) -> api.Project:
    own = session.scalar(memberships_of(identity).filter_by(project_id=project.id))
    shown = {"id": project.id, "name": project.name, "sources": project.sources}
    return api.Project.model_validate(shown | {"role": own.role if own else None})


def members_of(project: t.Project) -> Select[t.Membership]:
    return (
        select(t.Membership)
        .filter_by(project_id=project.id)
        .where(t.Membership.role != Role.CREDITED)
    )


def show_member(membership: t.Membership) -> api.Member:
    rights = {"role": membership.role, "level": membership.level}
    return api.Member.model_validate(
        {"id": membership.agent.id, "name": membership.agent.name, **rights}
    )


def add_member(session: Session, project: t.Project, new: api.NewMember) -> t.Membership:
    lock_tree(session, project.id)
    lock(session, t.Project, project.id)
    named = select(t.User.agent_id).filter_by(login=folded(new.name))
    if member := session.scalar(members_of(project).where(t.Membership.agent_id.in_(named))):
        raise ConflictError(
            f"{member.agent.name} is a member already, and keeps the role {member.role}. "
            "You can change a member's role in the list of members"
        )
    return set_member(session, project, new)


def set_member(session: Session, project: t.Project, new: api.NewMember) -> t.Membership:
    user = session.scalar(select(t.User).filter_by(login=folded(new.name)))
    if user is None:
        raise NotFoundError(f"There is no user called {new.name}. An operator can add one")
    if new.level and new.role != Role.ANNOTATOR:
        raise InvalidInputError("Only an annotator can be limited to a level")
    taxonomy = lock_tree(session, project.id)
    membership = _set_role(session, project, user, new.role)
    if "level" in new.model_fields_set:
        membership.level = new.level and taxonomy.level(new.level)
    return membership


def remove_member(session: Session, project: t.Project, agent_id: int) -> None:
    """End a user's access to the project. Her verdicts stay under her name."""
    if session.scalar(members_of(project).filter_by(agent_id=agent_id)) is None:
        raise NotFoundError(f"There is no member {agent_id}")
    user = session.scalars(select(t.User).filter_by(agent_id=agent_id)).one()
    _set_role(session, project, user, Role.CREDITED)
    credentials.revoke(session, user_id=user.id, project_id=project.id)


def _set_role(session: Session, project: t.Project, user: t.User, role: Role) -> t.Membership:
    lock(session, t.Project, project.id)
    identity = {"project_id": project.id, "agent_id": user.agent_id}
    insert_missing(session, t.Membership, [identity | {"role": role}])
    membership = session.scalars(select(t.Membership).filter_by(**identity)).one()
    membership.role = role
    membership.level = membership.level if role == Role.ANNOTATOR else None
    if session.scalar(members_of(project).filter_by(role=Role.ADMIN).limit(1)) is None:
        raise ConflictError("A project needs an admin. Make another member one first")
    return membership
