"""The commands `benthoscope user ...`, which need the server's token."""

import sys
from typing import Annotated

import typer

from benthoscope.api.accounts import NewUser, UserChange
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find
from benthoscope_cli.outputs import print_row
from benthoscope_cli.progress import say

app = typer.Typer(help="Add, list and change users.", no_args_is_help=True)
UserName = Annotated[str, typer.Argument(metavar="USER")]


@app.command("add")
def add_user(
    name: UserName,
    operator: Annotated[bool, typer.Option("--operator", help="May manage the server.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    new = NewUser(name=name, password=_new_password(), is_operator=operator)
    with connect(server, data) as client:
        say(f"Added {client.create_user(new).name}")


@app.command("list")
def list_users(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each user's id, name and standing."""
    with connect(server, data) as client:
        for user in client.users():
            standing = ""
            if user.is_disabled:
                standing = "disabled"
            elif user.is_operator:
                standing = "operator"
            print_row(user.id, user.name, standing)


@app.command("set")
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
    with connect(server, data) as client:
        user = client.change_user(find("user", client.users(), name).id, change)
    if tokens := user.revoked_tokens:
        say(f"Revoked {counted(len(tokens), 'API token')} of {user.name}: {listed(tokens)}")
    elif password or disabled:
        say("No API token was revoked")


def _new_password() -> str:
    """Ask for a password, which is never an argument because other users could see those."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
