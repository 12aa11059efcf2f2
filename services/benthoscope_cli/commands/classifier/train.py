"""The command `benthoscope classifier train`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.naming import Learning, Scope
from benthoscope.errors import InvalidInputError
from benthoscope.formats.files import read_marks
from benthoscope.formats.questions import Reading
from benthoscope.models import classifier_folder
from benthoscope.models.classifier_folder import Report
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.commands.classifier.points import PointsOptions, train_on_points
from benthoscope_cli.marked_files import read_samples
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import workspace

_CONFUSION = "confusion.png"


def train(
    folder: o.Folder,
    annotations: Annotated[Path, typer.Option(help="Labelled regions, images or sample points.")],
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
    from_: o.From = None,
    answer: o.Answer = None,
) -> None:
    """Train a classifier, and print as JSON how well it names held-out images."""
    reading = Reading.of(from_, answer)
    if _is_point_count(annotations, reading):
        if whole_images or preset != o.Preset.DEFAULT:
            raise InvalidInputError("--whole-images and --preset do not apply to sample points")
        options = PointsOptions(
            folder, annotations, reading, out, labels, level, frame_interval, server
        )
        trained = train_on_points(options, per_class, seed)
        _print_figures(trained.report, trained.labels)
        say(f"Wrote the classifier to {out}")
        return
    marked = read_samples(annotations, labels, reading)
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
    outputs.prepare_model(out, [*classifier_folder.FILES, _CONFUSION])
    run = Run("classifier train", out, [learning, annotations, labels, reading])
    # A resumed run repeats each step, but finds the annotations and their embeddings stored.
    with workspace(folder, server, frame_interval, run) as space:
        client = space.client
        space.import_samples(annotations, labels, reading)
        task = client.train_classifier(space.volume_id, learning)
        space.wait(task)
        classifier = client.classifier(client.task(task.id).classifier_id or 0)
        outputs.write_model(out, client.download_classifier(classifier.id), classifier_folder.FILES)
        report = classifier.manifest.report
        if report:
            (out / _CONFUSION).write_bytes(client.confusion_picture(classifier.id))
        else:
            (out / _CONFUSION).unlink(missing_ok=True)
    _print_figures(report, classifier.manifest.labels)
    written = f"the classifier and {_CONFUSION}" if report else "the classifier"
    say(f"Wrote {written} to {out}")


def _is_point_count(annotations: Path, reading: Reading) -> bool:
    marked = read_marks(annotations, reading, with_sample_points=True)
    return bool(marked.sample_points) and not marked.marks


def _print_figures(report: Report | None, labels: Sequence[str]) -> None:
    if report is None:
        print(json.dumps({name: None for name in Report.model_fields if name != "confusion"}))
        return
    figures = report.model_dump(exclude={"confusion"})
    for key in ("examples", "recall"):
        figures[key] = dict(zip(labels, figures[key], strict=True))
    print(json.dumps(figures, indent=2))
