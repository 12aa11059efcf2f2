"""Steps that the commands about scale, overlap and reports share."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from benthoscope.api.catalogue import Image
from benthoscope.api.client import Client
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
)
from benthoscope.wording import counted
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace

AnyImage = TypeVar("AnyImage", bound=Image)


def images_named(images: Iterable[AnyImage], names: Sequence[str]) -> list[AnyImage]:
    by_name = {image.filename: image for image in images}
    names = [name.replace("\\", "/") for name in names]
    if unknown := [name for name in names if name not in by_name]:
        raise InvalidInputError(f"{unknown[0]} is not in the volume")
    return [by_name[name] for name in names]


def measure_if_due(client: Client, volume_id: int) -> None:
    """Look for laser dots and overlap, if some frames are not measured yet."""
    if client.summary(volume_id).frames.unmeasured:
        try:
            Workspace(client, volume_id).wait(client.measure(volume_id))
        except (ForbiddenError, ConflictError) as refusal:
            # A viewer may still see what is known already.
            say(f"The frames were not measured. {refusal}")


def say_what_waits(client: Client, volume_id: int) -> bool:
    """Say how to settle each kind of held-back scale, and return whether there is any."""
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
    if tilted := sum(camera.held_frames for camera in client.cameras(volume_id)):
        say(
            f"The camera's tilt is in question for {counted(tilted, 'frame')}, whose scale is held "
            f"back. `{command} camera {volume_id}` says what is missing."
        )
    return bool(waiting or checks.held_count or checks.unclear_footprints or tilted)
