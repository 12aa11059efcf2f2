"""`benthoscope archive`: taking a project to another installation."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import kept_work
from benthoscope_cli.progress import say

app = typer.Typer(help="A whole project as one file.", no_args_is_help=True)


@app.command()
def export(
    out: Annotated[Path, typer.Option(help="The zip file to write.")],
    images: Annotated[bool, typer.Option(help="Without them, relink after importing.")] = True,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write all volumes, jobs, verdicts, labels and models to one archive."""
    outputs.prepare_file(out)
    with kept_work(server, data) as client, outputs.replacing(out) as file:
        client.archive_to(file, images)
    say(f"Wrote {out.stat().st_size / 1e6:,.0f} MB to {out}")


@app.command("import")
def import_archive(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `archive export`.")],
    as_me: Annotated[bool, typer.Option(help="Take its exporter's verdicts as your own.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add an archive's volumes, models and labels to this installation."""
    with file.open("rb") as content, kept_work(server, data) as client:
        restored = client.restore(content, as_me)
    for note in [*restored.notes, f"Imported {len(restored.volume_ids)} volumes"]:
        say(note)
