"""The command `benthoscope leaderboard show`."""

from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli.commands.leaderboard.boards import TestSet, print_standings
from benthoscope_cli.gateways import connect, find_test_set


def show(
    test_set: TestSet,
    level: o.Level = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all, with the curves.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Print each entry's rank and figures, for any animal and for each label."""
    with connect(server, data) as client:
        board = client.leaderboard(find_test_set(client, test_set).id, level)
    if as_json:
        print(board.model_dump_json())
    else:
        print_standings(board, board.entries)
