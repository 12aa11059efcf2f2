"""The command `benthoscope cover simulate`."""

import json
from collections.abc import Sequence
from itertools import compress, islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benthoscope.api.fields import MAX_INT32
from benthoscope.arrays import Ints
from benthoscope.cover import simulation
from benthoscope.cover.codes import is_artefact_code
from benthoscope.cover.estimation import LEAST_SAMPLE, LEFT_OUT
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark
from benthoscope.formats.questions import Reading
from benthoscope.labels.lineages import folded
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli.marked_files import read_sample_points, say_notes
from benthoscope_cli.point_embeddings import embed_points
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import workspace


class _Truth(NamedTuple):
    images: Ints
    classes: Ints
    columns: Ints
    names: list[str]  # of the columns


def simulate(
    folder: o.Folder,
    truth: Annotated[Path, typer.Option(help="Sample points with people's labels.")],
    labelled: Annotated[
        int, typer.Option(min=LEAST_SAMPLE, help="How many points a person labels in each trial.")
    ] = 400,
    trials: Annotated[int, typer.Option(min=1, max=10_000, help="Each draws a new sample.")] = 200,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="An artefact, besides codes such as tape. Repeatable."),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=MAX_INT32, help="For everything that is random.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    from_: o.From = None,
    answer: o.Answer = None,
    server: o.Server = None,
) -> None:
    """Estimate cover from samples of fully labelled points, and judge the intervals."""
    marked = read_sample_points(truth, folder, Reading.of(from_, answer))
    say_notes(marked, truth)
    points = [each for each in marked.sample_points if each.label and not each.is_a_prediction]
    if others := len(marked.sample_points) - len(points):
        say(f"Left out {counted(others, 'point')} without a person's label")
    # A mistake is reported before the images are read, which takes a while.
    _truth_of(points, labelled, leave_out or ())
    with workspace(folder, server) as space:
        embeddings, is_read = embed_points(space, points)
    known = _truth_of([*compress(points, is_read)], labelled, leave_out or ())

    say(f"Simulating {counted(trials, 'trial')}")
    arrays = known.images, known.classes, known.columns
    done = islice(simulation.trials(*arrays, embeddings[is_read], labelled, seed), trials)
    # On a busy machine, threads that wait for each other make small fits many times slower.
    with threadpool_limits(1, user_api="blas"):
        outcome = simulation.judge(done, simulation.true_shares(*arrays))
    summary = {"points": len(known.images), "labelled": labelled, "trials": trials}
    summary |= _summary(outcome, known.names)
    print(json.dumps(summary, indent=2) if as_json else _table(summary))


def _truth_of(points: Sequence[Mark], labelled: int, leave_out: Sequence[str]) -> _Truth:
    if labelled >= len(points):
        raise InvalidInputError(
            f"--labelled must be less than the number of labelled points, which is {len(points):,}"
        )
    keys, firsts, classes = np.unique(
        [folded(point.label) for point in points], return_index=True, return_inverse=True
    )
    if unknown := [name for name in leave_out if folded(name) not in keys]:
        raise InvalidInputError(f"No point has these labels of --leave-out: {listed(unknown)}")
    left_out = set(map(folded, leave_out))
    is_shown = np.array([not (key in left_out or is_artefact_code(key)) for key in keys.tolist()])
    if is_shown.sum() < 2:
        raise InvalidInputError("The points need at least two labels that are not artefacts")
    return _Truth(
        images=np.unique([point.filename for point in points], return_inverse=True)[1],
        classes=classes,
        columns=np.where(is_shown, is_shown.cumsum() - 1, LEFT_OUT),
        names=[points[first].label for first in firsts[is_shown]],
    )


def _summary(outcome: simulation.Outcome, names: Sequence[str]) -> dict[str, Any]:
    ratios, is_common = outcome.widths / outcome.widths_alone, outcome.is_common
    of_labels = {
        "cover": outcome.true_shares,
        "mean_estimate": outcome.mean_shares,
        "coverage": outcome.coverages,
        "width": outcome.widths,
        "width_alone": outcome.widths_alone,
        "width_ratio": ratios,
    }
    return {
        "accuracy": outcome.accuracy,
        "coverage": float(outcome.coverages[is_common].mean()) if is_common.any() else None,
        "width_ratio": float(ratios[is_common].mean()) if is_common.any() else None,
        "labels": {
            names[at]: {key: float(values[at]) for key, values in of_labels.items()}
            for at in np.argsort(-outcome.true_shares)
        },
    }


def _table(summary: dict[str, Any]) -> str:
    width = max(map(len, ["Label", *summary["labels"]]))
    lines = [f"{'Label':{width}}   Cover  Estimate  Interval holds  Its width  Without machine"]
    lines += [
        f"{name:{width}}  {own['cover']:6.1%}  {own['mean_estimate']:8.1%}  "
        f"{own['coverage']:14.1%}  {own['width']:9.1%}  {own['width_alone']:15.1%}"
        for name, own in summary["labels"].items()
    ]
    lines.append(f"The machine named {summary['accuracy']:.1%} of the other points rightly.")
    if summary["coverage"] is not None:
        lines.append(
            f"For labels with at least {simulation.COMMON:.0%} cover, {summary['coverage']:.1%} of "
            f"the intervals held, at {summary['width_ratio']:.2f} of the width without the machine."
        )
    return "\n".join(lines)
