"""Commands that keep running."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated, Any

import typer

from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES, JobSettings, NewJob, TaskState
from benthoscope.images.folders import image_names
from benthoscope.settings import Settings, read_settings
from benthoscope_cli.commands import options as o
from benthoscope_cli.embedded import embedded_services
from benthoscope_cli.hosting import Service, host
from benthoscope_cli.progress import follow, say
from benthoscope_cli.workspace import Workspace, volume_name

Data = Annotated[Path | None, typer.Option(help="Where records and models are kept.")]
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Default: 8642. 0 takes a free one.")
]


def annotate(
    folder: o.Folder,
    data: Data = None,
    port: Port = None,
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
    names = image_names(folder)
    folder = folder.resolve()
    with (
        embedded_services(_settings(data, port, [folder])) as (url, token),
        Client(url, token) as client,
    ):
        volume = next((v for v in client.volumes() if v.folder == str(folder)), None)
        volume = volume or client.create_volume(volume_name(folder), folder)
        if volume.task and volume.task.state != TaskState.SUCCEEDED:
            if volume.task.state not in ACTIVE_STATES:
                client.retry(volume.task.id)
            follow(client, volume.task.id)
        elif volume.task and len(names) > volume.task.total:
            say(f"{len(names) - volume.task.total} images are newer than the volume, and not in it")
        jobs = [job for job in client.jobs(volume.id) if _is_same(job.settings, wanted)]
        job = jobs[-1] if jobs else client.create_job(NewJob(volume_id=volume.id, settings=wanted))
        Workspace(client, volume.id).report_skipped()
        if browser:
            page = f"{url}/?token={client.ticket()}#/jobs/{job.id}"
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        _keep_serving(url, token)


def serve(
    data: Data = None,
    port: Port = None,
    allow: Annotated[
        list[Path] | None,
        typer.Option(help="A folder that volumes may be read from. Default: the current one."),
    ] = None,
) -> None:
    """Start all services on this machine."""
    with embedded_services(_settings(data, port, allow or [])) as (url, token):
        _keep_serving(url, token)


def service(
    services: Annotated[list[Service], typer.Argument(help="What to run in this process.")],
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Start services alone, set up by BENTHOSCOPE_* variables."""
    host(services, read_settings(), supervised)


def _is_same(stored: JobSettings, wanted: JobSettings) -> bool:
    """The default number of steps may change between releases, and must not start another job."""
    ignored = {"training_steps"} - wanted.model_fields_set
    return stored.model_dump(exclude=ignored) == wanted.model_dump(exclude=ignored)


def _settings(data: Path | None, port: int | None, allow: list[Path]) -> Settings:
    settings = read_settings()
    roots = [root.resolve() for root in [*settings.allowed_roots, *allow] or [Path.cwd()]]
    given: dict[str, Any] = {"data_dir": data, "port": port, "allowed_roots": roots}
    return settings.model_copy(
        update={name: value for name, value in given.items() if value is not None}
    )


def _keep_serving(url: str, token: str) -> None:
    print(f"Benthoscope is running at {url}/?token={token}", flush=True)
    say("Stop it with Ctrl-C. Unfinished work goes on at the next start")
    threading.Event().wait()
