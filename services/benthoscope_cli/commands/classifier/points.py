"""What `classifier train` and `classifier predict` do with a file of sample points."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.cover import classifier_file
from benthoscope.cover.classifier import fit, notes_on_examples
from benthoscope.cover.classifier_file import PointClassifierFile
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark, MarkedImages
from benthoscope.formats.questions import Reading
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.labels.lineages import TreeLabel
from benthoscope.labels.taxonomy import Taxonomy, listed
from benthoscope.models.classifier_folder import MAX_CLASSES, OF_POINTS, Report
from benthoscope.wording import counted
from benthoscope_cli import outputs
from benthoscope_cli.marked_files import read_sample_points, read_tree, say_notes
from benthoscope_cli.point_embeddings import embed_points, embedded_by_image
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import workspace
from benthoscope_training.classifier.validation import report_of, splits_by_group

_MOST_EXAMPLES = 20_000
# Images with neighbouring names may overlap, so they are held out in this many runs.
_RUNS_OF_IMAGES = 10
_UNTESTED = "All points lie on one image, so the classifier could not be tested on another"
_COLUMNS = "filename", "x", "y", "score", "label", "label_2", "score_2", "label_3", "score_3"


@dataclass(frozen=True)
class PointsOptions:
    """The options that both commands have."""

    folder: Path
    annotations: Path
    reading: Reading
    out: Path
    labels: Path | None
    level: str | None
    frame_interval_s: float | None
    server: str | None

    def read(self) -> MarkedImages:
        marked = read_sample_points(self.annotations, self.folder, self.reading)
        say_notes(marked, self.annotations)
        return marked


def train_on_points(
    options: PointsOptions, per_class: int | None, seed: int
) -> PointClassifierFile:
    """Learn from the points that people have labelled, and write the classifier's folder."""
    marked, rng = options.read(), np.random.default_rng(seed)
    labelled = [p for p in marked.sample_points if p.label and not p.is_a_prediction]
    names = _names_at_level({point.label for point in labelled}, marked.labels, options)
    points = _thinned([p.but(label=names[p.label]) for p in labelled], per_class, rng)
    _require_labels(points, options.annotations)
    outputs.prepare_model(options.out, [OF_POINTS])
    run = Run("classifier train", options.out, [options.annotations, options.reading])
    with workspace(options.folder, options.server, options.frame_interval_s, run) as space:
        embeddings, is_read = embed_points(space, points)
        points = [points[index] for index in np.flatnonzero(is_read)]
        _require_labels(points, options.annotations)
        trained = _train(points, embeddings[is_read], options.level, rng)
        outputs.write_text(options.out / OF_POINTS, [trained.model_dump_json()])
    for note in trained.notes:
        say(note)
    return trained


def predict_points(options: PointsOptions, model: Path) -> None:
    """Write a row for each point, in the file's order."""
    trained = classifier_file.parse((model / OF_POINTS).read_bytes())
    marked, classifier = options.read(), trained.classifier
    points, at_level = marked.sample_points, _names_at_level(trained.labels, marked.labels, options)
    names = sorted(set(at_level.values()))
    is_under = np.array([[at_level[label] == name for name in names] for label in trained.labels])
    outputs.prepare_file(options.out)
    run = Run("classifier predict", options.out, [options.annotations, options.reading])
    with workspace(options.folder, options.server, options.frame_interval_s, run) as space:
        choices: dict[int, list[Cell]] = {}
        for indices, embeddings in embedded_by_image(space, points):
            probabilities = classifier.probabilities(embeddings) @ is_under
            choices.update(zip(indices, (_best(own, names) for own in probabilities), strict=True))
        rows = (
            (point.filename, round(point.x, 2), round(point.y, 2), *choices.get(index, [None] * 6))
            for index, point in enumerate(points)
        )
        outputs.write_text(options.out, table_lines([_COLUMNS, *rows]))
    if unnamed := len(points) - len(choices):
        say(f"There is no label for {counted(unnamed, 'point')}, whose images could not be read")
    say(f"Wrote {len(points)} rows to {options.out}")


def _names_at_level(
    names: Collection[str], own_tree: Mapping[str, TreeLabel], options: PointsOptions
) -> dict[str, str]:
    """Return each label's name at the level, by the tree in `--labels` or else the file's own."""
    if not (options.labels or options.level):
        return {name: name for name in names}
    loose = {name: TreeLabel((name,)) for name in sorted(names)}
    tree = read_tree(options.labels) if options.labels else {**loose, **own_tree}
    taxonomy = Taxonomy.of_tree(tree)
    if unknown := sorted(name for name in names if not taxonomy.find(name)):
        raise InvalidInputError(f"The label tree does not have these labels: {listed(unknown)}")
    at_level = taxonomy.names_at(options.level)
    return {name: at_level[taxonomy.find(name) or 0] for name in names}


def _thinned(points: Sequence[Mark], per_class: int | None, rng: np.random.Generator) -> list[Mark]:
    """Return random points within the limits, in their order."""
    counts: Counter[str] = Counter()
    kept = []
    for index in rng.permutation(len(points)).tolist():
        counts[points[index].label] += 1
        if per_class is None or counts[points[index].label] <= per_class:
            kept.append(index)
    if len(kept) > _MOST_EXAMPLES:
        say(f"Learning from {_MOST_EXAMPLES:,} random points of {len(kept):,}")
    return [points[index] for index in sorted(kept[:_MOST_EXAMPLES])]


def _require_labels(points: Sequence[Mark], source: Path) -> None:
    count = len({point.label for point in points})
    if not 2 <= count <= MAX_CLASSES:
        raise InvalidInputError(
            f"A classifier needs from 2 to {MAX_CLASSES} different labels that people gave, "
            f"and the points of {source} on readable images have {count:,}"
        )


def _train(
    points: Sequence[Mark], embeddings: Floats, level: str | None, rng: np.random.Generator
) -> PointClassifierFile:
    names, classes = np.unique([point.label for point in points], return_inverse=True)
    classifier = fit(embeddings, classes, len(names))
    report = _held_out_report([point.filename for point in points], embeddings, classes, rng)
    notes = notes_on_examples(Counter(point.label for point in points))
    return PointClassifierFile(
        labels=names.tolist(),
        level=level,
        report=report,
        notes=notes if report else [*notes, _UNTESTED],
        biases=classifier.biases.tolist(),
        weights=classifier.weights.T.tolist(),
    )


def _held_out_report(
    filenames: Sequence[str], embeddings: Floats, classes: Ints, rng: np.random.Generator
) -> Report | None:
    images, image_of = np.unique(filenames, return_inverse=True)
    truth = np.eye(classes.max() + 1, dtype=bool)[classes]
    splits = splits_by_group([*map(str, image_of * _RUNS_OF_IMAGES // len(images))], truth, rng)
    if len(splits) < 2:
        return None
    probabilities = np.zeros(truth.shape)
    for is_learnt, is_held_out in splits:
        classifier = fit(embeddings[is_learnt], classes[is_learnt], truth.shape[1])
        probabilities[is_held_out] = classifier.probabilities(embeddings[is_held_out])
    return report_of(probabilities, truth)


def _best(probabilities: Floats, names: Sequence[str]) -> list[Cell]:
    order = np.argsort(-probabilities, kind="stable")[:3]
    return choice_cells([(names[index], round(float(probabilities[index]), 3)) for index in order])


def choice_cells(choices: Sequence[tuple[str, float]]) -> list[Cell]:
    """Return the cells for score, label, label_2, score_2, label_3 and score_3."""
    cells: list[Cell] = []
    for rank, (name, score) in enumerate(choices[:3]):
        cells += [score, name] if rank == 0 else [name, score]
    return cells + [None] * (6 - len(cells))
