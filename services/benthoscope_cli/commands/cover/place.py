"""The command `benthoscope cover place`."""

from benthoscope_cli import options as o
from benthoscope_cli.commands.cover.surveys import Survey, find_survey, say_what_was_placed
from benthoscope_cli.gateways import connect


def place(
    volume: o.Volume, survey: Survey = None, data: o.Data = None, server: o.Gateway = None
) -> None:
    """Place a survey's points on the images that have come, or become usable, since it was made."""
    with connect(server, data) as client:
        found = find_survey(client, volume, survey)
        say_what_was_placed(client, client.place_missing_points(found.id))
