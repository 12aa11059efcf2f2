"""The command `benthoscope volume camera`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from benthoscope.api.frames import Optics
from benthoscope.api.perspective import CameraCheck, CameraSetup, FixedScale, TiltSource
from benthoscope.errors import InvalidInputError
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import measure_if_due
from benthoscope_cli.progress import say

_SOURCES = {
    TiltSource.GIVEN: "as it was given",
    TiltSource.LASERS: "by the lasers",
    TiltSource.MOTION: "by the frames' motion",
}


def camera(
    volume: o.Volume,
    tilt: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="The tilt from straight down.")
    ] = None,
    tilt_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An attribute with each image's tilt, added to --tilt."),
    ] = None,
    laser: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RIGHT,UP",
            help="Take the tilt from three or four lasers. Give each one's metres from the lens.",
        ),
    ] = None,
    motion: Annotated[
        bool, typer.Option("--motion", help="Take the tilt from the frames' motion.")
    ] = False,
    flat: Annotated[
        bool, typer.Option("--flat", help="It looks straight down, whatever its motion shows.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Forget what was said of it.")] = False,
    field_of_view: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Across the image, in water.")
    ] = None,
    laser_spacing: Annotated[
        float | None, typer.Option(metavar="METRES", help="Between the two joined dots.")
    ] = None,
    height: Annotated[
        float | None, typer.Option(metavar="METRES", help="For frames without a height.")
    ] = None,
    view_width: Annotated[
        float | None,
        typer.Option(metavar="METRES", help="The seabed across the image, in place of --height."),
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The video or subfolder that has this height or width."),
    ] = None,
    near_share: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Count in this share of the image, from its near edge."),
    ] = None,
    overrule: Annotated[
        bool, typer.Option("--overrule", help="The tilt is right, though the motion disagrees.")
    ] = False,
    name: Annotated[
        str | None, typer.Option("--camera", metavar="WxH", help="The images of this size.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Show or give a camera's tilt, or one height or scale for all of its frames."""
    is_given = tilt is not None or bool(tilt_column)
    if sum((is_given, bool(laser), motion, flat, undo)) > 1:
        raise InvalidInputError("Give only one of --tilt, --laser, --motion, --flat and --undo")
    fixed = FixedScale(height_m=height, view_width_m=view_width)
    is_fixed = bool(height or view_width)
    if within and not is_fixed:
        raise InvalidInputError("Give --height or --view-width with --within")
    changes = _given(near_share=near_share, overrules_motion=overrule or None)
    if is_given or laser or motion or flat:
        ways = {TiltSource.LASERS: laser, TiltSource.MOTION: motion, TiltSource.FLAT: flat}
        changes |= {
            "tilt_from": next((way for way, flag in ways.items() if flag), TiltSource.GIVEN),
            "tilt_deg": tilt,
            "tilt_column": tilt_column,
            "lasers": [*map(_place, laser)] if laser else None,
            "overrules_motion": overrule,
        }
    optics = _given(field_of_view_deg=field_of_view, laser_spacing_m=laser_spacing)
    # Bad values are refused before anything is changed.
    CameraSetup.model_validate(changes)
    Optics.model_validate(optics)
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if changes or is_fixed or undo:
            before = {} if undo else _setup_of(client.cameras(volume_id), name).model_dump()
            if within:
                before["within"] = (before.get("within") or {}) | {within: fixed}
            elif is_fixed:
                before |= fixed.model_dump()
            setup = CameraSetup.model_validate(before | changes)
            if changes and setup.tilt_from is None:
                raise InvalidInputError(
                    "Say where the tilt comes from: --tilt, --laser or --motion"
                )
            client.set_camera(volume_id, setup, name)
            measure_if_due(client, volume_id)
        if optics:
            client.set_optics(volume_id, client.optics(volume_id).model_copy(update=optics))
        for each in client.cameras(volume_id):
            say(f"Images of {each.name}: {' '.join(_standing(each))}")


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _place(text: str) -> list[float]:
    try:
        right, up = map(float, text.split(","))
    except ValueError:
        raise InvalidInputError(
            f"Give a laser as two numbers, like -0.1,0.05, not {text}"
        ) from None
    return [right, up]


def _setup_of(cameras: Sequence[CameraCheck], name: str | None) -> CameraSetup:
    return next((each.setup for each in cameras if name in (None, each.name)), CameraSetup())


def _standing(check: CameraCheck) -> list[str]:
    source, sentences = check.setup.tilt_from, []
    if source in _SOURCES and check.tilt_deg is not None:
        sentences.append(f"The tilt is {check.tilt_deg:g}° from straight down, {_SOURCES[source]}.")
    elif source == TiltSource.FLAT or not (source or check.held_frames):
        slight = "" if source else ", apart from any slight tilt in its motion"
        sentences.append(f"The camera is taken to look straight down{slight}.")
    for where, fixed in {"": check.setup, **(check.setup.within or {})}.items():
        start = f"In {where}, the" if where else "The"
        if fixed.height_m:
            sentences.append(f"{start} height is {fixed.height_m:g} m.")
        elif fixed.view_width_m:
            sentences.append(f"{start} view is {fixed.view_width_m:g} m wide.")
    if check.held_frames:
        sentences.append(f"The scale of {counted(check.held_frames, 'frame')} is held back.")
    sentences += check.problems
    if check.motion_tilt_deg is not None and source != TiltSource.MOTION:
        sentences.append(f"The motion shows a tilt of about {check.motion_tilt_deg:.0f}°.")
    if check.disagreeing_frames:
        sentences.append("If the tilt is right, add --overrule.")
    elif check.held_frames and not source:
        sentences.append("The options are --field-of-view, --tilt, --laser, --motion and --flat.")
    return sentences
