"""The command `benthoscope volume delete`."""

from typing import Annotated

import typer

from benthoscope.images.folders import printable
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def delete(
    volume: o.Volume,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Delete a volume with its jobs and verdicts. Images that are read in place stay."""
    with connect(server, data) as client:
        found = find_volume(client, volume)
        if not yes:
            question = f"Delete {printable(found.name)} with all of its annotations, for good?"
            typer.confirm(question, abort=True, err=True)
        client.delete_volume(found.id)
    say(f"Deleted {found.name}")
