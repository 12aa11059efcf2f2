"""The command `benthoscope detect`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.propose import write_regions
from benthoscope_cli.workspace import workspace


def detect(
    folder: o.Folder,
    model: Annotated[Path, typer.Option(help="A model folder, from `train` or `simulate`.")],
    out: o.CsvOut,
    min_score: o.MinScore = None,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Stage III: search every image with a detector."""
    settings = JobSettings(min_score=min_score, embed=bool(server))
    archive = outputs.read_model(model)
    outputs.prepare_file(out)
    with workspace(folder, server, frame_interval) as space:
        model_id = space.client.upload_model(archive).id
        new = NewJob(volume_id=space.volume_id, start="model", model_id=model_id, settings=settings)
        write_regions(
            space, space.finish(space.client.create_job(new)), ReviewStage.CANDIDATES, out
        )
