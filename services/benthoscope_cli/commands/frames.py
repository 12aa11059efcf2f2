"""`benthoscope volume lasers`, `scales` and `overlap`: look at what was guessed, and rule on it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import cv2
import typer

from benthoscope.api import frames as api
from benthoscope.api.catalogue import Image
from benthoscope.api.client import Client
from benthoscope.api.fields import MAX_BATCH
from benthoscope.api.frames import LaserDecision, LaserState
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    UnreadableImageError,
)
from benthoscope.images.decoding import decode, is_mosaic
from benthoscope.wording import counted
from benthoscope_cli import laser_sheet, outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import find_volume, kept_work
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace

AnyImage = TypeVar("AnyImage", bound=Image)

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
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        # A confirmation is of dots that she has seen, so it does not look for new ones.
        if not confirm:
            measure_if_due(client, volume_id)
        elif not any(each.with_dots for each in client.scale_checks(volume_id).cameras):
            raise ConflictError("There are no dots to confirm. Look for them first, with --out")
        if mark:
            (image,) = _named(client.images(volume_id), [mark[0]])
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
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if footprint:
            client.set_frame_rules(volume_id, api.FrameRules(footprint=footprint))
        ids = [image.id for image in _named(client.images(volume_id), confirm)] if confirm else []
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


def overlap(
    volume: o.Volume,
    distinct: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="It does not overlap the image listed beside it."),
    ] = None,
    undo: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Take back the rulings on it.")
    ] = None,
    is_on: Annotated[
        bool | None, typer.Option("--on/--off", help="With --off, every usable frame is counted.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """List each frame that is left out beside the counted one that it overlaps, or overrule it."""
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if is_on is not None:
            client.set_frame_rules(volume_id, api.FrameRules(checks_overlap=is_on))
        frames = [*client.counts(volume_id)]
        rulings = [
            (frame.id, api.OverlapRuling(other_id=other_id, is_distinct=False))
            for frame in _named(frames, undo or ())
            for other_id in frame.distinct_from_ids
        ]
        for frame in _named(frames, distinct or ()):
            if frame.overlaps_id is None:
                raise InvalidInputError(f"{frame.filename} is not left out for an overlap")
            rulings.append(
                (frame.id, api.OverlapRuling(other_id=frame.overlaps_id, is_distinct=True))
            )
        for image_id, ruling in rulings:
            client.rule_on_overlap(image_id, ruling)
        _list_overlaps([*client.counts(volume_id)] if rulings else frames)
        if not client.frame_rules(volume_id).checks_overlap:
            say("Overlap is switched off for this volume.")


def _list_overlaps(frames: Sequence[api.Frame]) -> None:
    filenames = {frame.id: frame.filename for frame in frames}
    for frame in frames:
        if frame.overlaps_id and not frame.unusable:
            outputs.print_row(frame.filename, filenames[frame.overlaps_id])
    say(
        f"Counted {sum(frame.is_counted for frame in frames):,} of {counted(len(frames), 'frame')}."
    )


def _named(images: Iterable[AnyImage], names: Sequence[str]) -> list[AnyImage]:
    by_name = {image.filename: image for image in images}
    names = [name.replace("\\", "/") for name in names]
    if unknown := [name for name in names if name not in by_name]:
        raise InvalidInputError(f"{unknown[0]} is not in the volume")
    return [by_name[name] for name in names]


def measure_if_due(client: Client, volume_id: int) -> None:
    if client.summary(volume_id).frames.unmeasured:
        try:
            Workspace(client, volume_id).wait(client.measure(volume_id))
        except (ForbiddenError, ConflictError) as refusal:
            # A viewer may still see what is known already.
            say(f"The frames were not measured. {refusal}")


def say_what_waits(client: Client, volume_id: int) -> bool:
    """Name the command that settles each kind of held-back scale. Returns whether there is any."""
    checks, command = client.scale_checks(volume_id), "benthoscope volume"
    if waiting := sum(camera.waiting for camera in checks.cameras):
        say(
            f"The laser dots of {counted(waiting, 'frame')} give no scale until you confirm them. "
            f"Look at them with `{command} lasers {volume_id} --out dots.jpg`, "
            f"and then run `{command} lasers {volume_id} --confirm`."
        )
    if checks.held_count:
        say(
            f"The scale of {counted(checks.held_count, 'frame')} is in doubt, and is held back. "
            f"`{command} scales {volume_id}` lists them, and its --confirm accepts one."
        )
    if checks.unclear_footprints:
        say(
            f"The footprint of {counted(checks.unclear_footprints, 'image')} may include surround. "
            f"Say what it covers with `{command} scales {volume_id} --footprint image` or `seabed`."
        )
    return bool(waiting or checks.held_count or checks.unclear_footprints)
