"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.exchange import Format
from benthoscope.api.jobs import JobSettings
from benthoscope.api.paper import PaperSettings
from benthoscope.errors import InvalidInputError
from benthoscope.formats.registry import READ_FORMATS
from benthoscope.models.detectors import Detector
from benthoscope_cli.local import settings

DEFAULTS = JobSettings()


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="Survey images, with subfolders.")]
CsvOut = Annotated[Path, typer.Option("--out", help="The CSV file to write.")]
Truth = Annotated[Path, typer.Option(help="The true objects, in any format that we read.")]
Server = Annotated[
    str | None,
    typer.Option(help="Upload to this running gateway. Its token goes in BENTHOSCOPE_TOKEN."),
]
Gateway = Annotated[
    str | None,
    typer.Option("--server", help="A running gateway. Its token goes in BENTHOSCOPE_TOKEN."),
]
Data = settings.Data
Volume = Annotated[str, typer.Argument(metavar="VOLUME", help="Its id, name or folder.")]
From = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FORMAT",
        help=f"The format to read, if it is not recognised: {', '.join(READ_FORMATS)}.",
    ),
]
Dataset = Annotated[
    Path | None,
    typer.Option(help="For a COCO result list: the COCO file or data.yaml that its ids refer to."),
]
Answer = Annotated[
    list[str] | None,
    typer.Option(
        metavar="QUESTION=CHOICE", help="Settles a question that the file raises. Can be repeated."
    ),
]
To = Annotated[Format, typer.Option(help="The format to write.", case_sensitive=False)]
FormatOut = Annotated[
    Path, typer.Option("--out", help="The file; for yolo, voc, mot and cpce a folder or a .zip.")
]
Images = Annotated[
    Path | None, typer.Option(help="The images, for formats that need their names or sizes.")
]
BaseUrl = Annotated[str | None, typer.Option(help="Where the images are hosted, for FathomNet.")]
CpceImages = Annotated[
    str | None, typer.Option(help="For cpce: the images' folder on the computer that runs CPCe.")
]
CpceCodes = Annotated[
    str | None, typer.Option(help="For cpce: the code file on the computer that runs CPCe.")
]
FrameInterval = Annotated[
    float | None,
    typer.Option(
        min=0.01,
        max=86_400,
        help="Seconds between frames of videos. Default: by how far the camera has moved.",
    ),
]
Seed = Annotated[int, typer.Option(help="For everything that is random.")]
Aim = Annotated[
    float | None,
    typer.Option(help=f"The share of the animals to find, if continuous. Default: {DEFAULTS.aim}."),
]
Subset = Annotated[int, typer.Option(help="Propose on this many random images at most.")]
MinSize = Annotated[float, typer.Option(help="The smallest diameter of interest, in pixels.")]
MaxSize = Annotated[float, typer.Option(help="The largest diameter of interest, in pixels.")]
Steps = Annotated[
    int | None, typer.Option(help=f"Training steps. Default: {DEFAULTS.training_steps}.")
]
SingleClass = Annotated[
    bool | None,
    typer.Option("--single-class/--by-label", help="Learn all labels as one class, or not."),
]
MinScore = Annotated[
    float | None, typer.Option(help="The lowest score to keep. Default: by the model's threshold.")
]
Network = Annotated[Detector, typer.Option("--detector", help="The kind of network.")]
Backbone = Annotated[
    str | None, typer.Option(help=f"A pretrained network. Default: {DEFAULTS.backbone}.")
]
Level = Annotated[str | None, typer.Option(help="object, or a rank or grouping of the labels.")]
Labels = Annotated[Path | None, typer.Option(help="A label tree, which every label must be in.")]
Clusters = Annotated[int, typer.Option(help="Kinds of background, at most.")]
Method = Annotated[Preset, typer.Option("--preset", help="Our method, or MAIA as published.")]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help=f"With the paper's preset, one of: {', '.join(PaperSettings.model_fields)}.",
    ),
]


def job_settings(preset: Preset, assignments: list[str] | None, **given: object) -> JobSettings:
    """Return a job's settings. An option that is None keeps the preset's default."""
    paper = {}
    for assignment in assignments or []:
        name, equals, value = map(str.strip, assignment.partition("="))
        if preset != Preset.PAPER:
            raise InvalidInputError("--set needs --preset paper")
        if not equals or name not in PaperSettings.model_fields:
            names = ", ".join(PaperSettings.model_fields)
            raise InvalidInputError(f"--set takes NAME=VALUE, where NAME is one of {names}")
        paper[name] = value
    given["paper"] = paper if preset == Preset.PAPER else None
    return JobSettings.model_validate({name: v for name, v in given.items() if v is not None})
