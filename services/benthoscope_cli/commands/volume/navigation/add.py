"""The command `benthoscope volume navigation add`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client.transport import given
from benthoscope.api.navigation import ColumnRole, LogOptions
from benthoscope.errors import InvalidInputError
from benthoscope.formats.documents import validating
from benthoscope.formats.files import bytes_of
from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.navigation.logs import log_named
from benthoscope_cli.commands.volume.navigation.previews import say_preview
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.workspace import file_label

_UNITS = "m, cm, mm, ft or fathoms."


def add(
    volume: o.Volume,
    log: Annotated[
        str, typer.Argument(metavar="FILE", help="A table or GPX file, or the id of a kept log.")
    ],
    apply: Annotated[
        bool, typer.Option("--apply", help="Write its values. Without this it is only shown.")
    ] = False,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the log: UTC, +10:00 or Europe/Oslo.")
    ] = None,
    camera_time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the camera. Default: the volume's.")
    ] = None,
    offset: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="It is added to the camera's times.")
    ] = None,
    max_gap: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The longest gap to bridge. Default: 60."),
    ] = None,
    within: Annotated[str | None, typer.Option(help="Only this subfolder or video.")] = None,
    replace: Annotated[
        bool | None,
        typer.Option("--replace/--fill", help="With --fill, the images' own values stay."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=TITLE",
            help=f"A role's column, or none after the =. The roles: {', '.join(ColumnRole)}.",
        ),
    ] = None,
    depth_unit: Annotated[str | None, typer.Option(metavar="UNIT", help=_UNITS)] = None,
    height_unit: Annotated[str | None, typer.Option(metavar="UNIT", help=_UNITS)] = None,
    depth_sign: Annotated[
        str | None, typer.Option(metavar="SIGN", help="Under water: positive or negative.")
    ] = None,
    epsg: Annotated[int | None, typer.Option(help="The code of a projection.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For dates like 01/02/2026.")
    ] = None,
    first_date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="If the log has only times of day.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Show what a navigation log gives the images. An applied log keeps its other options."""
    joining = {"time_zone": time_zone, "camera_time_zone": camera_time_zone, "within": within}
    clocks = {"offset_s": offset, "max_gap_s": max_gap, "replaces": replace}
    units = {"depth_unit": depth_unit, "height_unit": height_unit, "depth_sign": depth_sign}
    others = {"epsg": epsg, "day_first": day_first, "first_date": first_date}
    columns, path = _columns(column or ()), Path(log)
    content = None if log.isdecimal() and not path.exists() else bytes_of(path)
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        if content is None:
            kept = log_named(client, volume_id, log)
        else:
            kept = client.add_navigation_log(volume_id, file_label(path), content)
        before = kept.options.model_dump()
        reading = before["reading"] | given({**units, **others})
        reading["columns"] |= columns
        with validating("The options"):
            changes = given({**joining, **clocks, "reading": reading})
            options = LogOptions.model_validate(before | changes)
        preview = client.preview_navigation_log(kept, options)
        if apply and not preview.problem:
            preview = client.apply_navigation_log(kept, options)
        say_preview(preview, was_applied=apply)


def _columns(choices: Sequence[str]) -> dict[str, str | None]:
    columns = {}
    for choice in choices:
        role, equals, title = (part.strip() for part in choice.partition("="))
        if not equals or role.casefold() not in list(ColumnRole):
            raise InvalidInputError(
                f"--column takes ROLE=TITLE, and {choice[:40]} is not that. The roles are "
                f"{', '.join(ColumnRole)}"
            )
        columns[role.casefold()] = title or None
    return columns
