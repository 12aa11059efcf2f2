"""The command `benthoscope annotate`."""

import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import Volume
from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES, Job, JobSettings, NewJob, Phase, TaskState
from benthoscope.errors import BenthoscopeError, ConflictError
from benthoscope.images.folders import file_hash, image_names
from benthoscope_cli import options as o
from benthoscope_cli.commands.serve import announce
from benthoscope_cli.local.embedded import Start, embedded_services
from benthoscope_cli.local.settings import Port, local_settings
from benthoscope_cli.progress import follow, say
from benthoscope_cli.workspace import Workspace, volume_name

_LOOK_FOR_FAILURES_S = 2


def annotate(
    folder: o.Folder,
    data: o.Data = None,
    port: Port = None,
    frame_interval: o.FrameInterval = None,
    stages: Annotated[
        bool,
        typer.Option("--stages", help="Go through the four stages, and train when you choose."),
    ] = False,
    aim: o.Aim = None,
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
    """Read a folder, and open the app to pick its animals. Run it again to go on."""
    wanted = o.job_settings(
        preset,
        set_,
        continuous=not stages and preset != o.Preset.PAPER,
        aim=aim,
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
        embedded_services(local_settings(data, port, [folder]), Start.AT_ONCE) as (url, token),
        Client(url, token) as client,
    ):
        volume = _volume_of(client, folder, frame_interval)
        known_failures = {task.id for task in client.tasks(states=[TaskState.FAILED])}
        job = _start_job(client, volume, wanted)
        known_failures.discard(job.task.id)
        Workspace(client, volume.id).report_skipped()
        if browser:
            page = f"{url}/?token={client.ticket()}#/jobs/{job.id}"
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        announce(url, token)
        say(f"Your review is at {url}/?token={token}#/jobs/{job.id}")
        _report_failures(client, known_failures)


def _start_job(client: Client, volume: Volume, wanted: JobSettings) -> Job:
    """Return the volume's latest job with these settings, or a new one. Retry it if it failed."""
    jobs = [job for job in client.jobs(volume.id) if _is_same(job.settings, wanted)]
    if not jobs:
        return client.create_job(NewJob(volume_id=volume.id, settings=wanted))
    job = jobs[-1]
    if "aim" in wanted.model_fields_set:
        job = client.set_aim(job.id, wanted.aim)
    if job.task.state == TaskState.FAILED:
        say(f"Retrying work that had failed: {job.task.title}")
        # If the retry is refused, the failure is reported like any other.
        with suppress(ConflictError):
            client.retry(job.task.id)
    return job


def _report_failures(client: Client, known: set[int]) -> None:
    """Say in the terminal why each task fails, until the command is stopped."""
    while True:
        with suppress(BenthoscopeError):  # The gateway may be restarting.
            failed = list(client.tasks(states=[TaskState.FAILED]))
            for task in reversed(failed):
                if task.id not in known:
                    say(f"{task.title} failed: {task.error}")
            known = {task.id for task in failed}
        time.sleep(_LOOK_FOR_FAILURES_S)


def _is_same(stored: JobSettings, wanted: JobSettings) -> bool:
    # These defaults may change between releases, which must not start another job.
    ignored = {"training_steps", "backbone"} - wanted.model_fields_set | {"aim"}
    if wanted.continuous:  # A job that was begun in stages goes on that way.
        ignored.add("continuous")
    return stored.model_dump(exclude=ignored) == wanted.model_dump(exclude=ignored)


def _volume_of(client: Client, folder: Path, frame_interval: float | None) -> Volume:
    """Return the folder's volume with all of its images read. Make or relink it if need be."""
    volumes = list(client.volumes())
    volume = next((v for v in volumes if v.folder == str(folder)), None)
    volume = volume or _relink_moved(client, volumes, folder)
    if volume is None:
        volume = client.create_volume(volume_name(folder), folder, frame_interval)
    elif not volume.task or volume.task.state not in ACTIVE_STATES:
        volume.task = client.add_folder(volume.id, None, frame_interval)
    if volume.task and volume.task.phase != Phase.PUSH:
        follow(client, volume.task.id)
    return volume


def _relink_moved(client: Client, volumes: list[Volume], folder: Path) -> Volume | None:
    """Return the volume whose images have moved to this folder, after relinking it."""
    for volume in volumes:
        if _has_moved(client, volume, folder):
            # Relinking fails if a video has only its name in common with the volume's.
            with suppress(BenthoscopeError):
                follow(client, client.relink(volume.id, folder).id)
                say(f"The folder of the volume {volume.name} has moved here")
                return client.volume(volume.id)
    return None


def _has_moved(client: Client, volume: Volume, folder: Path) -> bool:
    """Return whether the volume's first image has gone from its folder, and is in this one."""
    first = next(client.images(volume.id), None)
    if not volume.folder or first is None:
        return False
    is_frame = first.video_time_s is not None
    name = first.filename.rpartition("/")[0] if is_frame else first.filename
    # A drive's mount point may stay behind, empty.
    if Path(volume.folder, name).exists() or not (folder / name).is_file():
        return False
    return is_frame or file_hash(folder / name) == first.sha256
