"""The command `benthoscope propose`."""

from pathlib import Path

from benthoscope.api.jobs import Job, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.formats.annotations import circle_csv
from benthoscope_cli import options as o
from benthoscope_cli import outputs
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
        write_regions(space, job, ReviewStage.PROPOSALS, out)
        if (total := space.client.volume(space.volume_id).image_count) > subset:
            say(f"They are from {subset} random images of {total}. Raise --subset for more")


def write_regions(space: Workspace, job: Job, stage: ReviewStage, out: Path) -> None:
    marks = space.marks(job, stage)
    outputs.write_text(out, circle_csv.write_circles(marks))
    say(f"Wrote {len(marks)} {stage.name.lower()} to {out}")
