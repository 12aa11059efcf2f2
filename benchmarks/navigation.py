"""Navigation: the error of a path's length, reading a long log, and checking crossings.

python benchmarks/navigation.py lengths
python benchmarks/navigation.py reading
python benchmarks/navigation.py crossings DATA/rocky DATA/burrows DATA/quadrats
"""

import resource
import sys
import time
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benthoscope.api.navigation import LogOptions
from benthoscope.arrays import Pixels
from benthoscope.ecology.overlap import features_of, likeness, reduced, register
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.navigation.columns import LogColumns, table_of
from benthoscope.navigation.crossings import Crossings
from benthoscope.navigation.distances import Waypoint
from benthoscope.navigation.joining import fixes_of
from benthoscope.navigation.logs import read_log
from benthoscope.navigation.smoothing import are_wild, smoothed
from benthoscope.synthetic.paths import NOISES, PATHS, Leg, Noise, logged

ROWS, FRAMES, SAMPLED = 1_000_000, 20_000, 12
SEEDS = range(20)


def lengths_m(path: str, noise: str, seed: int) -> tuple[float, float, float]:
    """Return the true length, the smoothed one, and the sum of the raw steps."""
    seconds, points, true_m = logged(PATHS[path], NOISES[noise], seed)
    tame = ~are_wild(seconds, points)
    along_m = smoothed(seconds[tame], points[tame]).along_m
    return true_m, along_m[-1] - along_m[0], np.linalg.norm(np.diff(points, axis=0), axis=1).sum()


def lengths() -> None:
    """Print the mean and the worst error on generated paths with the noise of real systems."""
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


def reading() -> None:
    """Print the processor time for a log of a million rows, and for a survey's candidates."""
    seconds, points, true_m = logged([Leg(ROWS - 1)], Noise(1, 0, 0.01), 0)
    times = np.datetime64("2026-01-05") + seconds.astype("timedelta64[s]")
    rows = zip(times.astype(str), points[:, 1] / 110_574, points[:, 0] / 111_319.5, strict=True)
    data = (
        b"time,lat,lon,depth\n"
        + "".join(f"{t},{y:.7f},{x:.7f},612.4\n" for t, y, x in rows).encode()
    )
    options, start = LogOptions(), time.process_time()
    log = read_log(LogColumns(table_of(data), options.reading), options.reading)
    read = time.process_time()
    length_m = fixes_of(log, options).length_m
    print(f"Read in {read - start:.0f} s, and smoothed in {time.process_time() - read:.1f} s")
    print(f"{length_m:,.0f} m of {true_m:,.0f}")
    print(f"At most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
    lines = [Waypoint(n, n // 200 / 1e5, abs(n % 400 - 200) / 2e5) for n in range(FRAMES)]
    start = time.process_time()
    found = Crossings([lines], range(FRAMES), 3).candidates
    print(f"Candidates for {len(found):,} frames in {time.process_time() - start:.1f} s")


def _sample(folder: Path) -> list[Pixels]:
    files = sorted(file for file in folder.rglob("*") if looks_like_image(file.name))
    chosen = files[:: max(1, len(files) // SAMPLED)][:SAMPLED]
    return [reduced(np.asarray(cv2.imread(str(file)))[:, :, ::-1].copy(), 960) for file in chosen]


def _seen_again(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Return the frame at another heading and height, a fifth of its height aside, with noise."""
    height, width = pixels.shape[:2]
    turning = cv2.getRotationMatrix2D(
        (width / 2, height / 2), rng.uniform(0, 360), rng.uniform(0.9, 1.2)
    )
    turning[1, 2] += height / 5
    turned = cv2.warpAffine(
        pixels, turning, (width, height), borderValue=pixels.mean(axis=(0, 1)).tolist()
    )
    return np.asarray(np.clip(turned + rng.normal(0, 3, turned.shape), 0, 255), np.uint8)


def crossings(*surveys: str) -> None:
    """Print how many turned copies are linked, and how many frames of other stretches are."""
    rng = np.random.default_rng(0)
    for survey in map(Path, surveys):
        frames = _sample(survey / "survey")
        own, others = [*map(features_of, frames)], [*map(features_of, _sample(survey / "check"))]
        again = [features_of(_seen_again(frame, rng)) for frame in frames]
        true = [
            register(*pair, any_heading=True) is not None for pair in zip(own, again, strict=True)
        ]
        false = [register(*pair, any_heading=True) is not None for pair in product(own, others)]
        print(
            f"{survey.name}: {sum(true)} of {len(true)} found, {sum(false)} of {len(false)} false"
        )
        start = time.process_time()
        scores = np.array([[likeness(each, copy) for each in own + others] for copy in again])
        first = (scores.argmax(axis=1) == np.arange(len(own))).sum()
        each_ms = 1000 * (time.process_time() - start) / scores.size
        print(
            f"  A quick look ranks {first} first of {scores.shape[1]}, in {each_ms:.1f} ms a pair"
        )


if __name__ == "__main__":
    {"lengths": lengths, "reading": reading, "crossings": crossings}[sys.argv[1]](*sys.argv[2:])
