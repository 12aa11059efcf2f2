"""Getting ready for a cruise, and bringing its work home."""

import re
from pathlib import Path
from typing import Annotated

import typer

from benthoscope import pretrained
from benthoscope.api.jobs import BACKBONES
from benthoscope.api.paper import PAPER_DEFAULTS
from benthoscope.classifier_folder import DINO_V2, RESNET_50
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.model_folder import RESNET_18
from benthoscope.settings import read_settings
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import kept_work
from benthoscope_cli.progress import say

weights = typer.Typer(help="Pretrained weights.", no_args_is_help=True)
archive = typer.Typer(help="A whole project as one file.", no_args_is_help=True)


@weights.command()
def fetch(
    to: Annotated[
        Path | None,
        typer.Option(help="A folder to take along. Default: where this machine looks for them."),
    ] = None,
    backbone: Annotated[list[str] | None, typer.Option(help="A further ResNet.")] = None,
) -> None:
    """Download every pretrained model, so that nothing needs the internet later."""
    folder, papers = to or read_settings().weights_dir, str(PAPER_DEFAULTS["backbone"])
    needed = dict.fromkeys([RESNET_18, DINO_V2, RESNET_50, *(backbone or [])])
    if odd := [name for name in backbone or [] if not re.match(BACKBONES, name)]:
        raise InvalidInputError(f"{odd[0]} is not a backbone like {RESNET_18}")
    for name in needed | {papers: None}:
        try:
            say(f"{name} is in {pretrained.fetch(name, folder)}")
        except ConflictError:
            if name in needed:
                raise
            say(f"Could not fetch {name}. Only the training of --preset paper needs it")
    if to:
        say(f"Set BENTHOSCOPE_WEIGHTS_DIR to {to.resolve()} to use them")


@archive.command()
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


@archive.command("import")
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
