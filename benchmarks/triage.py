"""How well `triage fuse` labels real crowds' answers, and how fast triage is at a large size.

benchmarks/triage.py DATA/votes
"""

import argparse
import csv
import statistics
import tempfile
import timeit
from pathlib import Path

import numpy as np
from measure import benthoscope

from benthoscope.triage import rounds, worth
from benthoscope.triage.board import UNASKED, Board

ITEMS, AGENTS = 100_000, 20


def labels_in(path: Path) -> dict[str, str]:
    with path.open(encoding="utf-8") as file:
        return {row["item"]: row["label"] for row in csv.DictReader(file)}


def accuracy(crowd: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        benthoscope(
            "triage", "fuse", crowd / "answers.csv", "--out", out := Path(folder, "fused.csv")
        )
        fused, truth = labels_in(out), labels_in(crowd / "truth.csv")
    return statistics.mean(fused[item] == label for item, label in truth.items())


def speed(answered: float) -> str:
    """With that share of all pairs answered. The first five agents are models, and the fastest."""
    rng = np.random.default_rng(0)
    board, truth = Board(ITEMS, 2, np.arange(AGENTS) < 5), rng.integers(2, size=ITEMS)
    is_right = rng.random(board.cells.shape) < np.linspace(0.7, 0.95, AGENTS)[:, None]
    labels = np.where(is_right, truth, 1 - truth)
    board.cells[:] = np.where(rng.random(labels.shape) < answered, labels, UNASKED)
    for agent, seconds in enumerate(np.geomspace(0.01, 2, AGENTS)):
        for item in range(5):
            board.record(agent, item, labels[agent, item], seconds)
    estimate_s = max(timeit.repeat(board.estimate, number=1, repeat=3))
    handing = (
        timeit.timeit(lambda a=a: worth.next_items(board, a, 50), number=1) for a in range(AGENTS)
    )
    asking = rounds.gap(board, 4)
    next(asking)
    return (
        f"re-estimate {estimate_s:.2f} s, handing out 50 items {1000 * max(handing):.0f} ms, "
        f"a round of gap-4 {timeit.timeit(lambda: next(asking, None), number=1):.1f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes", type=Path)
    for crowd in sorted(parser.parse_args().votes.iterdir()):
        print(f"{crowd.name}: {accuracy(crowd):.3f}")
    for share in (0.02, 0.2, 0.95):
        print(f"{share:.0%} of the pairs answered: {speed(share)}")
