"""Users, projects and their members."""

from collections.abc import Iterator

from benthoscope.api import accounts
from benthoscope.api.catalogue import Agent, NewAgent
from benthoscope.api.client.transport import PATIENT, Transport
from benthoscope.api.fields import AGENT_HEADER, Page


class AccountsClient(Transport):
    def act_as(self, name: str) -> Agent:
        """Give all further verdicts as the program of that name, and not as a person."""
        agent = self._post("/agents", Agent, NewAgent(name=name))
        self._http.headers[AGENT_HEADER] = str(agent.id)
        return agent

    def ticket(self) -> str:
        """Return a ticket that replaces the token once, so that a URL need not show the token."""
        return self._post("/tickets", accounts.Ticket).ticket

    def create_user(self, user: accounts.NewUser) -> accounts.User:
        return self._post("/users", accounts.User, user)

    def users(self) -> Iterator[accounts.User]:
        return self._all("/users", Page[accounts.User])

    def change_user(self, user_id: int, change: accounts.UserChange) -> accounts.ChangedUser:
        return self._post(f"/users/{user_id}", accounts.ChangedUser, change, "PATCH")

    def create_project(self, name: str) -> accounts.Project:
        return self._post("/projects", accounts.Project, accounts.NewProject(name=name))

    def projects(self) -> Iterator[accounts.Project]:
        return self._all("/projects", Page[accounts.Project])

    def change_project(self, project_id: int, change: accounts.ProjectChange) -> accounts.Project:
        return self._post(f"/projects/{project_id}", accounts.Project, change, "PATCH")

    def delete_project(self, project_id: int) -> None:
        """Delete a project with all that it holds. Images that are read in place stay."""
        self._send("DELETE", f"/projects/{project_id}", timeout=PATIENT)

    def members(self, project_id: int) -> Iterator[accounts.Member]:
        return self._all(f"/projects/{project_id}/members", Page[accounts.Member])

    def add_member(self, project_id: int, member: accounts.NewMember) -> accounts.Member:
        """Add a user to a project. This is refused if she is a member already."""
        return self._post(f"/projects/{project_id}/members", accounts.Member, member)

    def set_member(self, project_id: int, member: accounts.NewMember) -> accounts.Member:
        return self._post(f"/projects/{project_id}/members", accounts.Member, member, "PUT")

    def remove_member(self, project_id: int, user_id: int) -> None:
        self._send("DELETE", f"/projects/{project_id}/members/{user_id}")
