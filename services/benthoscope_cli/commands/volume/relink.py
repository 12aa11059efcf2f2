"""The command `benthoscope volume relink`."""

from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.sources import Source, reading_source
from benthoscope_cli.gateways import find_volume
from benthoscope_cli.workspace import Workspace


def relink(volume: o.Volume, folder: Source, data: o.Data = None, server: o.Gateway = None) -> None:
    """Find the volume's images in a folder by their content, after a drive has moved."""
    with reading_source(folder, data, server) as (client, location):
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.relink(space.volume_id, location))
