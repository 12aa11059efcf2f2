"""The command `benthoscope detect`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Content, Format
from benthoscope.api.jobs import Job, JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.annotations import circle_csv
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.formats.registry import WRITERS
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import Workspace, file_label, workspace


def detect(
    folder: o.Folder,
    model: Annotated[Path, typer.Option(help="A model folder, from `train` or `simulate`.")],
    out: o.FormatOut,
    to: o.To = Format.CSV,
    min_score: o.MinScore = None,
    frame_interval: o.FrameInterval = None,
    tracks: Annotated[
        bool | None,
        typer.Option(help="Give each row its animal's track. Default: if the folder has a video."),
    ] = None,
    server: o.Server = None,
) -> None:
    """Stage III: search every image with a detector."""
    # Embeddings serve only review, which can follow only on a server.
    settings = JobSettings(min_score=min_score, embed=bool(server))
    archive = outputs.read_model(model)
    if WRITERS[to].content != Content.ANNOTATIONS:
        raise InvalidInputError(f"The format {to} holds no places of animals")
    outputs.prepare_format(out, to)
    run = Run("detect", out, [settings, archive, tracks])
    with workspace(folder, server, frame_interval, run) as space:
        has_video = any(image.video_time_s is not None for image in space.images.values())
        settings.link_tracks = has_video if tracks is None else tracks
        job = space.earlier_job()
        if job is None:
            model_id = space.client.upload_model(archive).id
            job = space.client.create_job(
                NewJob(
                    volume_id=space.volume_id, start="model", model_id=model_id, settings=settings
                )
            )
        job = space.finish(job)
        found, written = _found(space, job, file_label(model)), io.BytesIO()
        if to == Format.CSV:
            outputs.write_text(out, circle_csv.write_circles(found.marks))
        else:
            files.write(to, found.annotations(), found, written)
            outputs.write_format(out, to, written)
    for note in found.notes:
        say(note)
    animals = len({mark.track for mark in found.marks} - {""})
    in_tracks = f" in {counted(animals, 'track')}" if animals else ""
    say(f"Wrote {len(found.marks)} candidates{in_tracks} to {out}")


def _found(space: Workspace, job: Job, model_name: str) -> MarkedImages:
    """Return the candidates with the model as their author, on images that nobody has reviewed."""
    found = MarkedImages()
    for name, image in space.images.items():
        size = image.width, image.height
        found.images[name] = ImageFacts(size, orientation=image.orientation, is_reviewed=False)
    labels: dict[int | None, str] = {label.id: label.name for label in space.client.labels()}
    # Tracks are numbered from 1, the surest first. A lone sighting is a track too.
    numbers: dict[str | int, int] = {}
    for region in space.client.regions(job.id, ReviewStage.CANDIDATES):
        number = numbers.setdefault(region.track or region.id, len(numbers) + 1)
        mark = Mark.at(
            region.filename,
            region.geometry.checked(),
            circle=region,
            score=region.score,
            label=labels.get(region.predicted_label_id, ""),
            track=str(number) if job.settings.link_tracks else "",
            author=model_name,
            author_kind=AgentKind.MODEL,
        )
        found.add(mark)
    return found
