"""The parts that frames own: their area on films, their time on a long path, and audits of them.

A SURVEY holds images/, whose names are in the order of the path, and truth.json (COCO).
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely

from benthoscope.arrays import Floats, Pixels
from benthoscope.ecology import estimation
from benthoscope.ecology.census import Layout, Placed
from benthoscope.ecology.overlap import MotionFinder, features_of
from benthoscope.ecology.parts import Part, Shot, carry_shape, holds, outline_of, owned_parts
from benthoscope.formats.files import read_marks
from benthoscope.images.decoding import decode
from benthoscope.synthetic.films import HALTING, Film, Flight, Leg, generated_strip

AUDITS, AUDIT_SIZE = 2000, 30
COURSES = {"halts and short reversals": HALTING, "out and back": (Leg(16, 1), Leg(16, -1))}


def measured_parts(pictures: Iterable[Pixels]) -> list[Part]:
    finder, shots = MotionFinder(), []
    for key, pixels in enumerate(pictures, start=1):
        size = pixels.shape[1], pixels.shape[0]
        motions = finder.motions_to(key, features_of(pixels))
        links = [(earlier, found.in_pixels(size, size)) for earlier, found in motions.items()]
        shots.append(Shot(key, size, shapely.box(0, 0, *size), links=links))
    return [*owned_parts(shots)]


def layout_of(parts: Sequence[Part]) -> Layout:
    frames, nearby = {}, {}
    for key, (shape, _, pose, around, _) in enumerate(parts, start=1):
        frames[key] = Placed(outline_of(shape), pose.station_id, pose.to_station)
        nearby[key] = [(each.station_id, each.from_station) for each in around or ()]
    return Layout(frames, nearby)


def report_films(seeds: int) -> None:
    """Take a frame each second and the last one, and weigh each part by its true scale."""
    for name, legs in COURSES.items():
        for seed in range(seeds):
            film = Film(
                generated_strip(3200, 600, 60, seed), Flight(legs=legs, longest_s=32, seed=seed)
            )
            times = [*film.times[:: film.flight.frames_a_second], film.times[-1]]
            parts = measured_parts(map(film.picture, times))
            area = sum(
                carry_shape(np.linalg.inv(film.matrix(seconds)), part.shape).area
                for seconds, part in zip(times, parts, strict=True)
            )
            print(
                f"Film {seed} with {name}: {area / film.swept_area(times) - 1:+.1%} against what "
                f"its {len(times)} frames show, {area / film.swept_area() - 1:+.1%} against all"
            )


def report_growth(frames: int) -> None:
    """Each frame moves on by a third, with roll. One in two has an animal, seen three times."""
    rng, whole, shots = np.random.default_rng(0), shapely.box(0, 0, 1920, 1080), []
    for key, turn in enumerate(rng.normal(0, 0.01, frames), start=1):
        matrix = np.array([[1, -turn, 0], [turn, 1, 360], [0, 0, 1]])
        shots.append(Shot(key, (1920, 1080), whole, links=[(key - 1, matrix)]))
    started = time.process_time()
    layout = layout_of([*owned_parts(shots)])
    between = time.process_time()
    keys = [key + step for key in range(1, frames - 1, 2) for step in range(3)]
    circles = np.tile([[900.0, y, 30] for y in (100, 460, 820)], (len(keys) // 3, 1))
    layout.same_animals(keys, circles, np.zeros(len(keys), int), [], [])
    print(
        f"{frames:,} frames: parts in {between - started:.1f} s, and {len(keys):,} annotations "
        f"joined in {time.process_time() - between:.1f} s"
    )


def counted(layout: Layout, keys: list[int], circles: Floats) -> list[tuple[int, list[int]]]:
    """Return each animal's frame and its boxes."""
    owned = [
        holds(layout.frames[k].outline, c[None])[0] for k, c in zip(keys, circles, strict=True)
    ]
    places, animals = layout.owners_of(keys, circles), []
    for group in layout.same_animals(keys, circles, np.zeros(len(keys), int), [], []):
        owners = [keys[i] for i in group if owned[i]]
        owners += [place.frame_id for i in group if (place := places[i])]
        animals.append((owners[0] if owners else keys[group[0]], group))
    return animals


def report_survey(survey: Path) -> None:
    paths = sorted((survey / "images").iterdir())
    parts = measured_parts(decode(path.read_bytes()) for path in paths)
    shares, truth = np.array([part.share for part in parts]), read_marks(survey / "truth.json")
    boxes = truth.by_image()
    seen = [(key, m) for key, path in enumerate(paths, start=1) for m in boxes.get(path.name, [])]
    circles = np.array([(mark.x, mark.y, mark.r) for _, mark in seen])
    animals = counted(layout_of(parts), [key for key, _ in seen], circles)
    print(
        f"{survey}: {(shares > 0).sum()} of {len(paths)} frames own seabed, together as much as "
        f"{shares.sum():.1f} frames. Their {len(seen):,} boxes are {len(animals):,} animals"
    )
    owners = np.array([key - 1 for key, _ in animals])
    for share, is_clumped in ((0.05, False), (0.15, False), (0.3, False), (0.15, True)):
        coverage, ratio = np.mean(
            [audit(owners, shares, share, is_clumped, seed) for seed in range(20)], axis=0
        )
        how = "in a fifth of the frames" if is_clumped else "at random"
        print(f"  {share:.0%} missed {how}: coverage {coverage:.3f}, width ratio {ratio:.2f}")


def audit(
    owners: np.ndarray, shares: Floats, missed: float, is_clumped: bool, seed: int
) -> tuple[float, float]:
    """Return the coverage and the width ratio after one review, which also accepts 2% wrongly."""
    rng, is_unit = np.random.default_rng(seed), shares > 0
    true = np.bincount(owners, minlength=len(shares))
    chances = 5 * missed * (rng.random(len(shares)) < 0.2) if is_clumped else missed
    found = (
        true - rng.binomial(true, chances) + rng.poisson(0.02 * true.sum() * shares / shares.sum())
    )
    weights = np.array([*map(estimation.weight_of_share, shares[is_unit])])
    found, true = found[is_unit], true[is_unit]
    result = estimation.simulate_audits(
        found, 0 * found, true, AUDIT_SIZE, AUDITS // 20, seed, weights
    )
    return result.share, result.width_ratio or 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", nargs="*", type=Path, metavar="SURVEY")
    parser.add_argument("--films", type=int, default=3)
    parser.add_argument("--frames", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for survey in arguments.surveys:
        report_survey(survey)
    report_films(arguments.films)
    for frames in arguments.frames:
        report_growth(frames)


if __name__ == "__main__":
    main()
