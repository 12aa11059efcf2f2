"""The command `benthoscope volume create`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.sources import Source, reading_source
from benthoscope_cli.workspace import Workspace, volume_name


def create(
    folder: Source,
    name: Annotated[str | None, typer.Option(help="Default: the end of FOLDER.")] = None,
    frame_interval: o.FrameInterval = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Make a volume whose images are read in place, and print its id."""
    with reading_source(folder, data, server) as (client, location):
        volume = client.create_volume(name or volume_name(Path(location)), location, frame_interval)
        if volume.task:
            Workspace(client, volume.id).wait(volume.task)
    print(volume.id)
