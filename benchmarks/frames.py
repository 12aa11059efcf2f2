"""Laser dots and overlap on surveys.

A SURVEY holds images/, whose names are in the order of the path. If it also holds truth.json
(COCO), its boxes check the motions: those that a motion carries into the next frame should land on
boxes there.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.ecology import lasers, overlap
from benthoscope.ecology.registration import Registration
from benthoscope.ecology.spots import find_spots
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope.geometry.homographies import carry_points
from benthoscope.images.decoding import decode


class Measured(NamedTuple):
    size: tuple[int, int]
    dots: list[list[float] | None]
    motions: list[dict[int, Registration]]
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
    return Measured(
        (width, height),
        lasers.choose_pairs(spots, (width, height)),
        motions,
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
        f"{sum(map(bool, found.motions))} linked; "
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", nargs="+", type=Path, metavar="SURVEY")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for survey in arguments.surveys:
        report_survey(survey)


if __name__ == "__main__":
    main()
