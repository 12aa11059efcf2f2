"""The command `benthoscope report`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.comparison import BY_VOLUME, Selection
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.frames import Optics
from benthoscope.api.reports import Licence, ReportDetails
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.formats.times import parse_zone
from benthoscope.wording import BETWEEN_PROBLEMS
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import measure_if_due, say_what_waits
from benthoscope_cli.progress import say

_BY_SUFFIX = {
    ".html": ReportFormat.HTML,
    ".htm": ReportFormat.HTML,
    ".geojson": ReportFormat.GEOJSON,
}


def report(
    volumes: Annotated[
        list[str], typer.Argument(metavar="VOLUME...", help="Each by its id, name or folder.")
    ],
    out: Annotated[
        Path, typer.Option(help="An .html or .geojson file, or for csv and dwca a .zip.")
    ],
    to: Annotated[
        ReportFormat | None,
        typer.Option(help="Default: by the file's ending.", case_sensitive=False),
    ] = None,
    level: o.Level = None,
    by: Annotated[
        str, typer.Option(metavar="COLUMN", help="Compare groups: a site, year, depth or other.")
    ] = BY_VOLUME,
    band: Annotated[
        float | None, typer.Option(metavar="WIDTH", help="Of the groups of a column of numbers.")
    ] = None,
    segment: Annotated[
        float | None, typer.Option(metavar="M", help="Compare with segments of this length.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="It is kept, as are the next four.")] = None,
    author: Annotated[list[str] | None, typer.Option(help="Repeat it for each author.")] = None,
    organisation: Annotated[str | None, typer.Option(help="Of the authors.")] = None,
    contact: Annotated[str | None, typer.Option(metavar="EMAIL", help="For questions.")] = None,
    licence: Annotated[
        Licence | None, typer.Option(help="Of the data.", case_sensitive=False)
    ] = None,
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
    """Write a report on volumes, or its tables, GeoJSON or a Darwin Core archive."""
    file_format = _format_of(out, to)
    optics = Optics(laser_spacing_m=laser_spacing, field_of_view_deg=field_of_view)
    selection = Selection(level=level, by=by, band=band, segment_m=segment)
    details = ReportDetails(
        title=title,
        authors=author or [],
        organisation=organisation,
        contact=contact,
        licence=licence,
    )
    if time_zone:
        parse_zone(time_zone)
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as written:
        ids = selection.volume_ids = [*dict.fromkeys(find_volume(client, v).id for v in volumes)]
        changes_volumes = time_zone or optics.model_dump(exclude_none=True)
        if changes_volumes and selection != Selection(volume_ids=ids):
            client.compare(selection)  # A mistyped choice is refused before anything is saved.
        for volume_id in ids:
            _prepare(client, volume_id, optics, time_zone)
        with _stating(client, ids, details), _a_line_for_each_refusal():
            notes = client.report_to(written, selection, file_format)
    for note in [*notes, f"Wrote {out}"]:
        say(note)


@contextmanager
def _stating(client: Client, volume_ids: list[int], details: ReportDetails) -> Iterator[None]:
    """Save the details that were given, and take them back if no report comes of it."""
    if not (given := details.model_dump(exclude_defaults=True)):
        yield
        return
    earlier = client.report_details(volume_ids).details
    client.set_report_details(volume_ids, earlier.model_copy(update=given))
    try:
        yield
    except BaseException:
        client.set_report_details(volume_ids, earlier)
        raise


@contextmanager
def _a_line_for_each_refusal() -> Iterator[None]:
    try:
        yield
    except ConflictError as error:
        *others, last = str(error).split(BETWEEN_PROBLEMS)
        for refusal in others:
            say(f"Error: {refusal}")
        raise ConflictError(last) from error


def _prepare(client: Client, volume_id: int, optics: Optics, time_zone: str | None) -> None:
    if given := optics.model_dump(exclude_none=True):
        client.set_optics(volume_id, client.optics(volume_id).model_copy(update=given))
    if time_zone:
        _state_time_zone(client, volume_id, time_zone)
    measure_if_due(client, volume_id)
    say_what_waits(client, volume_id)


def _state_time_zone(client: Client, volume_id: int, name: str) -> None:
    """Set the time zone, and show one time before and after so that a wrong sign is noticed."""
    example = client.set_time_zone(volume_id, name).example
    if example is None:
        say(f"No time in volume {volume_id} lacks a zone, so none has changed.")
    elif example.utc:
        say(f"{example.shown} for {example.filename} is {example.utc:%Y-%m-%d %H:%M:%S} in UTC.")


def _format_of(out: Path, asked: ReportFormat | None) -> ReportFormat:
    suffix = out.suffix.lower()
    if suffix == ".pdf":
        raise InvalidInputError(
            f"For a PDF, write {out.with_suffix('.html').name}, open it in a browser and print it"
        )
    if (chosen := asked or _BY_SUFFIX.get(suffix)) is None:
        raise InvalidInputError(
            f"Say what {out.name} is to be: --to html, --to csv, --to dwca or --to geojson"
        )
    if chosen in (ReportFormat.CSV, ReportFormat.DWCA) and suffix in (*_BY_SUFFIX, ".csv"):
        raise InvalidInputError(f"--to {chosen} writes a zip of several files. Give a .zip")
    return chosen
