"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.jobs import JobSettings

DEFAULTS = JobSettings()

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="Survey images, with subfolders.")]
CsvOut = Annotated[Path, typer.Option("--out", help="The CSV file to write.")]
Truth = Annotated[Path, typer.Option(help="The true objects, as COCO or a circle CSV.")]
Server = Annotated[
    str | None,
    typer.Option(help="Upload to this running gateway. Its token goes in BENTHOSCOPE_TOKEN."),
]
Seed = Annotated[int, typer.Option(help="For everything that is random.")]
Subset = Annotated[int, typer.Option(help="Propose on this many random images at most.")]
MinSize = Annotated[float, typer.Option(help="The smallest diameter of interest, in pixels.")]
MaxSize = Annotated[float, typer.Option(help="The largest diameter of interest, in pixels.")]
Steps = Annotated[int, typer.Option(help="Training steps.")]
SingleClass = Annotated[bool, typer.Option("--single-class", help="Learn all labels as one class.")]
MinScore = Annotated[
    float | None, typer.Option(help="The lowest score to keep. Default: the model's own.")
]
