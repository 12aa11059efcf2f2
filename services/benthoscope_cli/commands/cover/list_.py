"""The command `benthoscope cover list`."""

from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume


def list_surveys(
    volume: Annotated[
        str | None, typer.Argument(metavar="[VOLUME]", help="Default: all volumes.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Print each survey's id, volume, name, and design, and its images, points and answers."""
    with connect(server, data) as client:
        for each in [find_volume(client, volume)] if volume else [*client.volumes()]:
            for survey in client.cover_surveys(each.id):
                done = client.cover_progress(survey.id)
                counts = done.images, done.points, done.answered
                outputs.print_row(survey.id, each.name, survey.name, survey.design, *counts)
