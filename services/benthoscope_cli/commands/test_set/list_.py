"""The command `benthoscope test-set list`."""

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect


def list_test_sets(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each one's id, name, volume, source, images, animals, and the images it keeps out."""
    with connect(server, data) as client:
        for each in client.test_sets():
            counts = each.images, each.animals, each.kept_out
            outputs.print_row(each.id, each.name, each.volume_name, each.source, *counts)
