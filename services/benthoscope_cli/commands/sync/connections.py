"""What `pull` and `push` share."""

import os
from typing import Annotated

import httpx
import typer

from benthoscope.api.exchange import Connection, Remote, System
from benthoscope.errors import InvalidInputError

PUBLIC_URLS = {System.BIIGLE: "https://biigle.de", System.SQUIDLE: "https://squidle.org"}
SystemArgument = Annotated[System, typer.Argument(help="The kind of server.")]
UrlOption = Annotated[str | None, typer.Option(help="The server, if not the public one.")]
SetIdOption = Annotated[
    int | None, typer.Option("--set", help="SQUIDLE+: the annotation set, if there are several.")
]


def typed_hosts(*urls: str | None) -> list[str]:
    """Return the hosts that the user has named, which may use plain http or a private network."""
    try:
        return [httpx.URL(url).netloc.decode() for url in urls if url]
    except httpx.InvalidURL as error:
        raise InvalidInputError(f"That is not a URL: {error}") from None


def signed_in(remote: Remote) -> Connection:
    """Add the credentials from the environment. On a command line, others could read them."""
    prefix = f"{remote.system.upper()}_API_"
    wanted = ["token", "email"] if remote.system == System.BIIGLE else ["token"]
    given = {name: os.environ.get(prefix + name.upper()) for name in wanted}
    if missing := [prefix + name.upper() for name in wanted if not given[name]]:
        raise InvalidInputError(f"Set {' and '.join(missing)}")
    return Connection.model_validate(remote.model_dump() | given)
