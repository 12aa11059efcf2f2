"""The command `benthoscope volume scales`."""

from typing import Annotated

import typer

from benthoscope.api import frames as api
from benthoscope.api.fields import MAX_BATCH
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import images_named, measure_if_due, say_what_waits
from benthoscope_cli.progress import say


def scales(
    volume: o.Volume,
    confirm: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Its scale is right. Repeatable.")
    ] = None,
    confirm_all: Annotated[
        bool, typer.Option("--confirm-all", help="All the scales that are held back are right.")
    ] = False,
    footprint: Annotated[
        api.Footprint | None,
        typer.Option(help="What the areas in the metadata cover, where an image has surround."),
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """List the scales that are held back: file, source, mm a pixel, usual mm a pixel, reason."""
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if footprint:
            client.set_frame_rules(volume_id, api.FrameRules(footprint=footprint))
        ids = (
            [image.id for image in images_named(client.images(volume_id), confirm)]
            if confirm
            else []
        )
        if confirm_all:
            holds = (
                api.ScaleHold.UNUSUAL,
                api.ScaleHold.UNLIKELY_SPACING,
                api.ScaleHold.HEIGHT_DISAGREES,
            )
            ids += [frame.id for frame in client.counts(volume_id) if frame.scale_hold in holds]
        for start in range(0, len(ids), MAX_BATCH):
            change = api.FrameChange(image_ids=ids[start : start + MAX_BATCH], scale_confirmed=True)
            client.change_frames(volume_id, change)
        for held in client.scale_checks(volume_id).held:
            sizes = held.metres_per_px, held.usual_metres_per_px
            millimetres = (f"{1000 * size:.3g}" if size else "" for size in sizes)
            outputs.print_row(held.filename, held.source, *millimetres, held.hold)
        if not say_what_waits(client, volume_id):
            say("No scale is held back.")
