"""Draws the precision-recall curves on `check` from what accuracy.py has left in results/."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benthoscope.evaluation.metrics import PAPER_PRECISION
from benthoscope.formats.files import read_marks
from benthoscope.geometry.circles import as_array, match_greedily

PAPER_RECALL = 0.841


def curve(circles: Path, truth: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the score, recall and precision at each circle, best first, matched one to one."""
    objects, judged = read_marks(truth).by_image(), []
    for filename, marks in read_marks(circles).by_image().items():
        ranked = sorted(marks, key=lambda mark: -mark.score)
        hits = match_greedily(as_array(ranked), as_array(objects[filename])) >= 0
        judged += zip((mark.score for mark in ranked), hits, strict=True)
    scores, hits = np.array(sorted(judged, key=lambda pair: -pair[0])).T
    found = np.cumsum(hits)
    return scores, found / sum(map(len, objects.values())), found / np.arange(1, len(hits) + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", type=Path, nargs="+", metavar="SURVEY")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    figure = Figure(figsize=(4.5 * len(options.surveys), 3.8), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(options.surveys), squeeze=False)[0]
    for survey, axes in zip(options.surveys, panels, strict=True):
        runs = sorted((Path(__file__).parent / "results").glob(f"{survey.name}-*"))
        models = [(runs[0] / "model-1", "first round")]
        models += [
            (run / "model", f"last round, seed {run.name.rpartition('-')[2]}") for run in runs
        ]
        for model, label in models:
            circles = model.with_name(f"{model.name}-all.csv")
            scores, recall, precision = curve(circles, survey / "check/truth.json")
            kept = (scores >= json.loads((model / "model.json").read_text())["min_score"]).sum()
            axes.plot(recall, precision, "o-", markevery=[kept - 1], label=label, linewidth=1.2)
        axes.plot(PAPER_RECALL, PAPER_PRECISION, "k+", markersize=10, label="MAIA, on other data")
        axes.set(
            title=survey.name, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02)
        )
        axes.legend(loc="lower left")
    figure.savefig(options.out)


if __name__ == "__main__":
    main()
