"""Users, projects and their members."""

from fastapi import APIRouter
from sqlalchemy import select

from benthoscope.api import accounts as api
from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import Agent, NewAgent
from benthoscope.api.fields import Page
from benthoscope.errors import ForbiddenError
from benthoscope_gateway.accounts import passwords, projects, users
from benthoscope_gateway.accounts.sign_in_routes import hashing
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import ensure_agent, visible
from benthoscope_gateway.http.callers import Annotator, InPerson, Operator, SignedIn, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.volumes.adding.sources import checked_grants

router = APIRouter(tags=["accounts"])


@router.post("/users", status_code=201)
async def create_user(new: api.NewUser, backends: BackendsDep, _: Operator) -> api.User:
    def work() -> api.User:
        password_hash = passwords.hashed(new.password)
        with backends.db.writing() as session:
            user = users.create_user(session, new.name, password_hash, new.is_operator)
            return users.show_user(user)

    return await hashing(work)


@router.get("/users")
def list_users(backends: BackendsDep, _: Operator, paging: Paged) -> Page[api.User]:
    with backends.db.reading() as session:
        return page_by_id(session, select(t.User), paging, users.show_user)


@router.patch("/users/{user_id}")
async def change_user(
    user_id: PathId, change: api.UserChange, backends: BackendsDep, identity: Operator
) -> api.ChangedUser:
    """Setting another user's password, or disabling her, revokes all of her API tokens."""

    def work() -> api.ChangedUser:
        password_hash = passwords.hashed(change.password) if change.password else None
        with backends.db.writing() as session:
            return users.change_user(session, identity, user_id, change, password_hash)

    return await hashing(work)


@router.post("/projects", status_code=201)
def create_project(new: api.NewProject, backends: BackendsDep, identity: InPerson) -> api.Project:
    """Creates a project, with you as its admin."""
    with backends.db.writing() as session:
        project = projects.create_project(session, identity.agent_id, new.name)
        return projects.show_project(session, identity, project)


@router.get("/projects")
def list_projects(backends: BackendsDep, identity: SignedIn, paging: Paged) -> Page[api.Project]:
    """Lists your projects. An operator gets all projects."""
    with backends.db.reading() as session:
        query = projects.listed_projects(identity)
        return page_by_id(
            session, query, paging, lambda row: projects.show_project(session, identity, row)
        )


@router.patch("/projects/{project_id}")
def change_project(
    project_id: PathId, change: api.ProjectChange, backends: BackendsDep, identity: InPerson
) -> api.Project:
    """Change a project. Only its admins and the server's operators may."""
    with backends.db.writing() as session:
        project = projects.managed_project(session, identity, project_id, Role.ADMIN)
        if change.sources is not None:
            if not identity.is_operator:
                raise ForbiddenError("Only an operator of the server may set a project's sources")
            project.sources = checked_grants(backends.settings, change.sources)
        project.name = change.name or project.name
        return projects.show_project(session, identity, project)


@router.get("/projects/{project_id}/members")
def list_members(
    project_id: PathId, backends: BackendsDep, identity: SignedIn, paging: Paged
) -> Page[api.Member]:
    """List a project's members. Only they and the server's operators may."""
    with backends.db.reading() as session:
        project = projects.managed_project(session, identity, project_id, Role.VIEWER)
        return page_by_id(session, projects.members_of(project), paging, projects.show_member)


@router.post("/projects/{project_id}/members", status_code=201)
def add_member(
    project_id: PathId, new: api.NewMember, backends: BackendsDep, identity: InPerson
) -> api.Member:
    """Adds a user who is not yet a member. Only the project's admins and operators may."""
    with backends.db.writing() as session:
        project = projects.managed_project(session, identity, project_id, Role.ADMIN)
        return projects.show_member(projects.add_member(session, project, new))


@router.put("/projects/{project_id}/members")
def set_member(
    project_id: PathId, new: api.NewMember, backends: BackendsDep, identity: InPerson
) -> api.Member:
    """Adds a user, or changes her role. Only the project's admins and operators may."""
    with backends.db.writing() as session:
        project = projects.managed_project(session, identity, project_id, Role.ADMIN)
        return projects.show_member(projects.set_member(session, project, new))


@router.delete("/projects/{project_id}/members/{user_id}", status_code=204)
def remove_member(
    project_id: PathId, user_id: PathId, backends: BackendsDep, identity: InPerson
) -> None:
    """Removes a member, whose verdicts stay. Admins and operators may, and anyone may leave."""
    with backends.db.writing() as session:
        needed = Role.VIEWER if user_id == identity.agent_id else Role.ADMIN
        project = projects.managed_project(session, identity, project_id, needed)
        projects.remove_member(session, project, user_id)


@router.post("/agents")
def create_agent(new: NewAgent, backends: BackendsDep, caller: Annotator) -> Agent:
    """Registers a program or model that gives verdicts, or returns the one of that name."""
    with backends.db.writing() as session:
        return Agent.model_validate(ensure_agent(session, caller, new.name, new.kind))


@router.get("/agents")
def list_agents(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[Agent]:
    with backends.db.reading() as session:
        return page_by_id(
            session, visible(caller.project_id, t.Agent), paging, Agent.model_validate
        )
