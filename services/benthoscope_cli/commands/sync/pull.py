"""The command `benthoscope pull`."""

from typing import Annotated

import typer

from benthoscope.api.exchange import Remote
from benthoscope_cli import options as o
from benthoscope_cli.commands.sync.connections import (
    PUBLIC_URLS,
    SetIdOption,
    SystemArgument,
    UrlOption,
    signed_in,
    typed_hosts,
)
from benthoscope_cli.gateways import connect
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace


def pull(
    system: SystemArgument,
    remote_id: Annotated[
        int, typer.Argument(metavar="ID", help="A BIIGLE volume, or a SQUIDLE+ media collection.")
    ],
    url: UrlOption = None,
    set_id: SetIdOption = None,
    tiles_url: Annotated[str | None, typer.Option(help="BIIGLE: where its tiles are.")] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Fetch images, labels and annotations into a volume, or bring that up to date."""
    remote = Remote(
        system=system,
        url=url or PUBLIC_URLS[system],
        id=remote_id,
        annotation_set_id=set_id,
        tiles_url=tiles_url,
    )
    connection = signed_in(remote)
    with connect(server, data, hosts=typed_hosts(url, tiles_url)) as client:
        volume = client.pull(connection)
        if volume.task:
            Workspace(client, volume.id).wait(volume.task)
    say(f"It is volume {volume.id}, {volume.name}")
