"""The command `benthoscope report`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.frames import Optics
from benthoscope.errors import InvalidInputError
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import measure_if_due, say_what_waits
from benthoscope_cli.progress import say


def report(
    volume: o.Volume,
    out: Annotated[Path, typer.Option(help="An .html file, or for csv and dwca a .zip.")],
    to: Annotated[
        ReportFormat | None,
        typer.Option(help="Default: html for an .html file.", case_sensitive=False),
    ] = None,
    level: o.Level = None,
    laser_spacing: Annotated[
        float | None, typer.Option(metavar="M", help="Between the laser dots. It is kept.")
    ] = None,
    field_of_view: Annotated[
        float | None, typer.Option(metavar="DEG", help="Across the image, in water. It is kept.")
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE",
            help="Of the times that came without one: UTC, +10:00 or Europe/Oslo. It is kept.",
        ),
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write a volume's report, its tables, or a Darwin Core archive for OBIS."""
    file_format = _format_of(out, to)
    optics = Optics(laser_spacing_m=laser_spacing, field_of_view_deg=field_of_view)
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as written:
        volume_id = find_volume(client, volume).id
        if given := optics.model_dump(exclude_none=True):
            client.set_optics(volume_id, client.optics(volume_id).model_copy(update=given))
        if time_zone:
            _state_time_zone(client, volume_id, time_zone)
        measure_if_due(client, volume_id)
        say_what_waits(client, volume_id)
        notes = client.report_to(written, volume_id, file_format, level)
    for note in [*notes, f"Wrote {out}"]:
        say(note)


def _state_time_zone(client: Client, volume_id: int, name: str) -> None:
    """Set the time zone, and show one time before and after so that a wrong sign is noticed."""
    example = client.set_time_zone(volume_id, name).example
    if example is None:
        say("No time in this volume lacks a zone, so none has changed.")
    elif example.utc:
        say(f"{example.shown} for {example.filename} is {example.utc:%Y-%m-%d %H:%M:%S} in UTC.")


def _format_of(out: Path, asked: ReportFormat | None) -> ReportFormat:
    suffix = out.suffix.lower()
    is_page = suffix in (".html", ".htm")
    if asked is None and not is_page:
        raise InvalidInputError(f"Say what {out.name} is to be: --to html, --to csv or --to dwca")
    if asked in (ReportFormat.CSV, ReportFormat.DWCA) and (is_page or suffix == ".csv"):
        raise InvalidInputError(f"--to {asked} writes a zip of several files. Give a .zip")
    return asked or ReportFormat.HTML
