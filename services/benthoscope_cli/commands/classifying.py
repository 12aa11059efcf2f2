"""`benthoscope classifier`: naming regions or whole images, and finding animals by saliency."""

import io
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Format
from benthoscope.api.fields import MAX_INT32
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Applying, Choice, Learning, Scope
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.formats import files
from benthoscope.formats.annotations import circle_csv
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.names import match_filenames, relative_name
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import listed
from benthoscope.models import classifier_folder
from benthoscope.models.classifier_folder import ClassifierManifest, Embedder, Report
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.marked_files import read_samples, read_tree
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace, workspace

app = typer.Typer(help="Train a classifier, name with it, or locate with it.", no_args_is_help=True)

Model = Annotated[Path, typer.Option(help="A folder from `classifier train`.")]
_RUNNERS_UP = ("label_2", "score_2", "label_3", "score_3")


@app.command()
def train(
    folder: o.Folder,
    annotations: Annotated[Path, typer.Option(help="Labelled regions or images, in any format.")],
    out: Annotated[Path, typer.Option(help="The classifier's folder to write.")],
    per_class: Annotated[int | None, typer.Option(min=2, help="Random examples of each.")] = None,
    whole_images: Annotated[
        bool, typer.Option("--whole-images", help="Learn only which labels each image has.")
    ] = False,
    level: o.Level = None,
    labels: o.Labels = None,
    preset: Annotated[
        o.Preset, typer.Option(help="DINOv2, or FathomNet's ResNet-50.")
    ] = o.Preset.DEFAULT,
    seed: o.Seed = 0,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Train a classifier, and print as JSON how well it names held-out images."""
    marked = read_samples(annotations, labels)
    if not marked.label_names():
        raise InvalidInputError(f"{annotations} holds no labels to train on")
    learning = Learning(
        whole_images=whole_images or not any(mark.label for mark in marked.marks),
        level=level,
        per_class=per_class,
        paper=preset == o.Preset.PAPER,
        seed=seed,
        scope=Scope.NONE,
    )
    outputs.prepare_model(out, classifier_folder.MANIFEST)
    with workspace(folder, server, frame_interval) as space:
        client = space.client
        space.import_samples(annotations, labels)
        space.wait(task := client.train_classifier(space.volume_id, learning))
        classifier = client.classifier(client.task(task.id).classifier_id or 0)
        outputs.write_model(out, client.download_classifier(classifier.id), classifier_folder.FILES)
        names, report = classifier.manifest.labels, classifier.manifest.report
        if report is None:
            (out / "confusion.png").unlink(missing_ok=True)
            print(json.dumps(dict.fromkeys(n for n in Report.model_fields if n != "confusion")))
            say(f"Wrote the classifier to {out}")
            return
        (out / "confusion.png").write_bytes(client.confusion_picture(classifier.id))
    figures = report.model_dump(exclude={"confusion"})
    by_class = {key: dict(zip(names, figures[key], strict=True)) for key in ("examples", "recall")}
    print(json.dumps(figures | by_class, indent=2))
    say(f"Wrote the classifier and confusion.png to {out}")


@app.command()
def predict(
    folder: o.Folder,
    model: Model,
    out: o.CsvOut,
    annotations: Annotated[
        Path | None, typer.Option(help="The regions to name. Their labels are not read.")
    ] = None,
    level: o.Level = None,
    labels: o.Labels = None,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
) -> None:
    """Write a row for each annotation, or with a classifier of whole images for each image."""
    manifest, archive = outputs.read_classifier(model)
    of_images = manifest.embedder == Embedder.IMAGES
    marked = _without_labels(files.read_marks(annotations)) if annotations else None
    if not of_images and not (marked and marked.marks):
        raise InvalidInputError(f"{model} names regions. Give --annotations that have some")
    if of_images and level:
        raise InvalidInputError("A classifier of whole images gets its level when it is trained")
    if labels:
        read_tree(labels)
    outputs.prepare_file(out)
    with workspace(folder, server, frame_interval) as space:
        client = space.client
        if labels:
            client.import_labels(files.bytes_of(labels))
        for name in manifest.labels:
            client.label(name)
        # An unknown level is refused here, before the work.
        names = {label.id: label.name for label in client.labels(level)}
        marks = (
            _import_places(space, marked, annotations)
            if marked and annotations and not of_images
            else []
        )
        applying = Applying(
            classifier_id=client.upload_classifier(archive).id, scope=Scope.ANNOTATIONS
        )
        space.wait(client.apply_classifier(space.volume_id, applying))
        rows = list(
            _image_rows(space, marked, names)
            if of_images
            else _region_rows(space, marks, names, level)
        )
    outputs.write_text(out, table_lines(rows))
    say(f"Wrote {len(rows) - 1} rows to {out}")


def _without_labels(marked: MarkedImages) -> MarkedImages:
    """One mark for each annotation, numbered in the file's order."""
    marked.marks = [
        replace(marks[0], group=str(number), label="", author="", author_kind=AgentKind.IMPORTED)
        for number, marks in enumerate(marked.annotations())
    ]
    return marked


def _import_places(
    space: Workspace, marked: MarkedImages, source: Path
) -> list[tuple[Mark, int | None]]:
    """Each mark, with its region unless its image is missing or it lies outside that."""
    by_image = space.locate(marked, source)
    located = [mark for marks in by_image.values() for mark in marks]
    table = io.BytesIO()
    files.write(Format.CSV, ([mark] for mark in located), Context(), table)
    space.client.import_file(space.volume_id, "regions to name", table.getvalue())
    # An image's regions are numbered in the order in which they came.
    region_ids = defaultdict(list)
    for annotation in space.client.annotations(space.volume_id):
        region_ids[annotation.filename].append(annotation.region_id)
    found = {
        mark.group: (mark, region_id)
        for name, marks in by_image.items()
        for mark, region_id in zip(marks, region_ids[name], strict=True)
    }
    return [found.get(mark.group, (mark, None)) for mark in marked.marks]


def _region_rows(
    space: Workspace,
    marks: Sequence[tuple[Mark, int | None]],
    names: Mapping[int, str],
    level: str | None,
) -> Iterator[tuple[Cell, ...]]:
    ids = [region_id for _, region_id in marks if region_id]
    suggestions = {each.region_id: each for each in space.client.suggestions(ids, level)}
    yield "filename", "x", "y", "r", "score", "label", *_RUNNERS_UP, "suggestion", "unknown"
    for mark, region_id in marks:
        place = mark.filename, round(mark.x, 2), round(mark.y, 2), round(mark.r, 2)
        if found := suggestions.get(region_id or 0):
            advice = names[found.suggested.label_id], int(found.is_unknown)
            yield *place, *_choice_cells(found.choices, names), *advice
        else:
            yield *place, *[None] * 8
    if unnamed := len(marks) - len(suggestions):
        say(f"{unnamed} rows have no label")


def _image_rows(
    space: Workspace, marked: MarkedImages | None, names: Mapping[int, str]
) -> Iterator[tuple[Cell, ...]]:
    wanted = set(match_filenames(marked.images, space.images).values() if marked else space.images)
    yield "filename", "score", "label", *_RUNNERS_UP, "present"
    for image in space.client.image_labels(space.volume_id):
        if image.filename in wanted:
            present = "; ".join(names[c.label_id] for c in image.choices if c.confidence > 0.5)
            yield image.filename, *_choice_cells(image.choices, names), present


def _choice_cells(choices: Sequence[Choice], names: Mapping[int, str]) -> list[Cell]:
    cells: list[Cell] = [cell for c in choices[:3] for cell in (names[c.label_id], c.confidence)]
    return [*cells[1::-1], *cells[2:], *[None] * (6 - len(cells))]


@app.command()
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
    with workspace(folder, server, frame_interval) as space:
        client = space.client
        for name in manifest.labels:
            client.label(name)
        new = NewJob(
            volume_id=space.volume_id,
            start="saliency",
            model_id=client.upload_classifier(archive).id,
            label_id=client.label(label).id if label else None,
            settings=JobSettings(subset_size=MAX_INT32, embed=bool(server)),
        )
        job = space.finish(client.create_job(new))
        names = {each.id: each.name for each in client.labels()}
        boxes = [
            Mark(
                *(r.filename, r.x, r.y, r.r, r.score, names[r.predicted_label_id or 0]),
                shape=Shape.RECTANGLE,
                outline=tuple(r.outline or ()),
                author="Grad-CAM++",
                author_kind=AgentKind.MODEL,
                group=str(r.id),
            )
            for r in client.regions(job.id, ReviewStage.PROPOSALS)
        ]
        for name, image in space.images.items() if maps else ():
            with suppress(NotFoundError):  # a skipped image has none
                picture, path = (
                    client.novelty_map(job.id, image.id),
                    Path(maps or "", f"{relative_name(name)}.jpg"),
                )
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(picture)
    outputs.write_text(out, circle_csv.write(([box] for box in boxes), Context()))
    say(f"Wrote {len(boxes)} proposals to {out}")


def _require_saliency(manifest: ClassifierManifest, model: Path, label: str | None) -> None:
    if manifest.embedder != Embedder.IMAGES:
        raise InvalidInputError(f"{model} names regions. Train one with --whole-images")
    if label and folded(label) not in map(folded, manifest.labels):
        raise InvalidInputError(
            f"{model} does not know {label}. It knows {listed(manifest.labels)}"
        )
