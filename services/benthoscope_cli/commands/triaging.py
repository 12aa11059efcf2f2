"""`benthoscope triage`: fusing several agents' answers, and simulating who is asked what.

SciPy is slow to import, which the other commands should not pay for. So each imports what it needs.
"""

import json
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benthoscope.api.fields import MAX_INT32
from benthoscope.api.triage import Ensemble, Policy
from benthoscope.formats.tables import Cell, table_lines
from benthoscope.labels.taxonomy import listed
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.progress import say

app = typer.Typer(help="Fuse several agents' answers, or simulate a triage.", no_args_is_help=True)


@app.command()
def fuse(
    answers: Annotated[Path, typer.Argument(metavar="ANSWERS.csv", help="item,worker,label")],
    out: o.CsvOut,
    gold: Annotated[Path | None, typer.Option(help="item,label: known, or ruled on.")] = None,
    workers: Annotated[Path | None, typer.Option(help="A CSV to write on each worker.")] = None,
) -> None:
    """Give each item one label and a confidence, by how reliable each worker turns out to be."""
    from benthoscope.formats.votes import read_votes
    from benthoscope.triage import fusion

    votes = read_votes(answers, gold)
    for path in filter(None, (out, workers)):
        outputs.prepare_file(path)
    given, names = votes.answers(), votes.labels.names
    fused = fusion.fuse(given)
    is_told = np.isin(np.arange(given.item_count), given.items) | (given.known >= 0)
    rows: list[tuple[Cell, ...]] = [
        (item, names[label], round(confidence, 4)) if told else (item, None, None)
        for item, label, confidence, told in zip(
            votes.items.names,
            fused.labels.tolist(),
            fused.confidence.tolist(),
            is_told,
            strict=True,
        )
    ]
    outputs.write_text(out, table_lines([("item", "label", "confidence"), *rows]))
    if workers:
        counts, rates = np.bincount(given.agents), np.dstack([fused.sensitivity, fused.specificity])
        rows = [
            (worker, int(count), name, *pair)
            for worker, count, own in zip(
                votes.workers.names, counts, rates.round(4).tolist(), strict=True
            )
            for name, pair in zip(names, own, strict=True)
        ]
        header = "worker", "answers", "label", "sensitivity", "specificity"
        outputs.write_text(workers, table_lines([header, *rows]))
    if alike := [votes.workers.names[worker] for worker in np.flatnonzero(fused.is_alike)]:
        say(f"These workers answer so alike that they share their votes: {listed(alike)}")
    for note in [*votes.notes, f"Wrote {given.item_count} items to {out}"]:
        say(note)


@app.command()
def simulate(
    ensemble: Annotated[list[Ensemble] | None, typer.Option(help="Default: mixed.")] = None,
    policy: Annotated[list[Policy] | None, typer.Option(help="Default: each.")] = None,
    trials: Annotated[int, typer.Option(min=2, max=1000, help="For each condition.")] = 30,
    seed: Annotated[
        int, typer.Option(min=0, max=MAX_INT32, help="For everything that is random.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    plot: Annotated[Path | None, typer.Option(help="A PNG file for the box plots.")] = None,
) -> None:
    """Run policies with simulated agents on a virtual clock. Both options may be repeated."""
    from benthoscope.triage.simulation import trial
    from benthoscope_cli import triage_report

    if plot:
        outputs.prepare_file(plot)
    results = {}
    for condition in dict.fromkeys(product(ensemble or [Ensemble.MIXED], policy or Policy)):
        say(f"Simulating {' with '.join(condition[::-1])} agents")
        results[condition] = np.array([trial(*condition, seed, number) for number in range(trials)])
    summary = triage_report.summary(results)
    print(json.dumps(summary, indent=2) if as_json else triage_report.table(results))
    if plot:
        triage_report.plot(results).savefig(plot, format="png")
