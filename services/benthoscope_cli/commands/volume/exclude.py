"""The command `benthoscope volume exclude`."""

from typing import Annotated

import typer

from benthoscope.api.fields import MAX_BATCH
from benthoscope.api.frames import FrameChange
from benthoscope.errors import InvalidInputError
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def exclude(
    volume: o.Volume,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="As the volume names them.")
    ] = None,
    above: Annotated[
        float | None, typer.Option(min=0, metavar="METRES", help="All that were taken from higher.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Use them again.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Leave unusable images out of training and of the surveyed area."""
    if not files and above is None:
        raise InvalidInputError("Name the images, or give --above")
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        images = {image.filename: image for image in client.images(volume_id)}
        names = [name.replace("\\", "/") for name in files or ()]
        if unknown := [name for name in names if name not in images]:
            raise InvalidInputError(f"{unknown[0]} is not in the volume")
        if above is not None:
            heights = {n: i.altitude_m for n, i in images.items() if i.altitude_m is not None}
            if len(heights) < len(images):
                say(f"{len(images) - len(heights):,} images have no height above the seabed")
            names += [name for name, height in heights.items() if height > above]
        ids = sorted({images[name].id for name in names})
        for start in range(0, len(ids), MAX_BATCH):
            change = FrameChange(image_ids=ids[start : start + MAX_BATCH], unusable=not undo)
            client.change_frames(volume_id, change)
    say(f"{'Included' if undo else 'Excluded'} {len(ids):,} images")
