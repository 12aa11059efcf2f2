"""The command `benthoscope leaderboard submit`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.leaderboard import OutsideEntry
from benthoscope.api.test_sets import Learnt
from benthoscope.formats.files import bytes_of
from benthoscope.formats.questions import Reading
from benthoscope_cli import options as o
from benthoscope_cli.commands.leaderboard.boards import TestSet, print_entered
from benthoscope_cli.gateways import connect, find_test_set
from benthoscope_cli.workspace import file_label


def submit(
    test_set: TestSet,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="In any format that we read.")],
    name: Annotated[str | None, typer.Option(help="The program's. Default: the file's.")] = None,
    learnt: Annotated[
        Learnt, typer.Option(help="Whether it has learnt from the test set's images.")
    ] = Learnt.UNKNOWN,
    threshold: Annotated[
        float | None, typer.Option(help="The score from which a prediction counts. Default: all.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Its time per image.")] = None,
    only_names: Annotated[
        bool, typer.Option("--only-names", help="It was given the animals' true places.")
    ] = False,
    within: Annotated[
        str | None, typer.Option(help="The subfolder that it is about, or . for the top level.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
    from_: o.From = None,
    answer: o.Answer = None,
    dataset: o.Dataset = None,
) -> None:
    """Score another program's predictions on a test set. They never become annotations."""
    content, reading = bytes_of(file, dataset), Reading.of(from_, answer)
    entry = OutsideEntry(
        name=name or file_label(file),
        only_names=only_names,
        threshold=threshold,
        learnt=learnt,
        seconds_an_image=seconds,
    )
    with connect(server, data) as client:
        test_set_id = find_test_set(client, test_set).id
        entered = client.score_predictions(
            test_set_id, entry, content, within, reading.file_format, reading.answers
        )
        print_entered(client, test_set_id, entered)
