"""The command `benthoscope volume navigation remove`."""

from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.navigation.logs import log_named
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def remove(
    volume: o.Volume,
    log: Annotated[str, typer.Argument(metavar="LOG", help="Its id or name.")],
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Remove a navigation log. The images get back the values that they had from elsewhere."""
    with connect(server, data) as client:
        kept = log_named(client, find_volume(client, volume).id, log)
        client.remove_navigation_log(kept)
    say(f"Removed {kept.name}")
