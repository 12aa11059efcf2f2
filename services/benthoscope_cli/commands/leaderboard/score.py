"""The command `benthoscope leaderboard score`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.models import classifier_folder
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.leaderboard.boards import TestSet, print_entered
from benthoscope_cli.gateways import connect, find_test_set


def score(
    test_set: TestSet,
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="Its id in the project, or a folder, which is then uploaded."
        ),
    ],
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Run a detector or a classifier on a test set, and print its figures."""
    with connect(server, data) as client:
        test_set_id = find_test_set(client, test_set).id
        model_id = int(model) if model.isdecimal() else _upload(client, Path(model))
        print_entered(client, test_set_id, client.score_model(test_set_id, model_id))


def _upload(client: Client, folder: Path) -> int:
    if (folder / classifier_folder.MANIFEST).is_file():
        return client.upload_classifier(outputs.read_classifier(folder)[1]).id
    return client.upload_model(outputs.read_model(folder)).id
