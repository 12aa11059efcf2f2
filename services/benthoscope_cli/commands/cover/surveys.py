"""What the commands for cover surveys share."""

from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.cover import CoverSurvey
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.wording import counted
from benthoscope_cli.gateways import find_volume
from benthoscope_cli.progress import say

Survey = Annotated[
    str | None, typer.Option(help="The survey's id or name, if the volume has several.")
]


def find_survey(client: Client, volume: str, name_or_id: str | None) -> CoverSurvey:
    """Return the volume's survey with this id or name, or else its only one."""
    found = find_volume(client, volume)
    surveys = [*client.cover_surveys(found.id)]
    if not surveys:
        raise NotFoundError(
            f"{found.name} has no cover survey. `benthoscope cover create` makes one"
        )
    choices = ", ".join(f"{survey.id} ({survey.name})" for survey in surveys)
    if name_or_id is not None:
        named = [each for each in surveys if each.name.casefold() == name_or_id.casefold()]
        surveys = [each for each in surveys if str(each.id) == name_or_id] or named
    if len(surveys) != 1:
        raise InvalidInputError(f"Give --survey with the id of one of these: {choices}")
    return surveys[0]


def say_what_was_placed(client: Client, survey: CoverSurvey) -> None:
    progress = client.cover_progress(survey.id)
    points, images = counted(progress.points, "point"), counted(progress.images, "image")
    for line in (f"{survey.name} has {points} on {images}", *progress.notes):
        say(line)
