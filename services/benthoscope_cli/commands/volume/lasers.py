"""The command `benthoscope volume lasers`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import typer

from benthoscope.api import frames as api
from benthoscope.api.client import Client
from benthoscope.api.frames import LaserDecision, LaserState
from benthoscope.errors import (
    ConflictError,
    InvalidInputError,
    UnreadableImageError,
)
from benthoscope.images.decoding import decode, is_mosaic
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.volume import laser_sheet
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import images_named, measure_if_due
from benthoscope_cli.progress import say

_SHEET_SUFFIXES = (".jpg", ".jpeg", ".png")
_STATES = {
    LaserState.WAITING: "Dots were found in {found}. Those that nobody has confirmed give no scale",
    LaserState.CONFIRMED: "The dots are confirmed in {found}",
    LaserState.NONE: "A person has said that there are no lasers",
    LaserState.NOT_FOUND: "No laser dots were found",
}


def lasers(
    volume: o.Volume,
    out: Annotated[
        Path | None, typer.Option(help="Write a .jpg or .png of a few frames with their dots.")
    ] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="The found dots are right.")] = False,
    none: Annotated[bool, typer.Option("--none", help="There are no lasers.")] = False,
    mark: Annotated[
        tuple[str, float, float, float, float] | None,
        typer.Option(metavar="FILE X Y X Y", help="The dots of one image. The others follow it."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="The dots wait to be judged again.")] = False,
    camera: Annotated[
        str | None, typer.Option(metavar="WxH", help="Rule only on the images of this size.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Look at the laser dots that were found, and confirm or correct them."""
    flags = {LaserDecision.CONFIRM: confirm, LaserDecision.NONE: none, LaserDecision.UNDO: undo}
    decisions = [decision for decision, is_given in flags.items() if is_given]
    if len(decisions) + bool(mark) > 1:
        raise InvalidInputError("Give only one of --confirm, --none, --mark and --undo")
    if out:
        if out.suffix.lower() not in _SHEET_SUFFIXES:
            raise InvalidInputError(f"{out.name} is to be a picture. Give a .jpg or a .png")
        outputs.prepare_file(out)
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        # A confirmation is of dots that she has seen, so it does not look for new ones.
        if not confirm:
            measure_if_due(client, volume_id)
        elif not any(each.with_dots for each in client.scale_checks(volume_id).cameras):
            raise ConflictError("There are no dots to confirm. Look for them first, with --out")
        if mark:
            (image,) = images_named(client.images(volume_id), [mark[0]])
            client.set_lasers(image.id, [*mark[1:]], others_follow=True)
        for decision in decisions:
            client.rule_on_lasers(volume_id, api.LaserRuling(decision=decision, camera=camera))
        cameras = client.scale_checks(volume_id).cameras
        for each in cameras:
            found = f"{each.with_dots:,} of {counted(each.frames, 'frame')}"
            say(f"Images of {each.name}: {_STATES[each.state].format(found=found)}.")
        if out:
            _write_sheet(client, cameras, out)


def _write_sheet(client: Client, cameras: Sequence[api.Camera], out: Path) -> None:
    panels = []
    for frame in (frame for camera in cameras for frame in camera.samples):
        if is_mosaic(frame.width, frame.height):
            continue
        try:
            pixels = decode(client.image_file(frame.id))
        except UnreadableImageError as error:
            say(f"{frame.filename} is not shown, because {error}.")
            continue
        caption = f"{frame.filename} ({frame.width}x{frame.height})"
        panels.append(laser_sheet.panel(pixels, frame.laser_dots, caption))
    if not panels:
        raise ConflictError("The volume has no frames that can be shown")
    bgr = cv2.cvtColor(laser_sheet.sheet(panels), cv2.COLOR_RGB2BGR)
    with outputs.replacing(out) as file:
        file.write(cv2.imencode(out.suffix, bgr)[1].tobytes())
    say(f"Wrote {out}. The laser spacing is the distance between the two dots that are joined.")
