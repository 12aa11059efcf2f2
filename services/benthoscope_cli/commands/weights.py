"""`benthoscope weights`: getting ready to work offline."""

import re
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.paper import PAPER_DEFAULTS
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.models import pretrained
from benthoscope.models.detectors import BACKBONES, RESNET_18, Detector
from benthoscope.models.embedders import Embedder
from benthoscope.models.segmenter import SAM_2_TINY
from benthoscope.settings import read_settings
from benthoscope_cli.progress import say

app = typer.Typer(help="Pretrained weights.", no_args_is_help=True)


@app.command()
def fetch(
    to: Annotated[
        Path | None,
        typer.Option(help="A folder to take along. Default: where this machine looks for them."),
    ] = None,
    backbone: Annotated[list[str] | None, typer.Option(help="A further backbone.")] = None,
) -> None:
    """Download every pretrained model, so that nothing needs the internet later."""
    folder, papers = to or read_settings().weights_dir, str(PAPER_DEFAULTS["backbone"])
    defaults = [each.traits.backbone for each in Detector] + [e.spec.weights for e in Embedder]
    needed = dict.fromkeys([*defaults, SAM_2_TINY, *(backbone or [])])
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
