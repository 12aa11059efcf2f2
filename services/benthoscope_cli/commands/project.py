"""The commands `benthoscope project ...`, which need the server's token."""

from enum import StrEnum
from typing import Annotated

import typer

from benthoscope.api.accounts import NewMember, ProjectChange
from benthoscope_cli import options as o
from benthoscope_cli.commands.user import UserName
from benthoscope_cli.gateways import connect, find
from benthoscope_cli.outputs import print_row
from benthoscope_cli.progress import say

app = typer.Typer(help="Add and list projects, and set who is in them.", no_args_is_help=True)
Project = Annotated[str, typer.Argument(metavar="PROJECT", help="Its id or name.")]


class NewRole(StrEnum):
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    ADMIN = "admin"
    NONE = "none"


@app.command("add")
def add_project(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a project, and print its id."""
    with connect(server, data) as client:
        print(client.create_project(name).id)


@app.command("list")
def list_projects(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each project's id, name, members and sources."""
    with connect(server, data) as client:
        for project in client.projects():
            members = (f"{member.name} ({member.role})" for member in client.members(project.id))
            print_row(project.id, project.name, ", ".join(members), ", ".join(project.sources))


@app.command()
def member(
    project: Project,
    user: UserName,
    role: Annotated[NewRole, typer.Argument(case_sensitive=False)],
    level: Annotated[str | None, typer.Option(help='Limits an annotator. "" lifts that.')] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Give a user a role in a project. `none` takes her out; her verdicts stay."""
    with connect(server, data) as client:
        project_id = find("project", client.projects(), project).id
        if role == NewRole.NONE:
            client.remove_member(project_id, find("user", client.users(), user).id)
        else:
            limit = {} if level is None else {"level": level or None}
            new = NewMember.model_validate({"name": user, "role": role, **limit})
            roles = {each.id: each.role for each in client.members(project_id)}
            now = client.set_member(project_id, new)
            if (before := roles.get(now.id, now.role)) != now.role:
                say(f"Changed the role of {now.name} from {before} to {now.role}")


@app.command()
def sources(
    project: Project,
    folders: Annotated[
        list[str] | None, typer.Argument(metavar="[FOLDER]...", help="Or s3://bucket/prefix.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Set all the places on the server that a project's admins may read images from."""
    with connect(server, data) as client:
        project_id = find("project", client.projects(), project).id
        client.change_project(project_id, ProjectChange(sources=folders or []))
