"""Laser dots and overlap on surveys, and the error of the density on generated surveys.

A SURVEY holds images/, whose names are in the order of the path. If it also holds truth.json
(COCO), its boxes check the motions: those that a motion carries into the next frame should land on
boxes there.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope import synthetic
from benthoscope.ecology import lasers, overlap, scale
from benthoscope.ecology.path import Step, overlapped
from benthoscope.ecology.registration import Registration
from benthoscope.ecology.spots import find_spots
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope.geometry.homographies import carry_points
from benthoscope.images.decoding import decode

SIZE_HW = 320, 448


class Measured(NamedTuple):
    size: tuple[int, int]
    dots: list[list[float] | None]
    motions: list[dict[int, Registration]]
    is_counted: list[bool]
    ms_a_frame: dict[str, int]


def measure(paths: list[Path]) -> Measured:
    finder, spots, motions, seconds = overlap.MotionFinder(), [], [], np.zeros(2)
    for index, path in enumerate(paths):
        pixels = decode(path.read_bytes())
        started = time.process_time()
        motions.append(finder.motions_to(index, overlap.features_of(pixels)))
        between = time.process_time()
        spots.append(find_spots(pixels))
        seconds += between - started, time.process_time() - between
    height, width = pixels.shape[:2]
    steps = (
        Step(i, height / width, True, [(key, each.motion) for key, each in own.items()])
        for i, own in enumerate(motions)
    )
    return Measured(
        (width, height),
        lasers.choose_pairs(spots, (width, height)),
        motions,
        [other is None for other in overlapped(steps)],
        dict(zip(("overlap", "lasers"), map(round, 1000 * seconds / len(paths)), strict=True)),
    )


def landings(
    before: list[Mark], after: list[Mark], found: Registration, size: tuple[int, int]
) -> list[bool]:
    """For each box that is carried into the frame, whether its centre lands on a box."""
    centres = np.reshape([(mark.x, mark.y) for mark in before], (-1, 2))
    moved = carry_points(found.in_pixels(size, size), centres) @ [1, 1j]
    inside = (z for z in moved if 0 < z.real < size[0] and 0 < z.imag < size[1])
    return [any(abs(z - complex(m.x, m.y)) < m.r for m in after) for z in inside]


def report_survey(survey: Path) -> None:
    paths = sorted((survey / "images").iterdir())
    found = measure(paths)
    print(
        f"{survey}: {len(paths)} frames, {sum(map(bool, found.dots))} with laser dots, "
        f"{sum(map(bool, found.motions))} linked, {sum(found.is_counted)} counted; "
        f"ms a frame: {found.ms_a_frame}"
    )
    if not (survey / "truth.json").exists():
        return
    truth = read_marks(survey / "truth.json").by_image()
    boxes = [truth.get(path.name, []) for path in paths]
    for name, offset in (("the linked frame", 0), ("an unrelated frame", len(paths) // 2)):
        hits = [
            hit
            for index, own in enumerate(found.motions)
            for earlier, motion in own.items()
            for hit in landings(boxes[earlier], boxes[index - offset], motion, found.size)
        ]
        print(f"  {sum(hits)} of {len(hits)} boxes land on a box of {name}")


def density_errors(seed: int) -> dict[str, float]:
    """The camera lingers where there are more animals. Without dots, the true height stands in."""
    with tempfile.TemporaryDirectory() as folder:
        survey = synthetic.write_transects(
            Path(folder), 96, SIZE_HW, seed, (0.55, 0.22), animals=12
        )
        found = measure([Path(folder, "images", shot.filename) for shot in survey.shots])
    animals = np.array([len(shot.marks) for shot in survey.shots])
    scales = [
        scale.by_lasers(dots, synthetic.LASER_SPACING_M) if dots else shot.metres_per_px
        for shot, dots in zip(survey.shots, found.dots, strict=True)
    ]
    areas, is_counted = np.square(scales) * np.prod(SIZE_HW), np.array(found.is_counted)
    choices = {
        "counted frames": is_counted,
        "those with dots": is_counted & [bool(dots) for dots in found.dots],
        "all frames": np.ones_like(is_counted),
    }
    return {k: animals[c].sum() / areas[c].sum() / survey.density - 1 for k, c in choices.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", nargs="*", type=Path, metavar="SURVEY")
    parser.add_argument("--generated", type=int, default=10)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for survey in arguments.surveys:
        report_survey(survey)
    for seed in range(arguments.generated):
        errors = (f"{error:+.1%} on {name}" for name, error in density_errors(seed).items())
        print(f"Generated survey {seed}: the density is off by {', '.join(errors)}")


if __name__ == "__main__":
    main()
