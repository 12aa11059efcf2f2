"""The command `benthoscope volume add`."""

from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.sources import Source, reading_source
from benthoscope_cli.gateways import find_volume
from benthoscope_cli.workspace import Workspace


def add(
    volume: o.Volume,
    folder: Source,
    frame_interval: o.FrameInterval = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add the images of a folder that the volume does not have yet. They are read in place."""
    with reading_source(folder, data, server) as (client, location):
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.add_folder(space.volume_id, location, frame_interval))
