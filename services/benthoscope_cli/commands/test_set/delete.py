"""The command `benthoscope test-set delete`."""

from typing import Annotated

import typer

from benthoscope.images.folders import printable
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_test_set
from benthoscope_cli.progress import say


def delete(
    test_set: Annotated[str, typer.Argument(metavar="TEST_SET", help="Its id or name.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Delete a test set with its leaderboard. Later models learn from its images again."""
    with connect(server, data) as client:
        found = find_test_set(client, test_set)
        if not yes:
            question = f"Delete {printable(found.name)} with its leaderboard, for good?"
            typer.confirm(question, abort=True, err=True)
        client.delete_test_set(found.id)
    say(f"Deleted {found.name}")
