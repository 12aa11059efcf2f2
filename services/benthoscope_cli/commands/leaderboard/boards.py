"""What the leaderboard's commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.leaderboard import Entered, EntryFigures, Leaderboard, Measured, Standing
from benthoscope.labels.taxonomy import listed
from benthoscope_cli.outputs import print_row
from benthoscope_cli.progress import say

TestSet = Annotated[str, typer.Argument(metavar="TEST_SET", help="Its id or name.")]
Entry = Annotated[int, typer.Argument(metavar="ENTRY", min=1, help="Its id, as `show` prints it.")]

_COLUMNS = "entry name kind label rank animals average_precision recall precision coco_ap coco_rank"


def print_entered(client: Client, test_set_id: int, entered: Entered) -> None:
    board = client.leaderboard(test_set_id)
    print_standings(board, [each for each in board.entries if each.id == entered.entry_id])


def print_standings(board: Leaderboard, standings: Sequence[Standing]) -> None:
    """Print a row for each figure of each entry, and say what must be known to read them."""
    names = {label.id: label.name for label in board.labels}
    print_row(*_COLUMNS.split(), "seconds_an_image", "learnt")
    for each in standings:
        lines = [("(any animal)", each.any_animal), ("(mean)", each.mean)]
        lines += [(names[line.label_id or 0], line) for line in each.labels]
        speed = f"{each.seconds_an_image:.3g}" if each.seconds_an_image else ""
        for label, line in lines:
            if line:
                print_row(each.id, each.name, each.kind, label, *_cells(line), speed, each.learnt)
    for each in standings:
        not_ranked = [f"Not ranked. {each.not_ranked}"] if each.not_ranked else []
        name = f"{each.name} ({each.description})" if each.description else each.name
        for note in (*not_ranked, each.learnt_reason, *each.notes):
            say(f"{name}: {note}")
    if scarce := [label.name for label in board.labels if label.is_scarce]:
        say(f"Too few images hold these labels to tell entries apart by them: {listed(scarce)}")
    for note in board.notes:
        say(note)


def _cells(line: EntryFigures) -> list[object]:
    shares = map(_with_interval, (line.average_precision, line.recall, line.precision))
    coco = "" if line.coco_ap is None else f"{line.coco_ap:.3f}"
    return [line.rank or "", line.animals, *shares, coco, line.coco_rank or ""]


def _with_interval(figure: Measured | None) -> str:
    if figure is None:
        return ""
    interval = "" if figure.low is None else f" ({figure.low:.3f} to {figure.high:.3f})"
    return f"{figure.value:.3f}{interval}"
