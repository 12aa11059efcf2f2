"""The command `benthoscope cover delete`."""

from functools import partial
from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli.commands.cover.surveys import Survey, find_survey
from benthoscope_cli.gateways import connect
from benthoscope_cli.losses import confirming_loss
from benthoscope_cli.progress import say


def delete(
    volume: o.Volume,
    survey: Survey = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before labels are lost.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Delete a cover survey with its points and their labels."""
    with connect(server, data) as client:
        found = find_survey(client, volume, survey)
        confirming_loss(partial(client.delete_cover_survey, found.id), yes)
    say(f"Deleted {found.name}")
