"""The machine's stages, one a command.

Embeddings serve review alone, so they are made only on a server, where someone may review later.
"""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.jobs import Job, JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations import circle_csv
from benthoscope.models import detector_folder
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.marked_files import read_samples
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace, workspace


def propose(
    folder: o.Folder,
    out: o.CsvOut,
    subset: o.Subset = o.DEFAULTS.subset_size,
    min_size: o.MinSize = o.DEFAULTS.min_size_px,
    max_size: o.MaxSize = o.DEFAULTS.max_size_px,
    clusters: o.Clusters = o.DEFAULTS.clusters,
    preset: o.Method = o.Preset.DEFAULT,
    set_: o.Set = None,
    seed: o.Seed = 0,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Stage I: list what stands out from the seabed, best first."""
    settings = o.job_settings(
        preset,
        set_,
        clusters=clusters,
        seed=seed,
        subset_size=subset,
        min_size_px=min_size,
        max_size_px=max_size,
        embed=None if server else False,
    )
    outputs.prepare_file(out)
    with workspace(folder, server, frame_interval) as space:
        job = space.finish(
            space.client.create_job(NewJob(volume_id=space.volume_id, settings=settings))
        )
        _write_regions(space, job, ReviewStage.PROPOSALS, out)
        if (total := space.client.volume(space.volume_id).image_count) > subset:
            say(f"They are from {subset} random images of {total}. Raise --subset for more")


def train(
    folder: o.Folder,
    annotations: Annotated[Path, typer.Option(help="The samples, in any format that we read.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    detector: o.Network = o.DEFAULTS.detector,
    backbone: o.Backbone = None,
    preset: o.Method = o.Preset.DEFAULT,
    set_: o.Set = None,
    steps: o.Steps = None,
    single_class: o.SingleClass = None,
    level: o.Level = None,
    labels: o.Labels = None,
    seed: o.Seed = 0,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Stage III: train a detector on existing annotations."""
    settings = o.job_settings(
        preset,
        set_,
        seed=seed,
        training_steps=steps,
        single_class=single_class,
        detector=detector,
        backbone=backbone,
        level=level,
    )
    if not read_samples(annotations, labels).marks:
        raise InvalidInputError(f"{annotations} holds no annotations to train on")
    outputs.prepare_model(out, detector_folder.MANIFEST)
    with workspace(folder, server, frame_interval) as space:
        space.import_samples(annotations, labels)
        new = NewJob(
            volume_id=space.volume_id, start="annotations", search=False, settings=settings
        )
        space.save_model(space.finish(space.client.create_job(new)), out)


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
        _write_regions(
            space, space.finish(space.client.create_job(new)), ReviewStage.CANDIDATES, out
        )


def _write_regions(space: Workspace, job: Job, stage: ReviewStage, out: Path) -> None:
    marks = space.marks(job, stage)
    outputs.write_text(out, circle_csv.write_circles(marks))
    say(f"Wrote {len(marks)} {stage.name.lower()} to {out}")
