"""The command `benthoscope annotate`."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import Volume
from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES, JobSettings, NewJob, Phase
from benthoscope.errors import BenthoscopeError
from benthoscope.images.folders import file_hash, image_names
from benthoscope_cli import options as o
from benthoscope_cli.commands.serve import Port, keep_serving
from benthoscope_cli.gateways import local_settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_cli.progress import follow, say
from benthoscope_cli.workspace import Workspace, volume_name


def annotate(
    folder: o.Folder,
    data: o.Data = None,
    port: Port = None,
    frame_interval: o.FrameInterval = None,
    subset: o.Subset = o.DEFAULTS.subset_size,
    min_size: o.MinSize = o.DEFAULTS.min_size_px,
    max_size: o.MaxSize = o.DEFAULTS.max_size_px,
    clusters: o.Clusters = o.DEFAULTS.clusters,
    detector: o.Network = o.DEFAULTS.detector,
    backbone: o.Backbone = None,
    preset: o.Method = o.Preset.DEFAULT,
    set_: o.Set = None,
    steps: o.Steps = None,
    seed: o.Seed = 0,
    browser: Annotated[bool, typer.Option(help="Open the app in the browser.")] = True,
) -> None:
    """Read a folder, propose regions and open the app to review them. Run it again to go on."""
    wanted = o.job_settings(
        preset,
        set_,
        clusters=clusters,
        detector=detector,
        backbone=backbone,
        seed=seed,
        subset_size=subset,
        min_size_px=min_size,
        max_size_px=max_size,
        training_steps=steps,
    )
    image_names(folder)
    folder = folder.resolve()
    with (
        embedded_services(local_settings(data, port, [folder])) as (url, token),
        Client(url, token) as client,
    ):
        volume = _volume_of(client, folder, frame_interval)
        jobs = [job for job in client.jobs(volume.id) if _is_same(job.settings, wanted)]
        job = jobs[-1] if jobs else client.create_job(NewJob(volume_id=volume.id, settings=wanted))
        Workspace(client, volume.id).report_skipped()
        if browser:
            page = f"{url}/?token={client.ticket()}#/jobs/{job.id}"
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        keep_serving(url, token)


def _is_same(stored: JobSettings, wanted: JobSettings) -> bool:
    """The default number of steps may change between releases, and must not start another job."""
    ignored = {"training_steps"} - wanted.model_fields_set
    return stored.model_dump(exclude=ignored) == wanted.model_dump(exclude=ignored)


def _volume_of(client: Client, folder: Path, frame_interval: float | None) -> Volume:
    """The folder's volume, made or relinked if need be, with all of its images read."""
    volumes = list(client.volumes())
    volume = next((v for v in volumes if v.folder == str(folder)), None)
    for moved in () if volume else (v for v in volumes if _has_moved(client, v, folder)):
        # It fails if a video has only the name in common.
        with suppress(BenthoscopeError):
            follow(client, client.relink(moved.id, folder).id)
            say(f"The folder of the volume {moved.name} has moved here")
            volume = client.volume(moved.id)
            break
    if volume is None:
        volume = client.create_volume(volume_name(folder), folder, frame_interval)
    elif not volume.task or volume.task.state not in ACTIVE_STATES:
        volume.task = client.add_folder(volume.id, None, frame_interval)
    if volume.task and volume.task.phase != Phase.PUSH:
        follow(client, volume.task.id)
    return volume


def _has_moved(client: Client, volume: Volume, folder: Path) -> bool:
    """Whether its first image has gone from its own folder, and is in this one."""
    if not volume.folder or not (first := next(client.images(volume.id), None)):
        return False
    is_frame = first.video_time_s is not None
    name = first.filename.rpartition("/")[0] if is_frame else first.filename
    # A drive's mount point may stay behind, empty.
    if Path(volume.folder, name).exists() or not (folder / name).is_file():
        return False
    return is_frame or file_hash(folder / name) == first.sha256
