"""The command `benthoscope volume export`."""

import tempfile
from typing import Annotated

import typer

from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.cover.surveys import find_survey
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say


def export(
    volume: o.Volume,
    to: o.To,
    out: o.FormatOut,
    base_url: o.BaseUrl = None,
    level: o.Level = None,
    survey: Annotated[
        str | None, typer.Option(help="For CoralNet and CPCe: the cover survey, if it has several.")
    ] = None,
    cpce_images: o.CpceImages = None,
    cpce_codes: o.CpceCodes = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the accepted annotations, or the sample points of a cover survey."""
    outputs.prepare_format(out, to)
    with tempfile.TemporaryFile() as written, connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        survey_id = find_survey(client, volume, survey).id if survey else None
        notes = client.export_to(
            written, volume_id, to, base_url, level, survey_id, cpce_images, cpce_codes
        )
        outputs.write_format(out, to, written)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
