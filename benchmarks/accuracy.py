"""All four stages on one survey, with each round's model scored on images that it never saw.

SURVEY holds survey/ and check/, each with images/ and truth.json (COCO).
"""

import argparse
import csv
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


def first_round(run: Run) -> dict[str, int]:
    """Return the first round's times. Training lasts from Stage II to the first image searched."""

    def times(start: str) -> list[float]:
        return [at for at, line in run.lines if line.startswith(start)]

    return {
        "training_seconds": round(times("Searching")[0] - times("Simulated stage 2")[-1]),
        "seconds": round(times("Simulated stage 4")[0]),
    }


def check_model(model: Path, check: Path, scorer: Path | None) -> dict[str, Any]:
    """Score a model on all its candidates, and on those that its default threshold keeps."""
    found, kept = (model.with_name(f"{model.name}-{kind}.csv") for kind in ("all", "default"))
    run = benthoscope(
        "detect", check / "images", "--model", model, "--min-score", 0, "--out", found
    )
    threshold = json.loads((model / "model.json").read_text())["min_score"]
    with found.open(newline="") as source, kept.open("w", newline="") as target:
        header, *rows = csv.reader(source)
        csv.writer(target).writerows(
            [header, *(row for row in rows if float(row[header.index("score")]) >= threshold)]
        )
    return cost(run) | {
        "all": score(found, check / "truth.json", scorer),
        "threshold": threshold,
        "default": score(kept, check / "truth.json", scorer),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    parser.add_argument("--scorer", type=Path, help="a script to use in place of `evaluate`")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--brief", action="store_true", help="skip Stage I's and round 1's figures")
    options = parser.parse_args()
    images, truth = (options.survey / "survey" / name for name in ("images", "truth.json"))
    out = Path(__file__).parent / "results" / f"{options.survey.name}-{options.seed}"
    seed, rounds = ("--seed", options.seed), ("--rounds", options.rounds)

    simulating = benthoscope("simulate", images, "--truth", truth, "--out", out, *rounds, *seed)
    # The first and the last round.
    models = [out / "model-1", out / "model"][options.rounds == 1 or options.brief :]
    figures = {
        "simulate": cost(simulating) | {"first_round": first_round(simulating)},
        "reviews": json.loads((out / "report.json").read_text())["reviews"],
        "annotations": score(out / "annotations.csv", truth, options.scorer),
        **{m.name: check_model(m, options.survey / "check", options.scorer) for m in models},
    }
    if not options.brief:
        proposing = benthoscope("propose", images, "--out", out / "proposals.csv", *seed)
        figures["propose"] = cost(proposing) | score(out / "proposals.csv", truth, options.scorer)
    (out / "figures.json").write_text(json.dumps(figures, indent=2))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
