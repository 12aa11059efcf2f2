"""All four stages on one survey, scored on images that were never trained on.

SURVEY holds survey/ and check/, each with images/ and truth.json (COCO).
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import COMMAND, Run, benthoscope


def score(circles: Path, truth: Path, scorer: Path | None) -> Any:
    command = (
        [sys.executable, scorer, truth, circles]
        if scorer
        else [*COMMAND, "evaluate", circles, "--truth", truth]
    )
    return json.loads(subprocess.check_output(command))


def cost(run: Run) -> dict[str, float]:
    return {"seconds": round(run.seconds), "peak_gb": round(run.peak_gb, 2)}


def training_seconds(run: Run) -> int:
    """From the end of Stage II to the first image searched, so with preparation and export."""
    reviewed = max(at for at, line in run.lines if line.startswith("Simulated stage 2"))
    return round(min(at for at, line in run.lines if line.startswith("Searching")) - reviewed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    parser.add_argument("--scorer", type=Path, help="a script to use in place of `evaluate`")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    survey, check = options.survey / "survey", options.survey / "check"
    out = Path(__file__).parent / "results" / f"{options.survey.name}-{options.seed}"
    seed, truth = ("--seed", options.seed), survey / "truth.json"

    proposing = benthoscope("propose", survey / "images", "--out", out / "proposals.csv", *seed)
    simulating = benthoscope("simulate", survey / "images", "--truth", truth, "--out", out, *seed)
    found = "--min-score", 0, "--out", out / "check.csv"
    detecting = benthoscope("detect", check / "images", "--model", out / "model", *found)
    figures = {
        "propose": cost(proposing) | score(out / "proposals.csv", truth, options.scorer),
        "reviews": json.loads((out / "report.json").read_text())["reviews"],
        "simulate": cost(simulating) | {"training_seconds": training_seconds(simulating)},
        "annotations": score(out / "annotations.csv", truth, options.scorer),
        "detect": cost(detecting) | score(out / "check.csv", check / "truth.json", options.scorer),
    }
    (out / "figures.json").write_text(json.dumps(figures, indent=2))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
