"""The command `benthoscope leaderboard remove`."""

from benthoscope_cli import options as o
from benthoscope_cli.commands.leaderboard.boards import Entry, TestSet
from benthoscope_cli.gateways import connect, find_test_set
from benthoscope_cli.progress import say


def remove(test_set: TestSet, entry: Entry, data: o.Data = None, server: o.Gateway = None) -> None:
    """Take an entry off a test set's leaderboard. Its model stays."""
    with connect(server, data) as client:
        client.delete_entry(find_test_set(client, test_set).id, entry)
    say(f"Removed entry {entry}")
