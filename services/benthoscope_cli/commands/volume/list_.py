"""The command `benthoscope volume list`."""

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect


def list_volumes(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each volume's id, image count, name and folder."""
    with connect(server, data) as client:
        for volume in client.volumes():
            outputs.print_row(volume.id, volume.image_count, volume.name, volume.folder or "")
