"""The command `benthoscope classifier locate`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import MAX_INT32
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.formats.annotations import circle_csv
from benthoscope.formats.marks import Context, Mark
from benthoscope.formats.names import relative_name
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import listed
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.embedders import Embedder
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.classifier.predict import Model
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import Workspace, workspace


def locate(
    folder: o.Folder,
    model: Model,
    out: o.CsvOut,
    label: Annotated[str | None, typer.Option(help="Default: each image's dominant one.")] = None,
    maps: Annotated[Path | None, typer.Option(help="A folder for the saliency maps.")] = None,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Propose boxes by Grad-CAM++, with a classifier of whole images. A track gives one box."""
    manifest, archive = outputs.read_classifier(model)
    _require_saliency(manifest, model, label)
    outputs.prepare_file(out)
    if maps:
        outputs.prepare_folder(maps)
    settings = JobSettings(subset_size=MAX_INT32, embed=bool(server))
    run = Run("classifier locate", out, [settings, archive, label])
    with workspace(folder, server, frame_interval, run) as space:
        client = space.client
        job = space.earlier_job()
        if job is None:
            for name in manifest.labels:
                client.label(name)
            new = NewJob(
                volume_id=space.volume_id,
                start="saliency",
                model_id=client.upload_classifier(archive).id,
                label_id=client.label(label).id if label else None,
                settings=settings,
            )
            job = client.create_job(new)
        space.finish(job)
        names = {each.id: each.name for each in client.labels()}
        boxes = [
            Mark.at(
                r.filename,
                r.geometry.checked(),
                circle=r,
                score=r.score,
                label=names[r.predicted_label_id or 0],
                author="Grad-CAM++",
                author_kind=AgentKind.MODEL,
                group=str(r.id),
            )
            for r in client.regions(job.id, ReviewStage.PROPOSALS)
        ]
        if maps:
            _save_maps(space, job.id, maps)
        outputs.write_text(out, circle_csv.write(([box] for box in boxes), Context()))
    say(f"Wrote {len(boxes)} proposals to {out}")


def _save_maps(space: Workspace, job_id: int, folder: Path) -> None:
    for name, image in space.images.items():
        with suppress(NotFoundError):  # A skipped image has no map.
            picture = space.client.novelty_map(job_id, image.id)
            path = folder / f"{relative_name(name)}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(picture)


def _require_saliency(manifest: ClassifierManifest, model: Path, label: str | None) -> None:
    if manifest.embedder != Embedder.IMAGES:
        raise InvalidInputError(f"{model} names regions. Train one with --whole-images")
    if label and folded(label) not in map(folded, manifest.labels):
        raise InvalidInputError(
            f"{model} does not know {label}. It knows {listed(manifest.labels)}"
        )
