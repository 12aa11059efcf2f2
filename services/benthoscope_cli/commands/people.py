"""`benthoscope user` and `benthoscope project`. They take the server's token."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from benthoscope.api.accounts import NewMember, NewUser, ProjectChange, UserChange
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import find, kept_work
from benthoscope_cli.outputs import print_row
from benthoscope_cli.progress import say

users = typer.Typer(help="Add, list and change users.", no_args_is_help=True)
projects = typer.Typer(help="Add and list projects, and set who is in them.", no_args_is_help=True)

UserName = Annotated[str, typer.Argument(metavar="USER")]
Project = Annotated[str, typer.Argument(metavar="PROJECT", help="Its id or name.")]


class NewRole(StrEnum):
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    ADMIN = "admin"
    NONE = "none"


@users.command("add")
def add_user(
    name: UserName,
    operator: Annotated[bool, typer.Option("--operator", help="May manage the server.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    new = NewUser(name=name, password=_new_password(), is_operator=operator)
    with kept_work(server, data) as client:
        say(f"Added {client.create_user(new).name}")


@users.command("list")
def list_users(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each user's id, name and standing."""
    with kept_work(server, data) as client:
        for user in client.users():
            standing = "disabled" if user.is_disabled else "operator" * user.is_operator
            print_row(user.id, user.name, standing)


@users.command("set")
def change_user(
    name: UserName,
    password: Annotated[bool, typer.Option("--password", help="Ask for a new one.")] = False,
    operator: Annotated[bool | None, typer.Option("--operator/--no-operator")] = None,
    disabled: Annotated[bool | None, typer.Option("--disabled/--enabled")] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Reset a password, or change what a user may do. A reset, or disabling, revokes her tokens."""
    if password:
        say(f"A new password revokes all API tokens of {name}, unless that is your own account")
    change = UserChange(
        password=_new_password() if password else None, is_operator=operator, is_disabled=disabled
    )
    with kept_work(server, data) as client:
        user = client.change_user(find("user", client.users(), name).id, change)
    if tokens := user.revoked_tokens:
        say(f"Revoked {counted(len(tokens), 'API token')} of {user.name}: {listed(tokens)}")
    elif password or disabled:
        say("No API token was revoked")


@projects.command("add")
def add_project(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a project, and print its id."""
    with kept_work(server, data) as client:
        print(client.create_project(name).id)


@projects.command("list")
def list_projects(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each project's id, name, members and sources."""
    with kept_work(server, data) as client:
        for project in client.projects():
            members = (f"{member.name} ({member.role})" for member in client.members(project.id))
            print_row(project.id, project.name, ", ".join(members), ", ".join(project.sources))


@projects.command()
def member(
    project: Project,
    user: UserName,
    role: Annotated[NewRole, typer.Argument(case_sensitive=False)],
    level: Annotated[str | None, typer.Option(help='Limits an annotator. "" lifts that.')] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Give a user a role in a project. `none` takes her out; her verdicts stay."""
    with kept_work(server, data) as client:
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


@projects.command()
def sources(
    project: Project,
    places: Annotated[
        list[str] | None, typer.Argument(metavar="[FOLDER]...", help="Or s3://bucket/prefix.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Set all the places on the server that a project's admins may read images from."""
    with kept_work(server, data) as client:
        project_id = find("project", client.projects(), project).id
        client.change_project(project_id, ProjectChange(sources=places or []))


def _new_password() -> str:
    """Never an argument, which other users of the machine could see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
