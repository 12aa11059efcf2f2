"""Trains a detector on outlines, and compares its masks with the outlines of unseen images.

Both files are COCO, as `benthoscope outline` writes them from the true boxes of SURVEY's two parts.
"""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import benthoscope

from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array, match_greedily
from benthoscope.geometry.shapes import Geometry, Shape

GRID = 400


def overlap(first: Geometry, second: Geometry) -> float:
    """Return the intersection over union of two shapes."""
    both = np.concatenate([first.vertices, second.vertices])
    masks = np.zeros((2, GRID, GRID), np.uint8)
    for mask, shape in zip(masks, (first, second), strict=True):
        corners = (shape.vertices - both.min(axis=0)) / np.ptp(both, axis=0).max() * (GRID - 1)
        cv2.fillPoly(mask, [np.rint(corners).astype(np.int32)], (1,))
    return float(masks.all(axis=0).sum() / masks.any(axis=0).sum())


def compared(found: dict[str, list[Mark]], truth: dict[str, list[Mark]]) -> dict[str, float]:
    """Return the mean overlap of the outlined animals that were found with what found them."""
    masks, discs, outlined = [], [], 0
    for filename, animals in truth.items():
        outlined += sum(animal.shape == Shape.POLYGON for animal in animals)
        ranked = sorted(found.get(filename, []), key=lambda mark: -(mark.score or 0))
        matches = match_greedily(as_array(ranked), as_array(animals))
        for mark, index in zip(ranked, matches, strict=True):
            if index >= 0 and animals[index].shape == Shape.POLYGON:
                masks.append(overlap(mark.geometry, animals[index].geometry))
                discs.append(overlap(Geometry.of_circle(mark), animals[index].geometry))
    means = {"mean_iou": np.mean(masks), "mean_iou_of_their_circles": np.mean(discs)}
    return {"outlined": outlined, "found": len(masks)} | {k: round(v, 3) for k, v in means.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    parser.add_argument(
        "--outlines", type=Path, nargs=2, required=True, help="survey's and check's"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the model and its candidates")
    options, for_train = parser.parse_known_args()
    taught, unseen = (options.survey / part / "images" for part in ("survey", "check"))
    with tempfile.TemporaryDirectory() as name:
        folder = options.keep or Path(name)
        model, found = folder / "model", folder / "found.json"
        benthoscope(
            "train", taught, "--annotations", options.outlines[0], "--out", model, *for_train
        )
        benthoscope("detect", unseen, "--model", model, "--to", "coco", "--out", found)
        print(
            json.dumps(compared(*(read_marks(f).by_image() for f in (found, options.outlines[1]))))
        )


if __name__ == "__main__":
    main()
