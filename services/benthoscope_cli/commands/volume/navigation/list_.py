"""The command `benthoscope volume navigation list`."""

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.volume.navigation.logs import as_arguments
from benthoscope_cli.gateways import connect, find_volume


def list_logs(volume: o.Volume, data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each log's id and name, whether it is applied, and its options."""
    with connect(server, data) as client:
        for log in client.navigation_logs(find_volume(client, volume).id):
            state = "applied" if log.is_applied else "not applied"
            outputs.print_row(log.id, log.name, state, as_arguments(log.options))
