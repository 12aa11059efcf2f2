"""The command `benthoscope cover substrates`."""

from typing import Annotated

import typer

from benthoscope.errors import ForbiddenError
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.cover.surveys import Survey, find_survey
from benthoscope_cli.gateways import connect
from benthoscope_cli.measuring import measure_if_due
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace


def substrates(
    volume: o.Volume,
    out: o.CsvOut,
    survey: Survey = None,
    level: o.Level = None,
    substrate_level: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="The same for the map's labels.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Map the volume if that is due, and write the animals' densities on each substrate."""
    outputs.prepare_file(out)
    with connect(server, data) as client, outputs.replacing(out) as written:
        found = find_survey(client, volume, survey)
        measure_if_due(client, found.volume_id)
        before = client.substrates(found.id, level, substrate_level)
        if before.outdated or before.mapped < before.frames:
            try:
                Workspace(client, found.volume_id).wait(client.map_substrates(found.id))
            except ForbiddenError as refusal:
                # A viewer may still see what is mapped already.
                say(f"The volume was not mapped. {refusal}")
        notes = client.substrates_to(written, found.id, level, substrate_level)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
