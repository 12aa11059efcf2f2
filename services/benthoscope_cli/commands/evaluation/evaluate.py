"""The command `benthoscope evaluate`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from benthoscope.errors import InvalidInputError
from benthoscope.evaluation import metrics
from benthoscope.formats.files import explains_results, is_result_list
from benthoscope.formats.names import match_filenames
from benthoscope.formats.questions import Reading
from benthoscope_cli import options as o
from benthoscope_cli.marked_files import at_level, read_in_pixels, say_notes
from benthoscope_cli.progress import say


def evaluate(
    circles: Annotated[Path, typer.Argument(metavar="CSV", help="Scored circles.")],
    truth: o.Truth,
    images: o.Images = None,
    level: o.Level = None,
    labels: o.Labels = None,
    from_: o.From = None,
    answer: o.Answer = None,
    dataset: o.Dataset = None,
    truth_from: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="As --from, for the truth.")
    ] = None,
    truth_answer: Annotated[
        list[str] | None,
        typer.Option(metavar="QUESTION=CHOICE", help="As --answer, for the truth."),
    ] = None,
) -> None:
    """Print recall, precision, F2, average precision and how right the labels are, as JSON."""
    if not dataset and is_result_list(circles) and explains_results(truth):
        dataset = truth
    scored = read_in_pixels(circles, images, Reading.of(from_, answer), dataset, any_size=True)
    true = read_in_pixels(truth, images, Reading.of(truth_from, truth_answer, "--truth-"))
    scored.labels = true.labels | scored.labels
    for marked in (scored, true):
        at_level(marked, labels, level)
    say_notes(scored, circles)
    say_notes(true, truth)
    found, objects = [marks[0] for marks in scored.annotations()], true.by_image()
    filenames = match_filenames({mark.filename for mark in found}, objects)
    listed = [replace(m, filename=filenames[m.filename]) for m in found if m.filename in filenames]
    if found and not listed:
        raise InvalidInputError(f"{circles} and {truth} have no image in common")
    if len(listed) < len(found):
        say(f"Left out {len(found) - len(listed)} circles on images that {truth} does not list")
    print(json.dumps(rounded(asdict(metrics.evaluate(listed, objects))), indent=2))


def rounded(figures: dict[str, Any]) -> dict[str, Any]:
    """Round every number in nested figures to three decimals."""
    result = dict(figures)
    for name, value in figures.items():
        if isinstance(value, dict):
            result[name] = rounded(value)
        elif isinstance(value, list):
            result[name] = [*map(rounded, value)]
        elif value:
            result[name] = round(value, 3)
    return result
