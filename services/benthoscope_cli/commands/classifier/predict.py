"""The command `benthoscope classifier predict`."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from scipy.spatial import KDTree

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Format
from benthoscope.api.naming import Applying, Choice, Scope
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.copies.subfolders import match_in_folder
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.questions import Reading
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.models.classifier_folder import OF_POINTS
from benthoscope.models.embedders import Embedder
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.classifier.points import PointsOptions, choice_cells, predict_points
from benthoscope_cli.marked_files import read_tree
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import Workspace, workspace

Model = Annotated[Path, typer.Option(help="A folder from `classifier train`.")]
_RUNNERS_UP = ("label_2", "score_2", "label_3", "score_3")


def predict(
    folder: o.Folder,
    model: Model,
    out: o.CsvOut,
    annotations: Annotated[
        Path | None, typer.Option(help="The regions or points to name. Their labels are not read.")
    ] = None,
    level: o.Level = None,
    labels: o.Labels = None,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
    from_: o.From = None,
    answer: o.Answer = None,
) -> None:
    """Write a row for each annotation, sample point or image, whichever the classifier names."""
    reading = Reading.of(from_, answer)
    if (model / OF_POINTS).is_file():
        if annotations is None:
            raise InvalidInputError(f"{model} names sample points. Give them as --annotations")
        options = PointsOptions(
            folder, annotations, reading, out, labels, level, frame_interval, server
        )
        predict_points(options, model)
        return
    manifest, archive = outputs.read_classifier(model)
    of_images = manifest.embedder == Embedder.IMAGES
    marked = _without_labels(files.read_marks(annotations, reading)) if annotations else None
    if not of_images and not (marked and marked.marks):
        raise InvalidInputError(f"{model} names regions. Give --annotations that have some")
    if of_images and level:
        raise InvalidInputError("A classifier of whole images gets its level when it is trained")
    if labels:
        read_tree(labels)
    outputs.prepare_file(out)
    run = Run("classifier predict", out, [archive, annotations, labels, level, reading])
    # A resumed run repeats each step, but finds the regions and their embeddings stored.
    with workspace(folder, server, frame_interval, run) as space:
        client = space.client
        if labels:
            client.import_labels(files.bytes_of(labels))
        for name in manifest.labels:
            client.label(name)
        # An unknown level is refused here, before the work.
        names = {label.id: label.name for label in client.labels(level)}
        marks = (
            _import_regions(space, marked, annotations)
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
    """Keep one unlabelled mark for each annotation, numbered in the file's order."""
    marked.marks = [
        replace(marks[0], group=str(number), label="", author="", author_kind=AgentKind.IMPORTED)
        for number, marks in enumerate(marked.annotations())
    ]
    return marked


def _import_regions(
    space: Workspace, marked: MarkedImages, source: Path
) -> list[tuple[Mark, int | None]]:
    """Import the marks, and pair each with its region's id, or with None if it was left out."""
    by_image = space.locate(marked, source)
    located = [mark for marks in by_image.values() for mark in marks]
    table = io.BytesIO()
    files.write(Format.CSV, ([mark] for mark in located), Context(), table)
    space.client.import_file(space.volume_id, "regions to name", table.getvalue(), within="/")
    stored = defaultdict(list)
    for annotation in space.client.annotations(space.volume_id):
        stored[annotation.filename].append(annotation)
    found = {}
    for name, marks in by_image.items():
        if not marks:
            continue
        # Identical marks have become one annotation, so each is paired by its box.
        boxes = KDTree([annotation.geometry.checked().box for annotation in stored[name]])
        _, nearest = boxes.query([mark.geometry.box for mark in marks])
        for mark, index in zip(marks, nearest, strict=True):
            found[mark.group] = mark, stored[name][index].region_id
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
        circle = mark.filename, round(mark.x, 2), round(mark.y, 2), round(mark.r, 2)
        if found := suggestions.get(region_id or 0):
            advice = names[found.suggested.label_id], int(found.is_unknown)
            yield *circle, *_choice_cells(found.choices, names), *advice
        else:
            yield *circle, *[None] * 8
    if unnamed := sum(region_id not in suggestions for _, region_id in marks):
        say(f"{unnamed} rows have no label")


def _image_rows(
    space: Workspace, marked: MarkedImages | None, names: Mapping[int, str]
) -> Iterator[tuple[Cell, ...]]:
    wanted = set(space.images)
    if marked:
        wanted = set(match_in_folder(marked, wanted, space.facts.get).filenames.values())
    yield "filename", "score", "label", *_RUNNERS_UP, "present"
    for image in space.client.image_labels(space.volume_id):
        if image.filename in wanted:
            present = "; ".join(names[c.label_id] for c in image.choices if c.confidence > 0.5)
            yield image.filename, *_choice_cells(image.choices, names), present


def _choice_cells(choices: Sequence[Choice], names: Mapping[int, str]) -> list[Cell]:
    return choice_cells([(names[choice.label_id], choice.confidence) for choice in choices])
