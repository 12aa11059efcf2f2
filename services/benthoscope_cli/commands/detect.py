"""The command `benthoscope detect`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.resuming import Run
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
    # Embeddings serve only review, which can follow only on a server.
    settings = JobSettings(min_score=min_score, embed=bool(server))
    archive = outputs.read_model(model)
    outputs.prepare_file(out)
    run = Run("detect", out, [settings, archive])
    with workspace(folder, server, frame_interval, run) as space:
        job = space.earlier_job()
        if job is None:
            model_id = space.client.upload_model(archive).id
            job = space.client.create_job(
                NewJob(
                    volume_id=space.volume_id, start="model", model_id=model_id, settings=settings
                )
            )
        space.save_regions(space.finish(job), ReviewStage.CANDIDATES, out)
