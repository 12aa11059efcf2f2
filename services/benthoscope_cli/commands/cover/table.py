"""The command `benthoscope cover table`."""

from typing import Annotated

import typer

from benthoscope.api.cover_results import PRECISION
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.cover.surveys import Survey, find_survey
from benthoscope_cli.gateways import connect
from benthoscope_cli.progress import say


def table(
    volume: o.Volume,
    out: o.CsvOut,
    survey: Survey = None,
    level: o.Level = None,
    precision: Annotated[
        float,
        typer.Option(min=0.001, max=0.5, help="To say what it needs. 0.05 is 5 percentage points."),
    ] = PRECISION,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the cover of a survey, its transects and its images, with 95% intervals."""
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as written:
        found = find_survey(client, volume, survey)
        notes = client.cover_table_to(written, found.id, level, precision)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
