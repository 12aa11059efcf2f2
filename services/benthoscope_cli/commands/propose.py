"""The command `benthoscope propose`."""

from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import workspace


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
        # Embeddings serve only review, which can follow only on a server.
        embed=None if server else False,
    )
    outputs.prepare_file(out)
    with workspace(folder, server, frame_interval, Run("propose", out, [settings])) as space:
        job = space.earlier_job()
        if job is None:
            job = space.client.create_job(NewJob(volume_id=space.volume_id, settings=settings))
        space.save_regions(space.finish(job), ReviewStage.PROPOSALS, out)
        total = space.client.volume(space.volume_id).image_count
    if total > subset:
        say(f"They are from {subset} random images of {total}. Raise --subset for more")
