"""The command `benthoscope volume navigation start`."""

from typing import Annotated

import typer

from benthoscope.errors import InvalidInputError
from benthoscope.formats import times
from benthoscope.wording import some_names
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def start(
    volume: o.Volume,
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="Its name in the volume.")],
    time: Annotated[
        str,
        typer.Argument(metavar="TIME", help="Like 2026-01-05T09:00:00, with or without a zone."),
    ],
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """State when a video began, which gives its frames their times."""
    if ":" not in time:
        raise InvalidInputError("Give the time of day too, like 2026-01-05T09:00:00")
    moment, name = times.parse(time), video.replace("\\", "/")
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        ids = {each.filename: each.id for each in client.videos(volume_id)}
        if name not in ids:
            known = f". It has {some_names([*ids][:5], len(ids))}" if ids else ""
            raise InvalidInputError(f"The volume has no video called {name}{known}")
        client.set_video_start(ids[name], moment)
    say(f"The frames of {name} now have their times from {moment}")
