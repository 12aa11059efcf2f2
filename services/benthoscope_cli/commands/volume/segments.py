"""The command `benthoscope volume segments`."""

from typing import Annotated

import typer

from benthoscope.api.navigation import SegmentSize
from benthoscope.formats.documents import validating
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import measure_if_due
from benthoscope_cli.progress import say


def segments(
    volume: o.Volume,
    out: o.CsvOut,
    length: Annotated[
        float | None,
        typer.Option(metavar="METRES", help="Of a segment. Default: the volume's, or 50."),
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="In place of a length.")
    ] = None,
    keep: Annotated[bool, typer.Option("--keep", help="Use this size in the report too.")] = False,
    level: o.Level = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the length, counts and densities of each transect, and of its segments."""
    size = None
    if length is not None or duration is not None or keep:
        with validating("The segments' size"):
            size = SegmentSize(length_m=length, duration_s=duration)
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as written:
        volume_id = find_volume(client, volume).id
        measure_if_due(client, volume_id)
        if size and keep:
            client.set_segment_size(volume_id, size)
        notes = client.segments_to(written, volume_id, size, level)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
