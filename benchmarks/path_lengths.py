"""The error of a path's length, on generated paths with the noise of real positioning.

python benchmarks/path_lengths.py
"""

import numpy as np

from benthoscope.navigation.smoothing import are_wild, smoothed
from benthoscope.synthetic.paths import NOISES, PATHS, logged

SEEDS = range(20)


def lengths_m(path: str, noise: str, seed: int) -> tuple[float, float, float]:
    """Return the true length, the smoothed one, and the sum of the raw steps."""
    seconds, points, true_m = logged(PATHS[path], NOISES[noise], seed)
    tame = ~are_wild(seconds, points)
    along_m = smoothed(seconds[tame], points[tame]).along_m
    return true_m, along_m[-1] - along_m[0], np.linalg.norm(np.diff(points, axis=0), axis=1).sum()


def main() -> None:
    print("| Path |", " | ".join(NOISES), "|\n" + "|---" * (len(NOISES) + 1) + "|")
    for path in PATHS:
        cells = []
        for noise in NOISES:
            true_m, found_m, raw_m = np.array([lengths_m(path, noise, s) for s in SEEDS]).T
            if true_m[0]:
                errors = found_m / true_m - 1
                worst, raw = errors[abs(errors).argmax()], np.mean(raw_m / true_m)
                cells.append(f"{errors.mean():+.1%} ({worst:+.1%}), raw {raw:.1f} times")
            else:
                cells.append(
                    f"{found_m.mean():.1f} m ({found_m.max():.1f}), raw {raw_m.mean():,.0f} m"
                )
        print(f"| {path} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
