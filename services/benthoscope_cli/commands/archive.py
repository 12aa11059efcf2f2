"""The commands `benthoscope archive ...`, which move a project to another installation."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.exchange import ArchiveCheck
from benthoscope.errors import ConflictError, LossError, UnavailableError
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect
from benthoscope_cli.progress import say

app = typer.Typer(help="A whole project as one file.", no_args_is_help=True)


@app.command()
def export(
    out: Annotated[Path, typer.Option(help="The zip file to write.")],
    images: Annotated[bool, typer.Option(help="Without them, relink after importing.")] = True,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Go on without the files that cannot be read.")
    ] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write all volumes, jobs, verdicts, labels and models to one archive."""
    outputs.prepare_file(out)
    with connect(server, data) as client:
        try:
            with outputs.replacing(out) as file:
                client.archive_to(file, images, skip_missing)
        except (ConflictError, UnavailableError):
            # A download also breaks off if a file goes missing on the way.
            if (check := client.check_archive(images)).missing:
                raise _refusal(check, skip_missing) from None
            raise
        for note in client.check_archive(images).notes if skip_missing else ():
            say(note)
    say(f"Wrote {out.stat().st_size / 1e6:,.0f} MB to {out}")


def _refusal(check: ArchiveCheck, skip_missing: bool) -> ConflictError:
    for note in check.notes:
        say(note)
    if skip_missing:
        return ConflictError("A file went missing on the way, so nothing was written. Try again")
    return ConflictError(
        "The archive would not be whole, so nothing was written. Bring the files back, "
        "relink the volume, or give --skip-missing to go on without them"
    )


@app.command("import")
def import_archive(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `archive export`.")],
    as_me: Annotated[bool, typer.Option(help="Take its exporter's verdicts as your own.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask before annotations leave the exports.")
    ] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add an archive's volumes, models and labels, and merge the volumes that are here already."""
    asks = sys.stdin.isatty() and not yes
    with file.open("rb") as content, connect(server, data) as client:
        try:
            restored = client.restore(content, as_me, 0 if asks else None)
        except LossError as loss:
            typer.confirm(f"{loss}. Go on?", err=True, abort=True)
            content.seek(0)
            restored = client.restore(content, as_me, loss.annotations)
    for note in restored.notes:
        say(note)
    merged = restored.merged_volume_ids
    say(
        f"Imported {counted(len(restored.volume_ids), 'volume')}"
        + (f", and merged {len(merged):,} that this project had already" if merged else "")
    )
